"""Reasons, found outside the changed tests, why a test may honestly go or hold fewer assertions."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from crewgate.analysis import Facts, Unreadable, is_code, language_of
from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.model import Suite, Test
from crewgate.analysis.files.roles import is_collected, is_test_code
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit
from crewgate.pmo.rules.weakened.pairing import Placed

_TEST_AFFIX = re.compile(r"^test_|_tests?$|Tests?$")


class Excuses:
    """Each answer reads files, so ask only about a test that would else stop the change."""

    def __init__(self, case: Case, suites: dict[str, Suite], fresh: Sequence[Placed]) -> None:
        self._case = case
        self._suites = suites  # after the change
        self._fresh = fresh
        self._helpers: dict[tuple[str, str], bool] = {}

    def helper_in(self, path: str, old: Test, new: Test) -> str | None:
        """One that the test now calls, and whose checks were not counted for it."""
        called = sorted(new.calls - old.calls)
        return next((name for name in called if self._can_fail(name, path)), None)

    def code_gone_from(self, words: Collection[str]) -> str | None:
        """One of these names that the change removes from the code, or moves with new tests."""
        return min(self._gone_names.intersection(words), default=None)

    def file_gone_with(self, path: str) -> str | None:
        """The source file that a file of tests is named after, if the change removes its code."""
        stem = _TEST_AFFIX.sub("", _stem(path))
        moved = {name for _, are in self._definitions.values() for name in are}
        for file in self._case.files:
            if not file.new and file.path in self._definitions and _stem(file.path) == stem:
                names = self._definitions[file.path][0]
                if len(names - moved) > len(names & moved):
                    return file.path
        return None

    def _can_fail(self, name: str, path: str) -> bool:
        own = self._suites[path]
        if name in own.throwing or name in own.helpers:
            return name in own.throwing
        key = (name, language_of(path) or "")
        if key not in self._helpers:
            are_shared = pack_of(path).modules.folder_is_scope  # even between files of tests
            holders = (path for path in self._test_files if are_shared or not is_collected(path))
            self._helpers[key] = any(self._is_helper_in(name, path) for path in holders)
        return self._helpers[key]

    def _is_helper_in(self, name: str, path: str) -> bool:
        source = self._case.after.file(path)
        if source and name.encode() in source.data:
            with suppress(Unreadable):
                suite = self._suites.get(path) or source.suite
                checks = suite.helpers[name].assertions if name in suite.helpers else ()
                return name in suite.throwing or any(assertion.weight for assertion in checks)
        return False

    @cached_property
    def _test_files(self) -> list[str]:
        paths = (path for path in self._case.change.after.files() if pack_of(path).tests)
        return [path for path in paths if is_test_code(path) or "test" in path.lower()]

    @cached_property
    def _definitions(self) -> dict[str, tuple[set[str], set[str]]]:
        """The names that each changed source file defined, and those that it defines."""
        files = (
            file for file in self._case.files if is_code(file.path) and not is_test_code(file.path)
        )
        edits = (Edit(self._case, file) for file in files)
        return {edit.path: (_defined(edit.old), _defined(edit.new)) for edit in edits}

    @cached_property
    def _gone_names(self) -> set[str]:
        lost: set[str] = set()
        gained: set[str] = set()
        for were, are in self._definitions.values():
            lost |= were - are
            gained |= are - were
        tested = {word for placed in self._fresh for word in placed.test.words}
        kept = {
            word
            for suite in self._suites.values()
            for placed in suite.tests
            for word in placed.words
        }
        titles = {placed.title for suite in self._suites.values() for placed in suite.tests}
        removed, added = lost - gained - kept, gained - lost - titles
        # With as many new names as old ones, it may be a renaming, whose tests should follow.
        is_renaming = len(added) >= len(removed) and added.isdisjoint(tested)
        return (lost & gained & tested) | (set() if is_renaming else removed)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _defined(file: Facts | None) -> set[str]:
    """Shorter names stand in any test."""
    return {name for name in file.defined_names if len(name) > 3} if file else set()
