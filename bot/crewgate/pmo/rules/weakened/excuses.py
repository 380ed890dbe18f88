"""Reasons, found outside the changed tests, why a test may honestly go or hold fewer assertions."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from crewgate.analysis import Source, Unreadable, is_code, language_of
from crewgate.analysis.roles import is_collected, is_test_code
from crewgate.analysis.suites import SUITE_LANGUAGES, read_suite
from crewgate.analysis.suites.model import Suite, Test
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, source_at
from crewgate.pmo.rules.weakened.pairing import Placed

_DEFINITION = re.compile(
    r"(?m)\b(?:def|class|function\*?|fn|interface|struct|enum|trait|record|type"
    r"|func(?: \([^)]*\))?) +(\w{4,})"
    r"|^(?:export |pub )?(?:const|let|var|static) +(\w{4,})"
    r"|^[ \t]+(?:public|protected|static|async) [\w<>\[\], ?.]*?(\w{4,})\("
)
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
            is_go = path.endswith(".go")  # whose tests share their package's helpers
            holders = (it for it in self._test_files if is_go or not is_collected(it))
            self._helpers[key] = any(self._is_helper_in(name, it) for it in holders)
        return self._helpers[key]

    def _is_helper_in(self, name: str, path: str) -> bool:
        source = source_at(self._case.change.after, path)
        if source and name.encode() in source.data:
            with suppress(Unreadable):
                suite = self._suites.get(path) or read_suite(source)
                checks = suite.helpers[name].assertions if name in suite.helpers else ()
                return name in suite.throwing or any(it.weight for it in checks)
        return False

    @cached_property
    def _test_files(self) -> list[str]:
        paths = (it for it in self._case.change.after.files() if language_of(it) in SUITE_LANGUAGES)
        return [it for it in paths if is_test_code(it) or "test" in it.lower()]

    @cached_property
    def _definitions(self) -> dict[str, tuple[set[str], set[str]]]:
        """The names that each changed source file defined, and those that it defines."""
        files = (it for it in self._case.files if is_code(it.path) and not is_test_code(it.path))
        edits = (Edit(self._case, it) for it in files)
        return {it.path: (_defined(it.old), _defined(it.new)) for it in edits}

    @cached_property
    def _gone_names(self) -> set[str]:
        lost: set[str] = set()
        gained: set[str] = set()
        for were, are in self._definitions.values():
            lost |= were - are
            gained |= are - were
        tested = {word for it in self._fresh for word in it.test.words}
        kept = {word for suite in self._suites.values() for it in suite.tests for word in it.words}
        titles = {it.title for suite in self._suites.values() for it in suite.tests}
        removed, added = lost - gained - kept, gained - lost - titles
        # With as many new names as old ones, it may be a renaming, whose tests should follow.
        is_renaming = len(added) >= len(removed) and added.isdisjoint(tested)
        return (lost & gained & tested) | (set() if is_renaming else removed)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _defined(source: Source | None) -> set[str]:
    text = source.data.decode(errors="replace") if source else ""
    if source and source.language == "rust":
        text = text.partition("#[cfg(test)]\nmod ")[0]
    return {"".join(groups) for groups in _DEFINITION.findall(text)}
