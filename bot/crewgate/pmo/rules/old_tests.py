"""TEST-WEAKENED, by evidence: what the touched tests, as they were, do on the new code."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec import structs

from crewgate.analysis.files.languages import is_code, pack_of
from crewgate.analysis.files.model import Test, Unreadable
from crewgate.analysis.files.roles import (
    is_collected,
    is_golden_file,
    is_page,
    is_sample_data,
    is_test_code,
)
from crewgate.analysis.packages.paths import is_manifest
from crewgate.analysis.project import ProjectFacts
from crewgate.analysis.tools.paths import is_runner_settings
from crewgate.base.text import counted, printable
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules import static_findings
from crewgate.pmo.rules.evidence import due_checks
from crewgate.records.base import Status
from crewgate.records.change import FileChange
from crewgate.records.old_tests import OldFailure, OldTests, OldTestsRequest, Strength
from crewgate.records.verdict import Finding

_RULE = "TEST-WEAKENED"
_NAMES_TESTS = re.compile(r"test|spec|unit|suite", re.IGNORECASE)
# A runner, a tool's `test`, or a script. Not so a linter that is given the folder of tests.
_RUNS_TESTS = re.compile(
    r"\b(?:(?:py|unit|vi|nex|c)test|tox|nox|jest|mocha|rspec|phpunit|bats)\b|--test\b"
    r"|(?:^|[\n;&|] *|\brun )(?:[\w./]+(?: -\S+)* test(?![\w/])|\./\S*test)"
    r"|\b(?:run|sh|bash) \S*test"
)


def old_tests_request(case: Case) -> OldTestsRequest | None:
    """What the sandbox must run for this case, if anything."""
    settings = case.policy.settings
    if not case.change.checked_base or settings.statuses.get(_RULE) == "OFF":
        return None
    touched = _touched(case)
    # New tests and their data leave the old tests as they were. A new helper may not.
    if not any(file.old or _is_helper(case, file) for file in touched):
        return None
    commands = {name: check.command for name, check in due_checks(case).items() if check.run}
    checks = [name for name, command in commands.items() if runs_tests(name, command)]
    proof = settings.proof if settings.proof and settings.proof.check in commands else None
    if proof:
        checks = list(dict.fromkeys([proof.check, *checks]))
    if not commands:
        return None
    paths = [file.path for file in touched]
    return OldTestsRequest(
        checks=checks or list(commands),
        are_tests=bool(checks),
        paths=paths,
        doubted=_doubted(case, paths) if proof else [],
        seconds=proof.seconds if proof else None,
    )


def runs_tests(name: str, command: str) -> bool:
    return bool(_NAMES_TESTS.search(name) or _RUNS_TESTS.search(command))


def _touched(case: Case) -> list[FileChange]:
    return [file for file in case.files if case.agents_of(file.path) and _is_for_tests(case, file)]


def _is_for_tests(case: Case, file: FileChange) -> bool:
    path = file.path
    if is_manifest(path) or path.rpartition("/")[2].startswith("vite."):
        return False  # the new code needs its packages and its build
    if is_test_code(path) or is_runner_settings(path):
        return is_sample_data(path) or is_golden_file(path) or not is_page(path)
    tests = pack_of(path).tests
    if not (tests and tests.inline_start and file.old and file.new):
        return False
    old, new = (
        inline_tests(path, tree.read(entry).decode(errors="surrogateescape"))
        for tree, entry in ((case.change.before, file.old), (case.change.after, file.new))
    )
    return bool(old) and old != new


def inline_tests(path: str, text: str) -> str:
    """The end of a source file that holds its own tests, as in Rust."""
    tests = pack_of(path).tests
    if not (tests and tests.inline_start):
        return ""
    _, start, rest = text.rpartition(f"\n{tests.inline_start}")
    return start + rest if start and re.search(tests.inline, rest) else ""


def _is_helper(case: Case, file: FileChange) -> bool:
    path = file.path
    holds_tests = is_collected(path) and (not pack_of(path).tests or _tests(case.after, path))
    may_run = is_runner_settings(path) or (is_code(path) and not holds_tests)
    return bool(may_run and file.new and file.new.is_file and case.change.after.read(file.new))


def _doubted(case: Case, paths: Sequence[str]) -> list[str]:
    found = static_findings(case) if case.static_findings is None else case.static_findings
    doubted = {finding.path for finding in found if _is_doubt(finding)}
    return [path for path in paths if path in doubted and not _skips_more(case, path)]


def _is_doubt(finding: Finding) -> bool:
    """Mutants are a sample, so they never overrule a loss that is certain."""
    return finding.rule == _RULE and finding.status is Status.RESERVE and bool(finding.agent)


def _skips_more(case: Case, path: str) -> bool:
    """A run on this machine says nothing of a test that another machine skips."""
    old, new = (
        {(test.name, skip) for test in _tests(side, path) for skip in test.skips}
        for side in (case.before, case.after)
    )
    return not new <= old


def _tests(side: ProjectFacts, path: str) -> list[Test]:
    with suppress(Unreadable):
        if file := side.file(path):
            return file.suite.tests
    return []


def weighed(case: Case, findings: Iterable[Finding], runs: Sequence[OldTests]) -> list[Finding]:
    """The static findings, with what the runs have shown, and less the doubts that they clear."""
    found = list(findings)
    for strength in (run.strength for run in runs if run.strength):
        doubts = [each for each in found if _is_doubt(each) and each.path in strength.paths]
        if not strength.missed:
            found = [each for each in found if each not in doubts]
        elif doubts:
            found[found.index(doubts[0])] = _with_more(doubts[0], _missed(strength))
    for fact in _facts(case, runs):
        alike = [each for each in found if (each.rule, each.path) == (_RULE, fact.path)]
        gravest = max(alike, key=lambda each: each.status.severity, default=None)
        if gravest and gravest.status.severity >= fact.status.severity:
            found[found.index(gravest)] = _with_more(gravest, fact.message)
        else:
            found.append(fact)
    return found


def _with_more(finding: Finding, words: str) -> Finding:
    if finding.status is Status.NON_CONFORME:  # they tell the agent what to mend
        action = f"{finding.required_action}: {printable(words)}"
        return structs.replace(finding, required_action=action)
    return structs.replace(finding, message=f"{finding.message}; {printable(words)}")


def _missed(strength: Strength) -> str:
    fault = strength.missed
    assert fault
    what = f"becomes `{fault.new}`" if fault.new else "is removed"
    place = f"{strength.missed_in}:{fault.line}"
    return f"only the old tests fail when `{fault.old}` {what} at {place}"


def _facts(case: Case, runs: Sequence[OldTests]) -> Iterator[Finding]:
    """One for each file. A failure in a file that is not touched comes from one that is."""
    touched = sorted(_touched(case), key=lambda file: (not file.old, not file.new))
    paths = [file.path for file in touched]
    shared = [path for path in paths if not is_collected(path)]
    by_path: dict[str, dict[tuple[str | None, str | None], tuple[str, OldFailure]]] = {}
    for run in runs if paths else ():
        for failure in run.failures:
            path = failure.path if failure.path in paths else (shared or paths)[0]
            own = by_path.setdefault(path or "", {})
            own.setdefault((failure.path, failure.name), (run.check, failure))
    for path, failures in by_path.items():
        check, first = max(failures.values(), key=lambda row: _stops(row[1]))
        yield _finding(case, path, check, first, len(failures) - 1)


def _stops(failure: OldFailure) -> bool:
    return failure.fails_on_base or failure.is_loosened


def _finding(case: Case, path: str, check: str, failure: OldFailure, others: int) -> Finding:
    name = failure.name
    subject = f"the test {name}" if name else f"the check {check}"
    subject += f" in {failure.path}" if name and failure.path not in (None, path) else ""
    when = "both before and after the change" if failure.fails_on_base else "on the new code"
    is_sealed = any(each and each in case.policy.sealed for each in (path, failure.path))
    message = f"without the edits to the tests, {subject} fails {when}"
    message += "" if is_sealed else f" ({failure.cause})"
    message += f", with {counted(others, 'more test')}" if others else ""
    action = "check that the behaviour which the old tests asked for is meant to change"
    if failure.fails_on_base:
        action = "approve if the old test was wrong; or reject, so that the code is mended instead"
    elif failure.is_loosened:
        message += ", and the edited tests accept both the old behaviour and the new"
        action = "approve if either behaviour will do; or reject, so that a test pins the right one"
    named = (test for test in _tests(case.after, path) if name and name.endswith(test.title))
    return built_in(
        _RULE,
        Status.ESCALADE if _stops(failure) else Status.RESERVE,
        message,
        action,
        path=path,
        line=next((test.line for test in named), None) if failure.path == path else None,
        agent=case.agent_of(path),
        about="fails as it was",
    )
