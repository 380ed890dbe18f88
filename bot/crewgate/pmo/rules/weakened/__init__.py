"""TEST-WEAKENED: a test is removed, skipped or loses assertions, or the runner is rigged."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from crewgate.analysis import Source, Unreadable, language_of
from crewgate.analysis.languages import suffix_of
from crewgate.analysis.renamings import OldNames
from crewgate.analysis.roles import is_collected, is_test_code, is_unread_test
from crewgate.analysis.suites import SUITE_LANGUAGES, read_suite
from crewgate.analysis.suites.model import Suite, Test
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, source_at, source_versions
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules.weakened.excuses import Excuses
from crewgate.pmo.rules.weakened.golden import rewritten_golden_files
from crewgate.pmo.rules.weakened.harm import Harm, as_findings
from crewgate.pmo.rules.weakened.losses import Losses
from crewgate.pmo.rules.weakened.pairing import Placed, pair
from crewgate.pmo.rules.weakened.rework import allowing_for_rework
from crewgate.pmo.rules.weakened.runner import Runner
from crewgate.records.base import Status
from crewgate.records.change import FileChange
from crewgate.records.verdict import Finding


class WeakenedTests:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._runner = Runner(case)
        self._old: dict[str, Suite] = {}
        self._new: dict[str, Suite] = {}
        self._added: list[FileChange] = []
        self._unreadable: list[Harm] = []

    def read(self, edit: Edit) -> None:
        self._runner.read(edit)
        if language_of(edit.path) not in SUITE_LANGUAGES or not (
            is_test_code(edit.path) or _has_rust_tests(edit)
        ):
            return
        if not edit.old:
            self._added.append(edit.file)
            return
        old = None
        with suppress(Unreadable):  # then it held no test that is known to have run
            old = read_suite(edit.old)
        try:
            self._new |= {edit.path: read_suite(edit.new)} if edit.new else {}
            self._old |= {edit.path: old} if old else {}
        except Unreadable as error:
            if old and old.tests:
                what = f"held tests and can no longer be read: {error.reason}"
                self._unreadable.append(Harm(edit.path, error.line, "", what, "mend the file"))

    def findings(self) -> Iterator[Finding]:
        harms = self._losses()
        if harms and self._added:  # only now is it worth parsing them: the tests may be there
            for file in self._added:
                self._read_added(Edit(self._case, file).new)
            harms = self._losses()
        harms = self._despite_renames(harms) if harms else []
        harms += rewritten_golden_files(self._case)
        yield from as_findings(self._case, [*self._unreadable, *harms, *self._runner.harms()])
        yield from _unread_tests(self._case)

    def _despite_renames(self, harms: list[Harm]) -> list[Harm]:
        """A test that only follows a rename or a move proves what it did."""
        names = OldNames(source_versions(self._case))
        if not names:
            return harms
        change = self._case.change
        for tree, suites in ((change.before, self._old), (change.after, self._new)):
            for source in filter(None, [source_at(tree, path) for path in suites]):
                with suppress(Unreadable):
                    restored = Source(source.path, names.restored(source.text).encode())
                    suites[source.path] = read_suite(restored)
        remaining = {(harm.path, harm.subject) for harm in self._losses()}
        return [
            harm
            for harm in harms
            if (harm.path, names.restored(harm.subject)) in remaining
            or (harm.path, harm.subject) in remaining
        ]

    def _read_added(self, source: Source | None) -> None:
        with suppress(Unreadable):
            self._new |= {source.path: read_suite(source)} if source else {}

    def _losses(self) -> list[Harm]:
        were, are = _tests(self._old), _tests(self._new)
        pairing = pair(were, are)
        excuses = Excuses(self._case, self._new, pairing.fresh)
        harms = allowing_for_rework(self._case, were, are, list(Losses(pairing, excuses).harms()))
        unwanted = cache(self._runner.unwanted_marks)
        for old, (path, new) in pairing.pairs:
            if (marks := new.marks - old.test.marks) and marks & unwanted(path):
                what = "gains a mark that the runner leaves out"
                harms.append(Harm(path, new.line, new.name, what, "take the mark off"))
        # A helper in a file of its own serves tests that the change does not touch.
        helpers = pair(_shared_helpers(self._old), _shared_helpers(self._new))
        return harms + [it for it in Losses(helpers._replace(gone=[])).harms() if it.is_grave]


def _unread_tests(case: Case) -> Iterator[Finding]:
    """Even an added line may skip a test, so only a file that moves as it is passes."""
    arrived = {file.new for file in case.files if not file.old}
    for file in case.files:
        is_edited = file.old and (file.new or file.old not in arrived)
        if is_edited and is_unread_test(file.path) and (agent := case.agent_of(file.path)):
            yield built_in(
                "TEST-WEAKENED",
                Status(case.policy.settings.unchecked),
                f"{file.path} is {'changed' if file.new else 'removed'}, and is unchecked: "
                f"crewgate cannot read tests in .{suffix_of(file.path)} files",
                "read it for tests that are skipped, removed or weakened",
                path=file.path,
                agent=agent,
                about="unchecked",
            )


def _has_rust_tests(edit: Edit) -> bool:
    """They stand in the same file as the code."""
    versions = (edit.old, edit.new) if edit.path.endswith(".rs") else ()
    return any(it and re.search(rb"#\[[\w:]*test", it.data) for it in versions)


def _tests(suites: dict[str, Suite]) -> list[Placed]:
    helpers = {name: it for suite in suites.values() for name, it in suite.helpers.items()}
    return [
        Placed(path, _with_helpers(test, helpers))
        for path, suite in suites.items()
        for test in suite.tests
        if is_collected(path) or path.endswith(".rs")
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
                it._replace(line=call.line, weight=it.weight * call.weight)
                for it in helper.assertions
            ]
            assertions += [call._replace(weight=0, helper=None), *inner] if inner else []
        else:
            assertions.append(call)
    return test._replace(assertions=tuple(assertions))
