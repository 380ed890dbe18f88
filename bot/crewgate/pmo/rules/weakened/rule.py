"""TEST-WEAKENED: a test is removed, skipped or loses assertions, or the runner is rigged."""

import re
from collections.abc import Iterator
from contextlib import suppress

from crewgate.analysis import (
    Unreadable,
    is_code,
)
from crewgate.analysis.files.languages import pack_of, suffix_of
from crewgate.analysis.files.roles import (
    is_collected,
    is_golden_file,
    is_sample_data,
    is_test_code,
)
from crewgate.analysis.tools.paths import may_steer_a_runner
from crewgate.base.lazy import load
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, FileRule
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules.weakened.weakening import TestFile, Weakening, as_findings
from crewgate.pmo.sightings import Sighting, sightings
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_Note = TestFile | Sighting | Weakening


class WeakenedTests(FileRule[_Note]):
    def read(self, edit: Edit) -> Iterator[_Note]:
        is_test = is_test_code(edit.path) or is_collected(edit.path)
        if is_test or may_steer_a_runner(edit.path, edit.new.data if edit.new else b""):
            yield from _riggings(edit)
        if tests := pack_of(edit.path).tests:
            sides = (side for side in (edit.old, edit.new) if side) if tests.inline_start else ()
            if is_test or any(re.search(tests.inline, side.text) for side in sides):
                yield _suites(edit)

    def findings(self, notes: list[_Note]) -> Iterator[Finding]:
        paths = (file.path for file in self.case.files)
        if notes or any(is_golden_file(path) or may_steer_a_runner(path) for path in paths):
            found = [note for note in notes if isinstance(note, Weakening)]
            # Loaded only now, as most changes touch no test.
            found += load(__package__, "comparison:weakenings")(
                self.case,
                [note for note in notes if isinstance(note, TestFile)],
                [note for note in notes if isinstance(note, Sighting)],
            )
            yield from as_findings(self.case, found)
        yield from _unread_tests(self.case)


def _riggings(edit: Edit) -> Iterator[_Note]:
    yield from sightings(edit, lambda side: side.riggings)
    try:
        _ = edit.new and edit.new.riggings
    except Unreadable as error:
        what = f"steers the runner and cannot be read: {error.reason}"
        yield Weakening(edit.path, error.line, "", what, "mend the file")


def _suites(edit: Edit) -> _Note:
    if not edit.old:
        return TestFile(edit.path, None, None, is_added=True)
    old = None
    with suppress(Unreadable):  # then it held no test that is known to have run
        old = edit.old.suite
    try:
        return TestFile(edit.path, old, edit.new.suite if edit.new else None)
    except Unreadable as error:
        what = f"held tests and can no longer be read: {error.reason}"
        lost = Weakening(edit.path, error.line, "", what, "mend the file")
        return lost if old and old.tests else TestFile(edit.path, None, None)


def _unread_tests(case: Case) -> Iterator[Finding]:
    """Even an added line may skip a test, so only a file that moves as it is passes."""
    arrived = {file.new for file in case.files if not file.old}
    for file in case.files:
        is_edited = file.old and (file.new or file.old not in arrived)
        if is_edited and _is_unread_test(file.path) and (agent := case.agent_of(file.path)):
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


def _is_unread_test(path: str) -> bool:
    is_read = pack_of(path).tests or is_sample_data(path)
    return is_code(path) and not is_read and is_test_code(path)
