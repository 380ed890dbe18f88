"""The tests of one version of a file, each worked through only if it is asked for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from crewgate.analysis.code.chunks import chunks_in
from crewgate.analysis.demands.claims import TestDemand, claims_of
from crewgate.analysis.demands.suites import SuiteReader, Worked
from crewgate.analysis.demands.support import Suites
from crewgate.analysis.files.nodes import squeeze

# New code with one of these may bear on tests that never name it.
_AMBIENT = re.compile(
    r"(?i)autouse|pytestmark|__test__|only|focus|^f\w+\(|^(?:def|func) (?:set_?up|init)"
)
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
            self.tests.append((f"{name}\n{text}\n{self._lines[span]}", test))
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

    def unaffected(self, later: TestFile) -> set[str]:
        """The tests that stay as they are, if all that is around them does too."""
        old, new = chunks_in(self._context), chunks_in(later._context)
        texts = "\n".join(self._lines), "\n".join(later._lines)
        known = set(re.findall(r"\w+", texts[0]))
        for chunk in new - old:
            is_apart = chunk.names.isdisjoint(known) if chunk.names else _GROUP.match(chunk.text)
            if not is_apart or _AMBIENT.search(chunk.text):
                return set()
        were, are = (set(_HEADER.findall(text)) for text in texts)
        is_rebound = any(
            re.search(r"go:build|#!|\bas\b|test|helper|fake|mock", e) for e in are - were
        )
        if old - new or is_rebound:
            return set()
        has_focus = later._reader and later._reader.has_focus
        return set() if has_focus else self.texts & later.texts
