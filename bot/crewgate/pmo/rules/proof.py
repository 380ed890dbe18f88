"""UNPROVEN: the change's tests do not pin it. The facts come from the sandbox, as evidence."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from crewgate.analysis.files.languages import language_of
from crewgate.analysis.files.roles import is_product, is_test_code
from crewgate.analysis.tools.failures import compare
from crewgate.base.text import counted
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules.evidence import due_checks
from crewgate.records.base import Status
from crewgate.records.dossier import CheckResult, Evidence
from crewgate.records.proof import MeasuredFile, MissedFault, Proof, ProofRequest
from crewgate.records.verdict import Finding

_MOST_A_FILE = 5  # reviewers stop reading after a few
_NOT_MEASURED = "not measured"


class _Gap(NamedTuple):
    message: str
    action: str
    about: str
    path: str | None = None
    line: int | None = None


def proof_request(case: Case) -> ProofRequest | None:
    """What the sandbox must measure for this case, if anything."""
    wanted, base = case.policy.settings.proof, case.change.checked_base
    if not (wanted and base) or case.policy.settings.statuses.get("UNPROVEN") == "OFF":
        return None
    paths = [
        file.path
        for file in case.files
        if file.new and is_product(file.path)
        if wanted.people != "OFF" or case.agents_of(file.path)
    ]
    if not paths or wanted.check not in due_checks(case):
        return None
    return ProofRequest(check=wanted.check, paths=paths, seconds=wanted.seconds)


def check_to_prove(name: str, evidence: Evidence) -> CheckResult | None:
    """Its result, unless the change makes it fail. Tests that fail anyway are left out."""
    check = next((each for each in evidence.checks if each.name == name), None)
    if check is None or check.passed:
        return check
    return check if compare(evidence.before_change(check.name), check).kind == "alike" else None


def tests_pin_the_change(case: Case) -> Iterator[Finding]:
    request, evidence = proof_request(case), case.dossier.evidence
    if not (request and evidence and evidence.tree == case.change.tree):
        return
    check = check_to_prove(request.check, evidence)
    if check is None:
        return  # CHECK says so
    gaps = _gaps(evidence.proof, check.passed) if evidence.proof else [_not_collected(request)]
    for gap in gaps:
        paths = [gap.path] if gap.path in request.paths else request.paths
        author, wanted = case.agent_of(*paths), case.policy.settings.proof
        yield built_in(
            "UNPROVEN",
            Status.RESERVE if author or not wanted else Status(wanted.people),
            gap.message,
            gap.action,
            path=gap.path,
            line=gap.line,
            agent=author and (_owner_of_tests(case, gap.path) or author),
            about=gap.about,
        )


def asks_for_better_tests(finding: Finding) -> bool:
    """Not so where crewgate failed to measure: no agent can mend that."""
    is_measured = not (finding.about or "").startswith(_NOT_MEASURED)
    return finding.rule == "UNPROVEN" and bool(finding.path) and is_measured


def _owner_of_tests(case: Case, path: str | None) -> str | None:
    """In a crew. The owner of the test itself, else of a changed one, else of any."""
    writers = {task.agent for task in case.dossier.plan if not task.advisory}
    paths = (
        (path or "", *(file.path for file in case.files), *case.change.after.files())
        if writers
        else ()
    )
    owners = (case.policy.owner_of(each) for each in paths if is_test_code(each))
    return next((owner for owner in owners if owner in writers), None)


def _not_collected(request: ProofRequest) -> _Gap:
    message = "the evidence does not show what the tests prove"
    return _Gap(message, f"judge again, so that crewgate runs {request.check} itself", "proof")


def _gaps(proof: Proof, do_all_pass: bool) -> Iterator[_Gap]:
    if proof.not_measured:
        yield _Gap(
            f"crewgate could not measure what the tests prove, as {proof.not_measured}",
            "read the change and its tests, or name another check under `proof` in pmo.yaml",
            _NOT_MEASURED,
        )
        return
    if proof.files and not proof.failing_on_base:
        yield from _idle_tests(proof)
        yield from islice(_unmeasured(proof), _MOST_A_FILE)
    for file in proof.files:
        gaps = sorted(
            [
                *_not_run(file, do_all_pass and not proof.flaky),
                *(_survived(file, survivor) for survivor in file.survivors),
            ],
            key=lambda gap: gap.line or 0,
        )
        if rest := gaps[_MOST_A_FILE:]:
            message = f"tests do not pin {counted(len(rest), 'more place')} from this line on"
            gaps[_MOST_A_FILE:] = [rest[0]._replace(message=message, about="more")]
        yield from gaps
    if late := [file for file in proof.files if file.not_reached]:
        lines = counted(sum(len(file.not_reached) for file in late), "changed line")
        yield _Gap(
            f"the {proof.seconds} s for the proof ran out before {lines} could be proved",
            "read those lines, split the change, or raise `seconds` under `proof` in pmo.yaml",
            f"{_NOT_MEASURED}: time",
            late[0].path,
            late[0].not_reached[0],
        )


def _idle_tests(proof: Proof) -> Iterator[_Gap]:
    is_pinned = any(file.proved for file in proof.files)
    for test in proof.new_tests[:_MOST_A_FILE]:
        about = test.name
        if test.problem == "not run":
            said = f"is skipped, or is not among the tests of the check {proof.check}"
        elif test.problem == "flaky":
            said = "does not pass every time that it runs, so it proves nothing"
        elif proof.failing_on_base is None:
            said = "was not run on the base's code before the time for the proof ran out"
            about = f"{_NOT_MEASURED}: {test.name}"
        else:
            said = "passes with or without this change" + (
                "" if is_pinned else ", and pins none of it"
            )
        action = (
            "write a test that fails without the change, or send tests of old code on their own"
        )
        yield _Gap(f"{test.name} {said}", action, about, test.path, test.line)


def _unmeasured(proof: Proof) -> Iterator[_Gap]:
    """Nothing at all speaks for these files. Shell scripts and the like are left to the summary."""
    for file in proof.files:
        if file.not_measured and language_of(file.path) and not proof.new_tests:
            yield _Gap(
                "no test fails without this change, and its lines were not measured: "
                + file.not_measured,
                "add a test that fails without the change, or read it",
                _NOT_MEASURED,
                file.path,
            )


def _not_run(file: MeasuredFile, do_all_pass: bool) -> Iterator[_Gap]:
    """One for each stretch of statements with none between them that a test runs."""
    others = [*file.proved, *(each.line for each in file.survivors)]
    stretches: dict[int, list[int]] = {}
    for line in file.not_run:
        stretches.setdefault(sum(other < line for other in others), []).append(line)
    for first, *rest in stretches.values():
        last = max(rest, default=first)
        lines = f"the changed lines {first} to {last}" if last > first else "this changed line"
        message = f"no test {'' if do_all_pass else 'that passes every time '}runs {lines}"
        yield _Gap(
            message, "add a test that runs it and checks the result", "not run", file.path, first
        )


def _survived(file: MeasuredFile, survivor: MissedFault) -> _Gap:
    place = f"{file.path.rpartition('/')[2]}:{survivor.line}"
    if not survivor.old:
        return _Gap(
            f"no test fails when the removed `{survivor.new}` is put back at {place}",
            "keep it, or add a test of what its removal changes",
            f"{survivor.new} is put back",
            file.path,
            survivor.line,
        )
    fault = f"becomes `{survivor.new}`" if survivor.new else "is removed"
    return _Gap(
        f"no test fails when `{survivor.old}` {fault} at {place}",
        "add an assertion that fails on that fault",
        f"{survivor.old} {fault}",
        file.path,
        survivor.line,
    )
