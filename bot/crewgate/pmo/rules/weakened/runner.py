"""Changes that rig the runner: its hooks, its commands and its settings."""

import posixpath
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import partial

from crewgate.analysis import (
    Unreadable,
)
from crewgate.analysis.files.source import folders_above
from crewgate.analysis.tools.commands import (
    IDLE,
    IGNORED,
    NARROWS,
    SWITCHED_OFF,
    RunnerCall,
    ignored_names,
)
from crewgate.analysis.tools.paths import (
    USUAL_PYTEST_FILES,
    holds_commands,
    is_ci_file,
    is_read_unasked,
    is_runner_settings,
    is_script,
)
from crewgate.analysis.tools.selection import RunnerSelection
from crewgate.base.text import counted
from crewgate.pmo.case import Case
from crewgate.pmo.edits import edits_of
from crewgate.pmo.rules.weakened.weakening import Weakening
from crewgate.pmo.sightings import Sighting, brought_in
from crewgate.records.base import Status

_SHADOWS = re.compile(r"(?:src/)?(?:pytest|unittest)(?:\.py|/__(?:init|main)__\.py)")
_MAIN_TARGETS = frozenset({"test", "[testenv]"})
_UNDO = "undo this"


class Runner:
    def __init__(self, case: Case, riggings: list[Sighting]) -> None:
        self._case = case
        self._riggings = riggings
        self._were: list[RunnerSelection] = []
        self._are: list[tuple[str, RunnerSelection]] = []
        for edit in edits_of(case, is_runner_settings):
            if edit.file.old or is_read_unasked(edit.path):
                with suppress(Unreadable):
                    self._were += [edit.old.runner_selection] if edit.old else []
                with suppress(Unreadable):  # nor can the runner, which then fails
                    self._are += [(edit.path, edit.new.runner_selection)] if edit.new else []

    def weakenings(self) -> Iterator[Weakening]:
        for file in self._case.files:
            if not file.old and _SHADOWS.fullmatch(file.path):
                yield Weakening(file.path, None, "", "takes the runner's place", _UNDO)
        yield from dict.fromkeys(_of_commands(self._case))
        for path, use, *_ in brought_in(self._riggings, is_code=True):
            if use.name == NARROWS and not self._case.change.before.entry(path):
                continue  # new settings take nothing from the old run
            names = ignored_names(use)
            if names is None or self._ignores_old_tests(path, names):
                yield Weakening(path, use.line, "", use.name, _UNDO)
        for path, selection in self._are:
            try:
                yield from self._narrowed(path, selection)
            except Unreadable as error:
                yield Weakening(path, None, "", f"may leave tests out: {error.reason}", _UNDO)

    def _ignores_old_tests(self, path: str, names: list[str]) -> bool:
        """Whether a conftest's `collect_ignore` names a test that used to run."""
        had = {
            posixpath.join(posixpath.dirname(seen.path), name)
            for seen in self._riggings
            if not seen.is_new
            for name in ignored_names(seen.use) or ()
        }
        folder = posixpath.dirname(path)
        added = [name for name in names if posixpath.join(folder, name) not in had]
        selection = RunnerSelection("pytest", folder, {"ignore": added})
        return not all(map(selection.selects, self._lasting_tests(selection)))

    def _narrowed(self, path: str, now: RunnerSelection) -> Iterator[Weakening]:
        # Settings may move from one file of the folder to another.
        were = [was for was in self._were if (was.runner, was.folder) == (now.runner, now.folder)]
        for added in sorted(set(now.filters).difference(*(was.filters for was in were))):
            key = added.split()[0]
            line = file.line_with(key) if (file := self._case.after.file(path)) else None
            yield Weakening(path, line, "", f"narrows the run with {key}", _UNDO)
        marks = now.unwanted_marks.difference(*(was.unwanted_marks for was in were))
        is_as_before = not any(now.patterns.values()) or any(
            now.patterns == was.patterns for was in were
        )
        if is_as_before and not marks:
            return
        dropped = [
            test
            for test in self._lasting_tests(now)
            if all(was.selects(test) for was in were)
            and (not now.selects(test) or self._bears(test, marks))
        ]
        if dropped:
            what = f"leaves out tests in {counted(len(dropped), 'file')}, such as {dropped[0]}"
            yield Weakening(path, None, "", what, _UNDO)

    def _lasting_tests(self, selection: RunnerSelection) -> Iterator[str]:
        before, after = self._case.change.before, self._case.change.after
        for path, entry in before.files(selection.folder).items():
            if selection.is_test_of_its(path, partial(before.read, entry)) and after.entry(path):
                yield path

    def _bears(self, path: str, marks: set[str]) -> bool:
        source = self._case.before.file(path) if marks else None
        return any(f"mark.{mark}".encode() in source.data for mark in marks) if source else False

    def unwanted_marks(self, test_path: str) -> set[str]:
        """The marks that pytest's settings leave out of a run."""
        marks: set[str] = set()
        for folder in folders_above(test_path):
            for name in USUAL_PYTEST_FILES:
                with suppress(Unreadable):
                    source = self._case.after.file(posixpath.join(folder, name))
                    marks |= source.runner_selection.unwanted_marks if source else set()
        return marks


def _of_commands(case: Case) -> Iterator[Weakening]:
    """A command beside those that were there takes nothing from them."""
    dropped, has_replacement = [], False
    for edit in edits_of(case, holds_commands):
        with suppress(Unreadable):  # nor can the tool that runs it
            old, new = edit.old, edit.new
            were, are = old.runner_commands if old else {}, new.runner_commands if new else {}
            # A job may be split or moved on purpose, and what CI runs is a human's decision.
            status = Status.ESCALADE if is_ci_file(edit.path) else Status.NON_CONFORME
            for name in [name for name in were if name in are]:
                for line, what in _new_tricks(were[name], are[name]):
                    yield Weakening(edit.path, line, "", what, _UNDO, status)
            lost = _runners(were, without=are) - _runners(are)
            is_in_use = (
                not _MAIN_TARGETS.isdisjoint(were) or is_ci_file(edit.path) or is_script(edit.path)
            )
            if lost and is_in_use and (new or is_ci_file(edit.path)):
                dropped.append(edit.path)
            gained = _runners(are) - _runners(were)
            if new and (gained or new.other_commands - (old.other_commands if old else set())):
                has_replacement = True
    for path in () if has_replacement else dropped:
        yield Weakening(path, None, "", "no longer runs the tests", _UNDO, Status.ESCALADE)


def _new_tricks(were: list[RunnerCall], are: list[RunnerCall]) -> Iterator[tuple[int, str]]:
    for was in were:
        if IDLE not in was.tricks and all(run.tricks - was.tricks for run in are):
            yield are[-1].line, min(are[-1].tricks - was.tricks)[0]


def _runners(calls: dict[str, list[RunnerCall]], without: Container[str] = ()) -> set[str]:
    """Those whose failure counts, in the scripts or jobs that `without` does not name."""
    return {
        call.runner
        for name in calls
        if name not in without
        for call in calls[name]
        if call.tricks.isdisjoint([IDLE, (IGNORED, ""), (SWITCHED_OFF, "")])
    }
