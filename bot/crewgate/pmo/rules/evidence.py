"""What must hold on the merged tree: MERGE, CHECK, and the contracts' `command` rules."""

from collections.abc import Container, Iterator

from crewgate.contracts.checks import PolicyCheck
from crewgate.contracts.policy import Module, Rule
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in, of_contract
from crewgate.records.base import Status
from crewgate.records.dossier import SETUP, CheckResult, StatusResult
from crewgate.records.verdict import Finding

NO_EVIDENCE = "no evidence"
_NO_STATUS = f"{NO_EVIDENCE}: the forge's status "


def merge(case: Case) -> Iterator[Finding]:
    for path in sorted(case.change.conflicts):
        yield built_in(
            "MERGE",
            Status.NON_CONFORME,
            "this file conflicts with the base, so what will land is not known",
            "merge the base into this branch, or rebase on it, and settle the conflict",
            path=path,
        )


def due_checks(case: Case) -> dict[str, PolicyCheck]:
    """The policy's checks, less those whose `paths` the change leaves alone."""
    checks = {} if case.is_whole_tree else case.policy.settings.checks_
    return {name: check for name, check in checks.items() if check.is_due(case.landing_paths)}


def required_commands(case: Case) -> dict[str, str]:
    """By name, every command that the verdict needs evidence of."""
    commands = {name: check.command for name, check in due_checks(case).items() if check.run}
    commands |= acceptance_commands(case)
    for module, rule, _ in case.rules_in_play():
        if rule.check and rule.check.command:
            commands[_free_name(_name(module, rule), commands)] = rule.check.command
    return commands


def required_statuses(case: Case) -> dict[str, str]:
    """By the check's name, every status of the forge that the verdict needs."""
    return {name: check.status for name, check in due_checks(case).items() if check.status}


def status_results(case: Case) -> dict[str, StatusResult]:
    """By the check's name, those that were read for this tree."""
    read = {it.status: it for it in case.dossier.statuses or () if it.tree == case.change.tree}
    return {name: read[it] for name, it in required_statuses(case).items() if it in read}


def awaits_status(finding: Finding) -> bool:
    return finding.rule == "CHECK" and (finding.about or "").startswith(_NO_STATUS)


def acceptance_commands(case: Case) -> dict[str, str]:
    story, taken = case.dossier.story, case.policy.settings.checks_
    numbered = enumerate(story.acceptance if story and not case.is_whole_tree else [], 1)
    return {_free_name(f"acceptance-{number}", taken): command for number, command in numbered}


def has_passed_acceptance(case: Case) -> bool:
    """Whether the story has such commands, and the evidence shows that they all pass."""
    evidence, commands = case.dossier.evidence, acceptance_commands(case)
    if not commands or evidence is None or evidence.tree != case.change.tree:
        return False
    return commands.items() <= {(run.name, run.command) for run in evidence.checks if run.passed}


def required_checks(case: Case) -> Iterator[Finding]:
    yield from _commands(case)
    results = status_results(case)
    for name, status in required_statuses(case).items():
        yield from _status(name, status, results.get(name))


def _status(name: str, status: str, result: StatusResult | None) -> Iterator[Finding]:
    subject, awaited = f"the check {name} is the forge's status {status}", f"{_NO_STATUS}{name}"
    if result is None:  # work must be pushed before CI can run on it
        message = f"{subject}, which was not read for this tree"
        action = "have the pull request judged once CI has run on it"
        yield built_in("CHECK", Status.RESERVE, message, action, about=awaited)
    elif result.is_pending:
        message = f"{subject}, which is {result.state} on {result.commit[:10]}"
        action = f"comment `/pmo judge` once {status} has ended; if it never does, check its name"
        yield built_in("CHECK", Status.NON_CONFORME, message, action, about=awaited)
    elif not result.passed:
        message = f"{subject}, which ended in '{result.state}' on {result.commit[:10]}"
        yield built_in("CHECK", Status.NON_CONFORME, message, f"make {status} pass", about=name)
    elif result.predates_base:
        message = f"{subject}, which passed before the base last moved"
        action = f"merge the base into this branch, so that {status} runs on what will land"
        yield built_in("CHECK", Status.RESERVE, message, action, about=name)


def _commands(case: Case) -> Iterator[Finding]:
    required = required_commands(case)
    evidence = case.dossier.evidence
    if evidence and evidence.tree != case.change.tree:
        evidence = None
    if required and evidence and evidence.setup and not evidence.setup.passed:
        yield _failed(SETUP, evidence.setup)
        return
    results = {(run.name, run.command): run for run in evidence.checks} if evidence else {}
    rules = {_name(module, rule): (module, rule, at) for module, rule, at in case.rules_in_play()}
    for name, command in required.items():
        result = results.get((name, command))
        if result is None:
            yield built_in(
                "CHECK",
                Status.NON_CONFORME,
                f"the check {name} has no evidence for this tree",
                f"judge again, so that `{command}` runs on this very tree",
                about=f"{NO_EVIDENCE}: {name}",
            )
        elif result.passed:
            continue
        elif name in rules and name not in case.policy.settings.checks:
            module, rule, paths = rules[name]
            message, action = f"`{command}` {result.outcome}", f"make `{command}` pass"
            yield of_contract(
                module, rule, message, action, agent=case.agent_of(*paths), about=name
            )
        else:
            yield _failed(name, result)


def _failed(name: str, result: CheckResult) -> Finding:
    subject = "the set-up" if name == SETUP else f"the check {name}"
    message, action = f"{subject} {result.outcome}", f"make `{result.command}` pass"
    return built_in("CHECK", Status.NON_CONFORME, message, action, about=name)


def _name(module: Module, rule: Rule) -> str:
    return f"{module.name}/{rule.id}"


def _free_name(name: str, taken: Container[str]) -> str:
    return _free_name(f"{name}+", taken) if name in taken else name
