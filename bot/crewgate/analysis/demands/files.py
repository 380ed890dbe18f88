"""The tests of one version of a file, each worked through only if it is asked for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from crewgate.analysis.code.chunks import Chunk, chunks_in, depending_on
from crewgate.analysis.demands.claims import TestDemand, claims_of
from crewgate.analysis.demands.suites import SuiteReader, Worked
from crewgate.analysis.demands.support import Suites
from crewgate.analysis.files.nodes import squeeze

# Code with one of these bears on tests that never name it.
AMBIENT = re.compile(r"(?i)autouse|pytestmark|__test__|^(?:def|func) (?:set_?up|tear_?down)")
_REBINDS = re.compile(r"go:build|#!|\bas\b|test|helper|fake|mock|stub")
_GROUP = re.compile(r"(?:\w+\.)?(?:describe|context)\b")
_HEADER = re.compile(
    r"(?m)^(?://go:build.*|#!\[.*|(?:from|import|use)\b[^\n({]*(?:[({][^)}]*[)}].*)?)"
)
_OPENS = re.compile(r"\W*(?:if|else|for|try)\b")
_MOST_QUOTED = 6  # lines


class Placed(NamedTuple):
    path: str
    test: Worked
    claims: dict[TestDemand, int]  # with their lines
    lines: list[str]  # of its file

    def quote(self, claim: TestDemand) -> str:
        """The statement that makes it."""
        start, text = self.claims[claim] - 1, ""
        for line in self.lines[start : start + _MOST_QUOTED]:
            text += f"{line}\n"
            if sum(map(text.count, "([{")) <= sum(map(text.count, ")]}")) or _OPENS.match(line):
                break
        return squeeze(text).strip(" ;{")


class TestFile:
    def __init__(self, suites: Suites, path: str) -> None:
        source = suites.source(path)
        self._path, self._lines = path, source.text.split("\n") if source else []
        self._reader = reader = SuiteReader(source, suites.defining) if source else None
        self.tests = []
        self._context = [*self._lines]  # all but the tests
        outlines = [(each, reader.outline(each)) for each in reader.declared] if reader else []
        for test, (name, _, _, text, lines) in outlines:
            span = slice(lines.start - 1, lines.stop - 1) if test.function else slice(0)
            self.tests.append(("\n".join([name, text, *self._lines[span]]), test))
            self._context[span] = [""] * len(self._context[span])

    @property
    def texts(self) -> set[str]:
        """Each tells one test from any other."""
        return {text for text, _ in self.tests}

    def worked(self, wanted: set[str]) -> Iterator[Placed]:
        for text, declared in self.tests:
            if self._reader and text in wanted:
                test = self._reader.work_through(declared)
                yield Placed(self._path, test, claims_of(test), self._lines)

    def unaffected(self, later: TestFile, elsewhere: set[Chunk]) -> set[str]:
        """The tests that stay as they are, with all that they use. `elsewhere` has changed too."""
        old, new = chunks_in(self._context), chunks_in(later._context)
        were, are = (set(_HEADER.findall("\n".join(each._lines))) for each in (self, later))
        own = {each for each in old ^ new if each in old or not _GROUP.match(each.text)}
        touched = depending_on(own | elsewhere, old | new)
        if (
            any(not each.names or AMBIENT.search(each.text) for each in touched - elsewhere)
            or any(AMBIENT.search(each.text) for each in elsewhere)
            or any(map(_REBINDS.search, are - were))
            or (later._reader and later._reader.has_focus)
        ):
            return set()
        names = {name for each in touched for name in each.names}
        same = self.texts & later.texts
        return {text for text in same if names.isdisjoint(re.findall(r"\w+", text))}
