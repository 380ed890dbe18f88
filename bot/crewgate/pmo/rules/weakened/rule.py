"""TEST-WEAKENED: the tests demand less than they did, or the runner is rigged."""

import re
from collections.abc import Iterator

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
from crewgate.pmo.rules.weakened.weakening import Weakening, as_findings
from crewgate.pmo.sightings import Sighting, sightings
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_Note = str | Sighting | Weakening  # a path is that of a file with tests, or with their helpers


class WeakenedTests(FileRule[_Note]):
    def read(self, edit: Edit) -> Iterator[_Note]:
        is_test = is_test_code(edit.path) or is_collected(edit.path)
        if is_test or may_steer_a_runner(edit.path, edit.new.data if edit.new else b""):
            yield from _riggings(edit)
        if tests := pack_of(edit.path).tests:
            sides = (side for side in (edit.old, edit.new) if side) if tests.inline_start else ()
            if is_test or any(re.search(tests.inline, side.text) for side in sides):
                yield edit.path

    def findings(self, notes: list[_Note]) -> Iterator[Finding]:
        paths = (file.path for file in self.case.files)
        if notes or any(is_golden_file(path) or may_steer_a_runner(path) for path in paths):
            found = [note for note in notes if isinstance(note, Weakening)]
            # Loaded only now, as most changes touch no test.
            riggings = [note for note in notes if isinstance(note, Sighting)]
            runner = load(__package__, "runner:Runner")(self.case, riggings)
            tests = {note for note in notes if isinstance(note, str)}
            if any(file.old for file in self.case.files if file.path in tests) or any(
                path.rpartition("/")[2] in rules.support
                for path in tests
                if (rules := pack_of(path).tests)
            ):
                comparison = load(__package__, "comparison:SuiteComparison")(
                    self.case, tests, runner
                )
                found += comparison.weakenings()
            found += load(__package__, "golden:rewritten_golden_files")(self.case)
            found += runner.weakenings()
            yield from as_findings(self.case, found)
        yield from _unread_tests(self.case)


def _riggings(edit: Edit) -> Iterator[_Note]:
    yield from sightings(edit, lambda side: side.riggings)
    try:
        _ = edit.new and edit.new.riggings
    except Unreadable as error:
        what = f"steers the runner and cannot be read: {error.reason}"
        yield Weakening(edit.path, error.line, "", what, "mend the file")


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
