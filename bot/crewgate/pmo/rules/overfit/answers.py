"""Matches the special cases that a change adds with the inputs and expected values of tests."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from crewgate.analysis import (
    Facts,
    Unreadable,
)
from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.model import Does, Scalar, SpecialCase
from crewgate.analysis.files.roles import (
    is_product,
    is_test_code,
)
from crewgate.base.lazy import lazy_regex
from crewgate.base.text import counted
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules.overfit.samples import Looks, looks, subject_of
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_COMPARES = lazy_regex(r"[=!]=|\b(?:in|case|when)\b|[eE]qual")
_NEAR = 6  # lines between a test's input and its expected value, if either is short
_DISTINCT = 4  # characters, for a string to be the same one wherever it is in the test's file
_TESTED = 0.7  # of its cases. A table with more that no test names is a real one


class CaseGroup(NamedTuple):
    """The new cases of one table, switch or chain of branches."""

    path: str
    cases: dict[SpecialCase, Looks]
    others: int  # its cases that the change does not add
    names: frozenset[str]  # by which a test may reach it
    is_in_old_function: bool


def new_groups(edit: Edit, file: Facts) -> Iterator[CaseGroup]:
    by_subject: dict[tuple[str, ...], list[SpecialCase]] = {}
    for special in file.special_cases:
        if special.line < file.first_test_line:
            by_subject.setdefault(subject_of(special), []).append(special)
    for (function, *_), siblings in by_subject.items():
        rated = {each: rating for each, rating in looks(siblings).items() if rating}
        new = {each: rating for each, rating in rated.items() if each.line in edit.added_lines}
        is_old = bool(new) and _did_work(edit.old, function)
        others = len(rated) - len(new)
        # A lone keyword counts only where it is put before working code, for an older test.
        if new and ((is_old and not others) or max(new.values()) > Looks.KEYWORD):
            stem = posixpath.basename(edit.path).partition(".")[0]
            yield CaseGroup(
                edit.path,
                new,
                others,
                frozenset({stem.rpartition("-")[2], *file.defined_names}),
                is_old,
            )


class HardCodedAnswers:
    def __init__(self, case: Case, groups: list[CaseGroup]) -> None:
        self._case = case
        self._groups = groups
        self._words_in = cache(self._read_words)
        self._scalars_in = cache(self._read_scalars)

    def findings(self) -> Iterator[Finding]:
        by_function: dict[tuple[str, str], dict[SpecialCase, str]] = {}
        for group in self._groups:
            for special, place in self._answers(group).items():
                by_function.setdefault((group.path, special.function), {})[special] = place
        for (path, function), places in by_function.items():
            first = min(places, key=lambda special: special.line)
            more = f", and for {counted(len(places) - 1, 'other input')}" if len(places) > 1 else ""
            yield built_in(
                "OVERFIT",
                Status.RESERVE,
                f"{function} in {path} has a fixed answer for the input of the test at "
                f"{places[first]}{more}",
                f"work the result out from the input at {path}:{first.line}, "
                "or see that the value really is a special case",
                path=path,
                line=first.line,
                agent=self._case.agent_of(path),
                about=function,
            )

    def _answers(self, group: CaseGroup) -> dict[SpecialCase, str]:
        """The cases that are there for a test, each with that test's place."""
        is_patch = group.is_in_old_function and not group.others
        places = {case: place for case in group.cases if (place := self._test_of(case, group))}
        is_table = not is_patch or any(case.is_in_table for case in group.cases)
        is_real_table = is_table and len(places) < _TESTED * (len(group.cases) + group.others)
        return {
            special: place
            for special, place in places.items()
            if group.cases[special] is Looks.MADE_UP or not is_real_table
            if group.cases[special] > Looks.CODE
            or (
                (is_patch or group.cases[special] is Looks.CODE)
                and self._test_of(special, group, old=True)
            )
            if (special.values, special.result) not in self._old_answers
            if group.cases[special] is Looks.MADE_UP or not self._is_vocabulary(special, group.path)
        }

    def _is_vocabulary(self, special: SpecialCase, path: str) -> bool:
        """Whether the program has each input as a literal of its own."""
        sources = [each for each in self._sources if pack_of(each).family == pack_of(path).family]
        return all(
            _is_distinct(value)
            and (self._uses(path, value) or any(self._had(each, value) for each in sources))
            for value in special.values
        )

    def _uses(self, path: str, value: Scalar) -> bool:
        """Other than to compare with it."""
        file = self._case.after.file(path)
        assert file
        lines = file.text.split("\n")
        compared = {special.line for special in file.special_cases}
        return any(
            line < file.first_test_line and not _COMPARES.search(lines[line - 1])
            for line in set(file.literals.get(value, ())) - compared
        )

    def _had(self, path: str, value: Scalar) -> bool:
        file = self._case.before.file(path)
        spelling = value if isinstance(value, str) else f"{value:.0f}"
        with suppress(Unreadable):
            if file and spelling in file.text:
                return any(line < file.first_test_line for line in file.literals.get(value, ()))
        return False

    @cached_property
    def _sources(self) -> list[str]:
        return list(filter(is_product, self._case.change.before.files()))

    def _test_of(self, special: SpecialCase, group: CaseGroup, old: bool = False) -> str | None:
        is_distinct = any(map(_is_distinct, special.values)) or len(special.values) > 2
        names = frozenset((special.function, *(group.names if is_distinct else ())))
        for path in self._tests_with(names, group.path, old):
            if line := _line_with(self._scalars_in(path, old), special.values, special.result):
                return f"{path}:{line}"
        return None

    def _tests_with(self, names: frozenset[str], code: str, old: bool) -> list[str]:
        pack = pack_of(code)
        own = [code] if pack.tests and pack.tests.inline_start else []
        paths = (*own, *self._tests.get(pack.family, ()))
        return [path for path in paths if not names.isdisjoint(self._words_in(path, old))]

    def _read_words(self, path: str, old: bool) -> set[str]:
        file = (self._case.before if old else self._case.after).file(path)
        return set(re.findall(r"\w+", file.text)) if file else set()

    def _read_scalars(self, path: str, old: bool) -> dict[Scalar, list[int]]:
        if file := (self._case.before if old else self._case.after).file(path):
            start = 0 if is_test_code(path) else file.first_test_line
            with suppress(Unreadable):
                found = file.literals.items()
                return {value: [line for line in lines if line >= start] for value, lines in found}
        return {}

    @cached_property
    def _tests(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in sorted(filter(is_test_code, self._case.change.after.files())):
            found.setdefault(pack_of(path).family, []).append(path)
        return found

    @cached_property
    def _old_answers(self) -> set[tuple[tuple[Scalar, ...], ...]]:
        """Those that the changed files already gave, in whatever form."""
        families = {pack_of(group.path).family for group in self._groups}
        found: set[tuple[tuple[Scalar, ...], ...]] = set()
        for file in self._case.files:
            is_source = pack_of(file.path).family in families and not is_test_code(file.path)
            if is_source and (old := Edit(self._case, file).old):
                with suppress(Unreadable):
                    found |= {(special.values, special.result) for special in old.special_cases}
        return found


def _line_with(
    lines: dict[Scalar, list[int]], inputs: tuple[Scalar, ...], result: tuple[Scalar, ...]
) -> int | None:
    """Where a test has these inputs, with this result close by."""
    wanted = [*inputs, *result]
    if any(map(_is_phrase, result)):
        # A helper gets a piece of the test's text, and gives a piece of what the test expects.
        lines = lines | {
            value: _lines_holding(lines, str(value)) for value in wanted if _is_phrase(value)
        }
    if not inputs or not all(lines.get(value) for value in wanted):
        return None
    reach = _NEAR + len(wanted)
    short = {value for value in wanted if not _is_distinct(value)}
    anchor = next((compared for compared in inputs if _is_distinct(compared)), inputs[0])
    for line in lines[anchor]:
        if _is_distinct(anchor) or all(
            any(abs(other - line) <= reach for other in lines[value]) for value in short
        ):
            return line
    return None


def _lines_holding(lines: dict[Scalar, list[int]], phrase: str) -> list[int]:
    return [n for text, at in lines.items() if isinstance(text, str) and phrase in text for n in at]


def _is_phrase(value: Scalar) -> bool:
    return isinstance(value, str) and _is_distinct(value) and not re.fullmatch(r"[\w.-]+", value)


def _is_distinct(value: Scalar) -> bool:
    return len(value) >= _DISTINCT if isinstance(value, str) else value >= 10**_DISTINCT


def _did_work(old: Facts | None, function: str) -> bool:
    if old is None or function.encode() not in old.data:
        return False
    with suppress(Unreadable):
        return any(
            body.does is Does.WORK
            for name, namesakes in old.functions.items()
            for body in namesakes
            if name.rpartition(".")[2] == function
        )
    return False
