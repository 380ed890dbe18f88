"""Matches the special cases that a change adds with the inputs and expected values of tests."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from crewgate.analysis import Source, Unreadable, language_of
from crewgate.analysis.answers.cases import SpecialCase, special_cases
from crewgate.analysis.answers.literals import Scalar, lines_by_scalar
from crewgate.analysis.answers.samples import Looks, looks, subject_of
from crewgate.analysis.bodies import Does, bodies
from crewgate.analysis.roles import is_test_code
from crewgate.base.text import counted
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, source_at
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_NEAR = 6  # lines between a test's input and its expected value, if either is short
_DISTINCT = 4  # characters, for a string to be the same one wherever it is in the test's file
_TESTED = 0.7  # of its cases. A table with more that no test names is a real one
_DEFINED = re.compile(rb"\b(?:def|class|function|func|fn|const) +(\w{3,})")
_RUST_TESTS = b"#[cfg(test)]"


class _Group(NamedTuple):
    """The new cases of one table, switch or chain of branches."""

    path: str
    cases: dict[SpecialCase, Looks]
    others: int  # its cases that the change does not add
    names: frozenset[bytes]  # by which a test may reach it
    is_in_old_function: bool


class HardCodedAnswers:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._groups: list[_Group] = []
        self._tests_with = cache(self._find_tests_with)
        self._scalars_in = cache(self._read_scalars)

    def read(self, edit: Edit) -> None:
        source = edit.new
        if source is None:
            return
        groups: dict[tuple[str, ...], list[SpecialCase]] = {}
        end = _first_test_line(source)
        for it in special_cases(source):
            if it.line < end:
                groups.setdefault(subject_of(it), []).append(it)
        for (function, *_), siblings in groups.items():
            rated = {it: rating for it, rating in looks(siblings).items() if rating}
            new = {it: rating for it, rating in rated.items() if it.line in edit.added_lines}
            if new:
                stem = posixpath.basename(edit.path).partition(".")[0]
                names = frozenset((stem.encode(), *_DEFINED.findall(source.data)))
                is_old = _did_work(edit.old, function)
                self._groups.append(_Group(edit.path, new, len(rated) - len(new), names, is_old))

    def findings(self) -> Iterator[Finding]:
        by_function: dict[tuple[str, str], dict[SpecialCase, str]] = {}
        for group in self._groups:
            for it, place in self._answers(group).items():
                by_function.setdefault((group.path, it.function), {})[it] = place
        for (path, function), places in by_function.items():
            first = min(places, key=lambda it: it.line)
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

    def _answers(self, group: _Group) -> dict[SpecialCase, str]:
        """The cases that are there for a test, each with that test's place."""
        # A lone keyword counts only where it is put before working code, for an older test.
        is_patch = group.is_in_old_function and not group.others
        if not is_patch and max(group.cases.values()) is Looks.KEYWORD:
            return {}
        places = {it: place for it in group.cases if (place := self._test_of(it, group))}
        is_table = not is_patch or any(it.is_in_table for it in group.cases)
        is_real_table = is_table and len(places) < _TESTED * (len(group.cases) + group.others)
        return {
            it: place
            for it, place in places.items()
            if group.cases[it] is Looks.MADE_UP or not is_real_table
            if group.cases[it] > Looks.KEYWORD or (is_patch and self._test_of(it, group, old=True))
            if (it.values, it.result) not in self._old_answers
        }

    def _test_of(self, special: SpecialCase, group: _Group, old: bool = False) -> str | None:
        is_distinct = any(map(_is_distinct, special.values)) or len(special.values) > 2
        names = frozenset((special.function.encode(), *(group.names if is_distinct else ())))
        for path in self._tests_with(names, group.path, old):
            if line := _line_with(self._scalars_in(path, old), special.values, special.result):
                return f"{path}:{line}"
        return None

    def _find_tests_with(self, names: frozenset[bytes], code: str, old: bool) -> list[str]:
        named = re.compile(rb"\b(?:%s)\b" % b"|".join(map(re.escape, names)))
        paths = [*([code] if code.endswith(".rs") else ()), *self._tests.get(_family(code), ())]
        sources = filter(None, (self._source(path, old) for path in paths))
        return [it.path for it in sources if named.search(it.data)]

    def _read_scalars(self, path: str, old: bool) -> dict[Scalar, list[int]]:
        if source := self._source(path, old):
            start = 0 if is_test_code(path) else _first_test_line(source)
            with suppress(Unreadable):
                found = lines_by_scalar(source).items()
                return {value: [it for it in lines if it >= start] for value, lines in found}
        return {}

    def _source(self, path: str, old: bool) -> Source | None:
        return source_at(self._case.change.before if old else self._case.change.after, path)

    @cached_property
    def _tests(self) -> dict[str | None, list[str]]:
        found: dict[str | None, list[str]] = {}
        for path in sorted(filter(is_test_code, self._case.change.after.files())):
            found.setdefault(_family(path), []).append(path)
        return found

    @cached_property
    def _old_answers(self) -> set[tuple[tuple[Scalar, ...], ...]]:
        """Those that the changed files already gave, in whatever form."""
        families = {_family(it.path) for it in self._groups} - {None}
        found: set[tuple[tuple[Scalar, ...], ...]] = set()
        for file in self._case.files:
            is_source = _family(file.path) in families and not is_test_code(file.path)
            if is_source and (old := Edit(self._case, file).old):
                with suppress(Unreadable):
                    found |= {(it.values, it.result) for it in special_cases(old)}
        return found


def _line_with(
    lines: dict[Scalar, list[int]], inputs: tuple[Scalar, ...], result: tuple[Scalar, ...]
) -> int | None:
    """Where a test has these inputs, with this result close by."""
    wanted = [*inputs, *result]
    if any(map(_is_phrase, result)):
        # A helper gets a piece of the test's text, and gives a piece of what the test expects.
        lines = lines | {it: _lines_holding(lines, str(it)) for it in wanted if _is_phrase(it)}
    if not inputs or not all(lines.get(it) for it in wanted):
        return None
    reach = _NEAR + len(wanted)
    short = {it for it in wanted if not _is_distinct(it)}
    anchor = next((it for it in inputs if _is_distinct(it)), inputs[0])
    for line in lines[anchor]:
        if _is_distinct(anchor) or all(
            any(abs(other - line) <= reach for other in lines[it]) for it in short
        ):
            return line
    return None


def _lines_holding(lines: dict[Scalar, list[int]], phrase: str) -> list[int]:
    return [n for text, at in lines.items() if isinstance(text, str) and phrase in text for n in at]


def _is_phrase(value: Scalar) -> bool:
    return isinstance(value, str) and _is_distinct(value) and not re.fullmatch(r"[\w.-]+", value)


def _is_distinct(value: Scalar) -> bool:
    return len(value) >= _DISTINCT if isinstance(value, str) else value >= 10**_DISTINCT


def _family(path: str) -> str | None:
    language = language_of(path)
    return "javascript" if language == "typescript" else language


def _first_test_line(source: Source) -> float:
    """Rust keeps a file's tests at its end."""
    start = source.data.rfind(_RUST_TESTS) if source.language == "rust" else -1
    return float("inf") if start < 0 else source.data.count(b"\n", 0, start) + 1


def _did_work(old: Source | None, function: str) -> bool:
    if old is None or function.encode() not in old.data:
        return False
    with suppress(Unreadable):
        return any(
            body.does is Does.WORK
            for name, namesakes in old.derive(bodies).items()
            for body in namesakes
            if name.rpartition(".")[2] == function
        )
    return False
