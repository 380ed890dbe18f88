"""What must hold on the merged tree: MERGE, CHECK, and the contracts' `command` rules."""

from collections.abc import Container, Iterable, Iterator

from msgspec import structs

from crewgate.base.text import listed
from crewgate.contracts.checks import PolicyCheck
from crewgate.contracts.policy import Module, Rule
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in, of_contract
from crewgate.pmo.rules.dossier import is_before_work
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
    if is_before_work(case):
        return {}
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
    read = {
        result.status: result
        for result in case.dossier.statuses or ()
        if result.tree == case.change.tree
    }
    return {
        name: read[status] for name, status in required_statuses(case).items() if status in read
    }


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
        yield _failed_setup(case, evidence.setup, evidence.before_change(SETUP))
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
            continue
        if result.passed:
            continue
        if name in rules and name not in case.policy.settings.checks:
            module, rule, paths = rules[name]
            message, action = f"`{command}` {result.outcome}", f"make `{command}` pass"
            agent = case.agent_of(*paths)
            finding = of_contract(module, rule, message, action, agent=agent, about=name)
        else:
            finding = _failed(name, result)
        before = evidence and name not in acceptance_commands(case) and evidence.before_change(name)
        yield _against_the_base(case, finding, before, result) if before else finding


def _against_the_base(
    case: Case, finding: Finding, before: CheckResult, after: CheckResult
) -> Finding:
    """Only what the change brings in is held against it."""
    if before.passed:
        return finding
    from crewgate.analysis.tools.failures import compare

    entry = case.change.after.entry("package.json")
    package = case.change.after.read(entry) if entry and entry.is_file else b""
    kind, old, new, why = compare(before, after, package.decode(errors="replace"))
    if kind == "worse":
        what = f", and this is new: {listed(new)}" if new else ", and no longer runs to its end"
        action = "mend what is new; the rest already fails on the base"
        return _reworded(finding, finding.message + what, action)
    if case.policy.settings.sealed and not (kind == "alike" and _are_unsealed(case, old)):
        return finding  # sealed tests are meant to fail on the base
    if kind == "alike":
        status = Status.RESERVE
        what = f", as it already does on the base: {listed(old)}"
        action = "mend the base in a change of its own: nothing fails here that did not"
    else:
        status = Status.ESCALADE if finding.status is Status.NON_CONFORME else finding.status
        what = f", and fails on the base too; a new failure cannot be ruled out, as {why}"
        action = "compare the two outputs; approve if nothing is new, or reject with advice"
    blameless = structs.replace(finding, status=status, agent=None)
    return _reworded(blameless, finding.message + what, action)


def _are_unsealed(case: Case, failures: Iterable[str]) -> bool:
    """Whether each is known to be in a file that agents see. Most tools name the file first."""
    paths = {failure.partition(" ")[0].partition("::")[0] for failure in failures}
    return all(case.change.after.entry(path) and path not in case.policy.sealed for path in paths)


def _reworded(finding: Finding, message: str, action: str) -> Finding:
    return structs.replace(finding, message=message, required_action=action)


def _failed_setup(case: Case, result: CheckResult, before: CheckResult | None) -> Finding:
    finding = _failed(SETUP, result)
    if before is None or before.passed:
        return finding
    from crewgate.analysis.packages.paths import is_manifest

    if any(is_manifest(file.path) for file in case.files if not file.old):
        return finding  # the base may only have lacked that manifest
    message = f"{finding.message}, and fails on the base too, so no check ran"
    action = "mend the machine or the policy's `setup` and judge again; or approve with no check"
    return _reworded(structs.replace(finding, status=Status.ESCALADE), message, action)


def _failed(name: str, result: CheckResult) -> Finding:
    subject = "the set-up" if name == SETUP else f"the check {name}"
    message, action = f"{subject} {result.outcome}", f"make `{result.command}` pass"
    return built_in("CHECK", Status.NON_CONFORME, message, action, about=name)


def _name(module: Module, rule: Rule) -> str:
    return f"{module.name}/{rule.id}"


def _free_name(name: str, taken: Container[str]) -> str:
    return _free_name(f"{name}+", taken) if name in taken else name
