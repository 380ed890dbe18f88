"""Compares the tests and the golden files of a change's two sides."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from crewgate.analysis import Facts, Unreadable, is_code, language_of
from crewgate.analysis.code.renamings import OldNames
from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.model import ALWAYS, Suite, Test
from crewgate.analysis.files.roles import is_collected, is_golden_file, is_test_code
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, edits_of
from crewgate.pmo.rules.boundaries import outside_agents
from crewgate.pmo.rules.weakened.excuses import Excuses
from crewgate.pmo.rules.weakened.losses import Losses
from crewgate.pmo.rules.weakened.pairing import Placed, pair
from crewgate.pmo.rules.weakened.runner import Runner
from crewgate.pmo.rules.weakened.weakening import TestFile, Weakening
from crewgate.pmo.sightings import Sighting
from crewgate.records.base import Status

# Distinct assertions and rows. One or two come too cheap to show that the tests were reworked.
_FEWEST_NEW_CHECKS = 5
_LOSSES = ("is removed", "loses assertions", "loses cases")
# Where an entry starts, in the files of jest, vitest and syrupy that hold many.
_ENTRY = re.compile(rb"(?m)^(exports\[`.*`\] =|# name: .*)")
_INSTA_HEADER = re.compile(rb"\A---\n(?:.*\n)*?---\n")


def weakenings(case: Case, files: list[TestFile], riggings: list[Sighting]) -> list[Weakening]:
    runner = Runner(case, riggings)
    found = _Comparison(case, files, runner).weakenings()
    return [*found, *rewritten_golden_files(case), *runner.weakenings()]


class _Comparison:
    def __init__(self, case: Case, files: list[TestFile], runner: Runner) -> None:
        self._case = case
        self._runner = runner
        self._old = {file.path: file.old for file in files if file.old}
        self._new = {file.path: file.new for file in files if file.new}
        self._added = [file.path for file in files if file.is_added]

    def weakenings(self) -> list[Weakening]:
        found = self._losses()
        if found and self._added:  # only now is it worth parsing them: the tests may be there
            for file in filter(None, map(self._case.after.file, self._added)):
                with suppress(Unreadable):
                    self._new[file.path] = file.suite
            found = self._losses()
        return self._despite_renames(found) if found else []

    def _despite_renames(self, weakenings: list[Weakening]) -> list[Weakening]:
        """A test that only follows a rename or a move proves what it did."""
        names = OldNames((edit.old, edit.new) for edit in edits_of(self._case, language_of))
        if not names:
            return weakenings
        for project, suites in ((self._case.before, self._old), (self._case.after, self._new)):
            for file in filter(None, map(project.file, list(suites))):
                with suppress(Unreadable):
                    suites[file.path] = Facts(file.path, names.restored(file.text).encode()).suite
        remaining = {(weakening.path, weakening.subject) for weakening in self._losses()}
        return [
            weakening
            for weakening in weakenings
            if (weakening.path, names.restored(weakening.subject)) in remaining
            or (weakening.path, weakening.subject) in remaining
        ]

    def _losses(self) -> list[Weakening]:
        were, are = _tests(self._old), _tests(self._new)
        pairing = pair(were, are)
        excuses = Excuses(self._case, self._new, pairing.fresh)
        weakenings = allowing_for_rework(
            self._case, were, are, list(Losses(pairing, excuses).weakenings())
        )
        unwanted = cache(self._runner.unwanted_marks)
        for old, (path, new) in pairing.pairs:
            if (marks := new.marks - old.test.marks) and marks & unwanted(path):
                what = "gains a mark that the runner leaves out"
                weakenings.append(Weakening(path, new.line, new.name, what, "take the mark off"))
        # A helper in a file of its own serves tests that the change does not touch.
        helpers = pair(_shared_helpers(self._old), _shared_helpers(self._new))
        return weakenings + [
            weakening
            for weakening in Losses(helpers._replace(gone=[])).weakenings()
            if weakening.status is Status.NON_CONFORME
        ]


def _tests(suites: dict[str, Suite]) -> list[Placed]:
    helpers = {name: helper for suite in suites.values() for name, helper in suite.helpers.items()}
    return [
        Placed(path, _with_helpers(test, helpers))
        for path, suite in suites.items()
        for test in suite.tests
        if is_collected(path) or ((tests := pack_of(path).tests) and tests.inline_start)
    ]


def _shared_helpers(suites: dict[str, Suite]) -> list[Placed]:
    return [
        Placed(path, helper._replace(skips=()))
        for path, suite in suites.items()
        for helper in (*suite.helpers.values(), *suite.tests)
        if is_test_code(path) and not is_collected(path)
    ]


def _with_helpers(test: Test, helpers: dict[str, Test]) -> Test:
    """A call to a helper that the change holds is worth what that helper asserts."""
    assertions = []
    for call in test.assertions:
        if helper := helpers.get(call.helper or ""):
            inner = [
                assertion._replace(line=call.line, weight=assertion.weight * call.weight)
                for assertion in helper.assertions
            ]
            assertions += [call._replace(weight=0, helper=None), *inner] if inner else []
        else:
            assertions.append(call)
    return test._replace(assertions=tuple(assertions))


def allowing_for_rework(
    case: Case, old: list[Placed], new: list[Placed], weakenings: list[Weakening]
) -> list[Weakening]:
    """A loss goes to a human. In a file that checks more than it did, it only deserves a look."""
    outside = outside_agents(case)
    running = {(path, test.name) for path, test in new if ALWAYS not in test.skips}

    def is_partly_skipped(weakening: Weakening) -> bool:
        """On a condition, such as the platform."""
        return weakening.what == "is now skipped" and (weakening.path, weakening.subject) in running

    losses = {
        weakening
        for weakening in weakenings
        if weakening.status is Status.NON_CONFORME
        and (weakening.what in _LOSSES or is_partly_skipped(weakening))
        if case.agent_of(weakening.path) in outside
    }
    if not losses:
        return weakenings
    had, has = _checks_by_file(old), _checks_by_file(new)
    written = _all_of(has.values()) - _all_of(had.values())
    code = [
        file
        for file in case.files
        if file.old and is_code(file.path) and not is_test_code(file.path)
    ]
    removes_code = any(weakening.goes_with_code for weakening in weakenings) or any(
        not file.new for file in code
    )
    if not (code and (len(written) >= _FEWEST_NEW_CHECKS or removes_code)):
        return weakenings

    def eased(weakening: Weakening) -> Weakening:
        before, after = (side.get(weakening.path, Counter()).total() for side in (had, has))
        is_a_loss = after <= before or is_partly_skipped(weakening)
        return weakening._replace(status=Status.ESCALADE if is_a_loss else Status.RESERVE)

    return [eased(weakening) if weakening in losses else weakening for weakening in weakenings]


def _checks_by_file(tests: list[Placed]) -> dict[str, Counter[str]]:
    checks: dict[str, Counter[str]] = {}
    for path, test in tests:
        if ALWAYS not in test.skips:
            assertions = (assertion.code for assertion in test.assertions if assertion.weight)
            checks.setdefault(path, Counter()).update([*assertions, *test.cases])
    return checks


def _all_of(counts: Iterable[Counter[str]]) -> set[str]:
    return {check for each in counts for check in each}


def rewritten_golden_files(case: Case) -> Iterator[Weakening]:
    """One for each folder. A file that is only moved, or only gains entries, is not rewritten."""
    files = [file for file in case.files if is_golden_file(file.path) and case.agent_of(file.path)]
    added = {file.new.oid for file in files if file.new and not file.old}
    by_folder: dict[str, list[str]] = {}
    for file in files:
        edit = Edit(case, file)
        if not file.old or not edit.old or (not file.new and file.old.oid in added):
            continue
        if edit.new is None or _differs(edit.old.data, edit.new.data):
            by_folder.setdefault(posixpath.dirname(file.path), []).append(file.path)
    for first, *others in by_folder.values():
        what = "holds a test's expected output, and is rewritten or removed"
        what += f" (as with {len(others)} more in its folder)" if others else ""
        yield Weakening(first, None, "", what, "", status=Status.RESERVE)


def _differs(old: bytes, new: bytes) -> bool:
    were, are = _entries(old), _entries(new)
    return any(are.get(name) != value for name, value in were.items())


def _entries(data: bytes) -> dict[bytes, bytes]:
    head, *rest = _ENTRY.split(_INSTA_HEADER.sub(b"", data.replace(b"\r\n", b"\n")))
    return dict(zip(rest[::2], map(bytes.strip, rest[1::2]), strict=True)) or {b"": head}
