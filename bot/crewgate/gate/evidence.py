"""Which evidence a case needs, and whether the evidence that it has is still good.

Imports inside functions keep the judge's start-up short: most changes need none of them.
"""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import structs

from crewgate import pmo
from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError
from crewgate.base.text import one_line
from crewgate.pmo import Case
from crewgate.pmo.decisions import lacks_evidence
from crewgate.pmo.redaction import redacted_command
from crewgate.records.baseline import Baseline
from crewgate.records.dossier import CheckResult, Evidence
from crewgate.records.old_tests import OldTestsRequest
from crewgate.records.proof import CitedTests, ProofRequest
from crewgate.records.verdict import Finding, Verdict

_NEED_THE_BASE = ("NOT-DONE", "UNPROVEN")


def awaits_evidence(case: Case, judged: Callable[[], Verdict] | None = None) -> bool:
    """Whether commands must run first. `judged` gives the verdict on `case`, and may keep it."""
    if case.dossier.evidence or not pmo.required_commands(case):
        return False
    # DEPENDENCY binds agents only, so people's changes are spared a first reading.
    if not any(case.agents_of(file.path) for file in case.files):
        return True
    verdict = judged() if judged else pmo.judge(case)
    return not pmo.evidence_must_wait(verdict.findings)


def baseline_of(case: Case) -> Baseline | None:
    """The commands that may show a story to be done, and the commit without the change."""
    accepting, base = list(pmo.acceptance_commands(case)), case.change.checked_base
    names = accepting
    if case.dossier.deliveries and not accepting:
        from crewgate.pmo.rules.criteria import checks_that_may_show_it

        names = checks_that_may_show_it(case)
    is_off = all(case.policy.settings.statuses.get(rule) == "OFF" for rule in _NEED_THE_BASE)
    if is_off or not (base and names):
        return None
    return Baseline(commit=base, names=names, are_acceptance=bool(accepting))


def proof_request(case: Case) -> ProofRequest | None:
    if not case.policy.settings.proof:
        return None
    from crewgate.pmo.rules import proof

    return proof.proof_request(case)


def old_tests_request(case: Case) -> OldTestsRequest | None:
    if not any(case.agents_of(file.path) for file in case.files):
        return None
    from crewgate.pmo.rules import old_tests

    return old_tests.old_tests_request(case)


def cited_tests(case: Case) -> CitedTests | None:
    if not case.dossier.deliveries:
        return None
    from crewgate.pmo.rules import criteria

    tests, proof = criteria.cited_tests(case), case.policy.settings.proof
    return CitedTests(tests=tests, check=proof.check if proof else None) if tests else None


def findings_without_checks(case: Case) -> list[Finding]:
    """All that can be known with no command run. It is no verdict."""
    return [finding for finding in pmo.judge(case).findings if not lacks_evidence(finding)]


def with_evidence(case: Case, evidence: Evidence | None) -> Case:
    if evidence:
        from crewgate.analysis.tools.explanation import explained

        evidence = evidence.with_results(explained)
        # Recorded evidence has the secrets in its commands masked.
        commands = [*pmo.required_commands(case).values(), case.policy.settings.setup or ""]
        unmasked = {redacted_command(command): command for command in commands}

        def restored(run: CheckResult) -> CheckResult:
            return structs.replace(run, command=unmasked.get(run.command, run.command))

        setup, checks = evidence.setup and restored(evidence.setup), map(restored, evidence.checks)
        evidence = structs.replace(evidence, setup=setup, checks=list(checks))
    return dataclasses.replace(case, dossier=structs.replace(case.dossier, evidence=evidence))


def without_stale_evidence(case: Case) -> Case:
    """Keep the dossier's evidence only if it is for this tree, and of every required command."""
    case = with_evidence(case, case.dossier.evidence)
    evidence = case.dossier.evidence
    if evidence is None:
        return case
    setup = evidence.setup
    ran = {(result.name, result.command) for result in evidence.checks}
    complete = ran >= set(pmo.required_commands(case).items()) or (setup and not setup.passed)
    same_setup = (setup.command if setup else None) == case.policy.settings.setup
    cited, tried = cited_tests(case), {test.test for test in evidence.tests or ()}
    has_tests = not cited or tried >= set(cited.tests)
    usable = evidence.tree == case.change.tree and same_setup and complete and has_tests
    return case if usable else with_evidence(case, None)


def read_evidence(file: Path) -> Evidence:
    """From a YAML or JSON file that holds evidence, or a verdict with its evidence."""
    value = Document(str(file), file.read_bytes()).value
    if isinstance(value, dict) and isinstance(value.get("dossier"), dict):
        value = value["dossier"].get("evidence")
    try:
        evidence = msgspec.convert(value, Evidence, strict=False)  # its scalars are text
    except ValueError as error:
        problem = f"this is neither evidence nor a verdict with some: {one_line(str(error), 200)}"
        raise ConfigError(str(file), None, problem) from None
    return structs.replace(evidence, file=one_line(file.name, 100))
