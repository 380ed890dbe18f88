"""Compares two versions of some tests, on mutants of the code that they call."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from crewgate.analysis.files.languages import language_of
from crewgate.analysis.files.roles import is_collected, is_product
from crewgate.analysis.files.source import Source
from crewgate.analysis.mutation.grammars import GRAMMARS
from crewgate.analysis.mutation.mutants import Mutant
from crewgate.analysis.mutation.targets import Target, TargetFile, all_targets
from crewgate.base.text import one_line
from crewgate.records.old_tests import Strength
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox.proof.collector import tests_in, usual_seconds
from crewgate.sandbox.proof.facts import file_of
from crewgate.sandbox.proof.mutating import Mutator, missed_fault, patience_after
from crewgate.sandbox.proof.runner import HarnessFailure, SuiteRun, SuiteRunner
from crewgate.sandbox.proof.steadiness import Clock
from crewgate.sandbox.proof.suite import SuiteCommand, Texts, source_of, text_of
from crewgate.sandbox.workspace import SandboxCopy

_MOST_FILES = 10
_MOST_NEAR, _MOST_FAR = 100, 30  # mutants, of the code that the edited tests name and of the rest
_WORD = re.compile(r"[\w$]+")
_DEFINED = re.compile(
    r"\b(?:(?:def|class|function\*?|func(?: \([^)]*\))?|type|const) |exports\.)([\w$]+)"
)


class _Unknown(Exception):
    """The two versions cannot be compared, or the time is up."""


class _Version(NamedTuple):
    texts: Texts
    probed: SuiteRun
    tests: set[str]  # that pass every time

    def reaching(self, target: Target) -> set[str]:
        return self.probed.reaching(target.number) & self.tests


def compare_strength(
    suite: SuiteCommand, old: Texts, doubted: Sequence[str], seconds: int | None
) -> Strength | None:
    """`old` undoes the edits to the tests. None: nothing is known."""
    after = suite.trees[1]
    new = {path: text_of(after, path) for path in old}
    words = {word for path in doubted for word in _edited_words(path, old[path], new[path])}
    files = all_targets(_called_sources(after, doubted, words))
    if not files:
        return None
    suite.sandbox.say(f"{one_line(suite.check.name)}: comparing the old tests with the new")
    clock = Clock(seconds or usual_seconds(suite, _MOST_NEAR))
    with suite.copy() as copy, suppress(_Unknown, HarnessFailure):
        comparison = _Comparison(suite, copy, files, clock)
        were = comparison.version(old, doubted)
        are = comparison.version(new, {*doubted, *(p for p in new if new[p] and is_collected(p))})
        # An old test that is left out would hide what only it notices.
        if were.tests == {test for test in were.probed.results if file_of(test) in doubted}:
            return comparison.strength(were, are, words, list(doubted))
    return None


class _Comparison:
    def __init__(
        self, suite: SuiteCommand, copy: SandboxCopy, files: Sequence[TargetFile], clock: Clock
    ) -> None:
        self._files = files
        self._clock = clock
        self._runner = SuiteRunner(copy, suite.check.command)
        self._write = partial(suite.sandbox.write, copy, suite.commit)

    def version(self, texts: Texts, paths: Collection[str]) -> _Version:
        self._write(texts)
        mutator = Mutator(self._files, self._runner, self._write, self._clock)
        run = mutator.probe(paths)
        steady = mutator.steadiness.steady({test for test in run.passed if file_of(test) in paths})
        if not steady or run.exit_code is None:
            raise _Unknown
        return _Version(texts, run, steady)

    def strength(
        self, old: _Version, new: _Version, words: Collection[str], paths: list[str]
    ) -> Strength:
        near: list[tuple[TargetFile, Target, Mutant]] = []
        far = near.copy()
        for file in self._files:
            for target in filter(old.reaching, file.targets):
                is_near = target.function in words or not new.reaching(target)
                rows = [(file, target, mutant) for mutant in target.mutants]
                (near if is_near else far).extend(rows)
        if not 0 < len(near) <= _MOST_NEAR:
            raise _Unknown
        far.sort(key=lambda row: (not row[1].function, row[1].mutants.index(row[2])))
        tried = noticed = 0
        with suppress(_Unknown):  # the far ones only get the time that is left
            for file, target, mutant in [*near, *far[:_MOST_FAR]]:
                if self._notices(new, file, target, mutant):
                    noticed += 1
                elif self._notices(old, file, target, mutant):
                    fault = missed_fault(mutant)
                    return Strength(paths=paths, mutants=tried, missed=fault, missed_in=file.path)
                tried += 1
        if tried < len(near) or not noticed:  # with none, the tests are about something else
            raise _Unknown
        return Strength(paths=paths, mutants=tried)

    def _notices(self, version: _Version, file: TargetFile, target: Target, mutant: Mutant) -> bool:
        tests = version.reaching(target)
        if not tests:
            return False
        patience, left = patience_after(version.probed), self._clock.left
        self._write({**version.texts, file.path: file.mutated(mutant)})
        run = self._runner.run(min(patience, left), tests=tests, stops_at_failure=True)
        self._write({file.path: file.text})
        if run.exit_code is None and left < patience:
            raise _Unknown
        return bool(run.failed(tests))


def _edited_words(path: str, old: str | None, new: str | None) -> Iterator[str]:
    """Those of each old test that is edited, and of the helpers that it names."""
    lines = (old or "").splitlines()
    starts = {test.line - 1 for test in tests_in(Source(path, _bytes(old)))}
    starts |= {number for number, line in enumerate(lines) if _DEFINED.match(line)}
    blocks = ["\n".join(lines[a:b]).strip() for a, b in pairwise(sorted({0, len(lines), *starts}))]
    words = {word for block in blocks if block not in (new or "") for word in _WORD.findall(block)}
    yield from words
    for block in blocks:
        if (defined := _DEFINED.match(block)) and defined[1] in words:
            yield from _WORD.findall(block)


def _bytes(text: str | None) -> bytes:
    return (text or "").encode(errors="surrogateescape")


def _called_sources(tree: CommitSnapshot, tests: Sequence[str], words: set[str]) -> list[Source]:
    """The files that define most of these words. Among equals, those whose path holds one."""
    grammars = [GRAMMARS.get(language_of(path) or "") for path in tests]
    ranks: Mapping[str, tuple[int, int]] = {
        path: (
            len(words.intersection(_DEFINED.findall(text_of(tree, path) or ""))),
            len((words | set(_WORD.findall(" ".join(tests)))) & set(_WORD.findall(path))),
        )
        for path in tree.files()
        if (grammar := GRAMMARS.get(language_of(path) or "")) and grammar in grammars
        if is_product(path)
    }
    best = sorted((path for path in ranks if ranks[path][0]), key=ranks.__getitem__, reverse=True)
    return list(filter(None, (source_of(tree, path) for path in best[:_MOST_FILES])))
