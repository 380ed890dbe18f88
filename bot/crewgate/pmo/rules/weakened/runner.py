"""Changes that rig the runner: its hooks, its commands and its settings."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from crewgate.analysis import Source, Unreadable, language_of
from crewgate.analysis.roles import is_collected, is_test_code
from crewgate.analysis.runners.commands import IDLE, holds_commands, runner_commands
from crewgate.analysis.runners.hooks import ignored_names, riggings
from crewgate.analysis.runners.selection import (
    USUAL_PYTEST_FILES,
    RunnerSelection,
    is_read_unasked,
    is_runner_settings,
    read_selection,
)
from crewgate.analysis.runners.switches import has_switches, switches
from crewgate.analysis.settings import line_with
from crewgate.base.text import counted
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, folders_above, source_at
from crewgate.pmo.novelty import Sighting, brought_in
from crewgate.pmo.rules.weakened.harm import Harm

_RUNNER_CODE = re.compile(r"(?:jest|vitest)[.-].*|setup-?[Tt]ests?\.\w+|sitecustomize\.py")
_SHADOWS = re.compile(r"(?:src/)?(?:pytest|unittest)(?:\.py|/__(?:init|main)__\.py)")
_UNDO = "undo this"
_BROWSER_MARKS = {"playwright": rb"playwright|\bpage\b", "cypress": rb"\bcy\."}  # of their tests
_WITH_HOOKS = ("python", "typescript", "javascript")


class Runner:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._old: list[Sighting] = []
        self._new: list[Sighting] = []
        self._harms: list[Harm] = []
        self._were: list[RunnerSelection] = []
        self._are: list[tuple[str, RunnerSelection]] = []

    def read(self, edit: Edit) -> None:
        if not edit.file.old and _SHADOWS.fullmatch(edit.path):
            self._harms.append(Harm(edit.path, None, "", "takes the runner's place", _UNDO))
        is_runner_code = is_test_code(edit.path) or _RUNNER_CODE.fullmatch(
            posixpath.basename(edit.path)
        )
        is_plugin = edit.new and edit.new.language == "python" and b"def pytest_" in edit.new.data
        if language_of(edit.path) in _WITH_HOOKS and (is_runner_code or is_plugin):
            with suppress(Unreadable):
                self._old += _hooks(edit.old)
            try:
                self._new += _hooks(edit.new)
            except Unreadable as error:
                what = f"steers the runner and cannot be read: {error.reason}"
                self._harms.append(Harm(edit.path, error.line, "", what, "mend the file"))
        if has_switches(edit.path):
            for seen, source in ((self._old, edit.old), (self._new, edit.new)):
                seen += [Sighting(edit.path, use, 0) for use in switches(source)] if source else []
        if holds_commands(edit.path) and edit.old and edit.new:
            with suppress(Unreadable):  # nor can the package manager read it
                self._read_commands(edit.old, edit.new)
        if is_runner_settings(edit.path) and (edit.file.old or is_read_unasked(edit.path)):
            with suppress(Unreadable):
                self._were += [read_selection(edit.old)] if edit.old else []
            with suppress(Unreadable):  # nor can the runner, which then fails
                self._are += [(edit.path, read_selection(edit.new))] if edit.new else []

    def harms(self) -> Iterator[Harm]:
        yield from dict.fromkeys(self._harms)
        for path, use, _ in brought_in(self._old, self._new, is_code=True):
            names = ignored_names(use)
            if names is None or self._ignores_old_tests(path, names):
                yield Harm(path, use.line, "", use.name, _UNDO)
        for path, selection in self._are:
            try:
                yield from self._narrowed(path, selection)
            except Unreadable as error:
                yield Harm(path, None, "", f"may leave tests out: {error.reason}", _UNDO)

    def _read_commands(self, old: Source, new: Source) -> None:
        """A command beside those that were there takes nothing from them."""
        are = runner_commands(new)
        for name, were in runner_commands(old).items():
            runs = are.get(name, [])
            for was in were:
                if not all(run.tricks - was.tricks for run in runs) or IDLE in was.tricks:
                    continue
                for run in runs[-1:]:
                    what = min(run.tricks - was.tricks)[0]
                    self._harms.append(Harm(new.path, run.line, "", what, _UNDO))

    def _ignores_old_tests(self, path: str, names: list[str]) -> bool:
        """Whether a conftest's `collect_ignore` names a test that used to run."""
        had = {
            posixpath.join(posixpath.dirname(seen.path), name)
            for seen in self._old
            for name in ignored_names(seen.use) or ()
        }
        folder = posixpath.dirname(path)
        added = [name for name in names if posixpath.join(folder, name) not in had]
        selection = RunnerSelection("pytest", folder, {"ignore": added})
        return not all(map(selection.selects, self._lasting_tests(selection)))

    def _narrowed(self, path: str, now: RunnerSelection) -> Iterator[Harm]:
        # Settings may move from one file of the folder to another.
        were = [it for it in self._were if (it.runner, it.folder) == (now.runner, now.folder)]
        for added in sorted(set(now.filters).difference(*(it.filters for it in were))):
            key = added.split()[0]
            yield Harm(path, self._line(path, key), "", f"narrows the run with {key}", _UNDO)
        marks = now.unwanted_marks.difference(*(it.unwanted_marks for it in were))
        is_as_before = not any(now.patterns.values()) or any(
            now.patterns == it.patterns for it in were
        )
        if is_as_before and not marks:
            return
        dropped = [
            test
            for test in self._lasting_tests(now)
            if all(it.selects(test) for it in were)
            and (not now.selects(test) or self._bears(test, marks))
        ]
        if dropped:
            what = f"leaves out tests in {counted(len(dropped), 'file')}, such as {dropped[0]}"
            yield Harm(path, None, "", what, _UNDO)

    def _lasting_tests(self, selection: RunnerSelection) -> Iterator[str]:
        change = self._case.change
        for path in change.before.files(selection.folder):
            languages = _WITH_HOOKS[:1] if selection.runner == "pytest" else _WITH_HOOKS[1:]
            is_its_own = language_of(path) in languages
            is_named = is_collected(path) and re.search(
                r"test|spec|\.cy\.", posixpath.basename(path)
            )
            if is_its_own and is_named and selection.runner in _BROWSER_MARKS:
                source = source_at(change.before, path)
                is_its_own = bool(
                    source and re.search(_BROWSER_MARKS[selection.runner], source.data)
                )
            if is_its_own and is_named and change.after.entry(path):
                yield path

    def _bears(self, path: str, marks: set[str]) -> bool:
        source = source_at(self._case.change.before, path) if marks else None
        return any(f"mark.{mark}".encode() in source.data for mark in marks) if source else False

    def unwanted_marks(self, test_path: str) -> set[str]:
        """The marks that pytest's settings leave out of a run."""
        marks: set[str] = set()
        for folder in folders_above(test_path):
            for name in USUAL_PYTEST_FILES:
                with suppress(Unreadable):
                    source = source_at(self._case.change.after, posixpath.join(folder, name))
                    marks |= read_selection(source).unwanted_marks if source else set()
        return marks

    def _line(self, path: str, word: str) -> int | None:
        source = source_at(self._case.change.after, path)
        return line_with(source, word) if source else None


def _hooks(source: Source | None) -> list[Sighting]:
    return [Sighting(source.path, use, 0) for use in riggings(source)] if source else []
