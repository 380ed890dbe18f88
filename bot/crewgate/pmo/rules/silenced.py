"""SUPPRESSION and SWALLOWED-ERROR: an agent silences a linter, a type checker or an error."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from crewgate.analysis import Facts, Unreadable, Use, is_code
from crewgate.analysis.files.roles import (
    artifact_of,
    is_page,
    is_test_code,
)
from crewgate.analysis.tools.paths import is_lint_settings
from crewgate.base.lazy import lazy_regex
from crewgate.base.text import one_line
from crewgate.pmo.edits import Edit, FileRule
from crewgate.pmo.findings import built_in
from crewgate.pmo.sightings import Sighting, newly_added, sightings
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_BLANKET = lazy_regex(r"(?i)(?:ignore|noqa|disable|nolint|nocheck|\ball|warnings|file)[\w-]*\W*$")
_WORDS_OF_A_REASON = 3
_HABIT = 3  # of the same directive, in the changed files before the change


class _OnNewCode(NamedTuple):
    """A suppression that names what it silences, on code that the change writes."""

    path: str
    line: int
    says_why: bool


class Suppressions(FileRule[Sighting | _OnNewCode]):
    def read(self, edit: Edit) -> Iterator[Sighting | _OnNewCode]:
        # Tests misuse types on purpose, and nobody runs them in production.
        is_test = is_test_code(edit.path) and not is_lint_settings(edit.path)
        if not edit.agent or is_test or artifact_of(edit.path):
            return
        for seen in sightings(edit, _suppressions):
            yield seen
            is_narrow = not (is_lint_settings(edit.path) or _BLANKET.search(seen.use.name))
            if seen.is_new and is_narrow and _is_on_new_code(seen.use, edit):
                words = re.findall(r"\w+", seen.use.code.partition(seen.use.name)[2])
                yield _OnNewCode(edit.path, seen.use.line, len(words) >= _WORDS_OF_A_REASON)

    def findings(self, notes: list[Sighting | _OnNewCode]) -> Iterator[Finding]:
        seen = [note for note in notes if isinstance(note, Sighting)]
        habits = Counter(each.use.name for each in seen if not each.is_new)
        says_why = {note[:2]: note.says_why for note in notes if isinstance(note, _OnNewCode)}
        for path, use, *_ in newly_added(self.case, seen):
            is_narrow = (path, use.line) in says_why
            if is_narrow and (says_why[path, use.line] or habits[use.name] >= _HABIT):
                continue
            directive = one_line(use.name, 80)
            yield built_in(
                "SUPPRESSION",
                Status.RESERVE,
                f"the change adds the suppression `{directive}`",
                f"mend what `{directive}` silences at {path}:{use.line}, or see that it is needed",
                path=path,
                line=use.line,
                agent=self.case.agent_of(path),
                about=directive,
            )


class _Hiding(NamedTuple):
    path: str
    line: int


class SwallowedErrors(FileRule[Sighting | _Hiding]):
    def read(self, edit: Edit) -> Iterator[Sighting | _Hiding]:
        # TEST-WEAKENED answers for what a test catches.
        is_in_use = not (is_test_code(edit.path) or is_page(edit.path) or artifact_of(edit.path))
        if not (edit.agent and is_in_use):
            return
        yield from sightings(edit, lambda side: [handler.use for handler in side.handlers])
        with suppress(Unreadable):
            for handler in edit.new.handlers if edit.new else ():
                # New code may well have a fallback. Old code had callers that saw its errors.
                if handler.is_bare or any(_is_old(call, edit) for call in handler.guarded):
                    yield _Hiding(edit.path, handler.use.line)

    def findings(self, notes: list[Sighting | _Hiding]) -> Iterator[Finding]:
        hiding = {note for note in notes if isinstance(note, _Hiding)}
        seen = [note for note in notes if isinstance(note, Sighting)]
        for path, use, *_ in newly_added(self.case, seen):
            if (path, use.line) not in hiding:
                continue
            yield built_in(
                "SWALLOWED-ERROR",
                Status.RESERVE,
                "the change adds a handler that discards every error",
                f"catch only the error that is expected at {path}:{use.line}, or log it or pass "
                "it on",
                path=path,
                line=use.line,
                agent=self.case.agent_of(path),
            )


def _is_on_new_code(use: Use, edit: Edit) -> bool:
    """A directive on a line of its own is about the next."""
    code = use.code.partition(use.name)[0].rstrip("#/* ")
    return not _is_old(code, edit) if code else use.line + 1 in edit.added_lines


def _is_old(code: str, edit: Edit) -> bool:
    return bool(edit.old and edit.new and edit.old.text.count(code) >= edit.new.text.count(code))


def _suppressions(file: Facts) -> list[Use]:
    if is_lint_settings(file.path):
        return file.switched_off
    return file.suppressions if file.language or is_code(file.path) else []
