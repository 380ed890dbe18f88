"""Reads from Git what a proof works on: the changed source and the new tests."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from crewgate.analysis import Facts
from crewgate.analysis.files.model import Test, Unreadable
from crewgate.analysis.files.roles import is_product, is_test_code
from crewgate.analysis.files.source import Source
from crewgate.analysis.mutation.targets import TargetFile, targets_in
from crewgate.records.change import Snapshot
from crewgate.records.proof import NewTest


@dataclass(frozen=True)
class Material:
    files: list[TargetFile]  # those whose code changes
    test_files: list[str]
    new_tests: list[NewTest]


def read_material(
    before: Snapshot, after: Snapshot, changed: Iterable[str], measured: Iterable[str]
) -> Material:
    sides = {path: (_source(before, path), _source(after, path)) for path in changed}
    pairs = [(old, new) for old, new in (sides[it] for it in measured if it in sides) if new]
    gone = [old for path, (old, new) in sides.items() if old and not new and is_product(path)]
    tests = {path: pair for path, pair in sides.items() if is_test_code(path)}
    return Material(
        files=[file for file in targets_in(pairs, gone) if file.changes_code],
        test_files=[path for path, (_, new) in tests.items() if new],
        new_tests=list(_new_tests(tests.values())),
    )


def _new_tests(pairs: Iterable[tuple[Source | None, Source | None]]) -> Iterator[NewTest]:
    suites = [
        (_tests(old), new.path, _tests(new)) if new else (_tests(old), "", []) for old, new in pairs
    ]
    # A test that only moved, or got another name, is not new.
    known = {(test.words, test.cases) for old, _, _ in suites for test in old if test.assertions}
    for old, path, new in suites:
        earlier = {test.name: test for test in old}
        for test in new:
            was = earlier.get(test.name)
            is_new = _checks(test) > _checks(was) if was else (test.words, test.cases) not in known
            if is_new:
                yield NewTest(path=path, line=test.line, name=test.name)


def _checks(test: Test) -> int:
    return test.runs * sum(assertion.weight for assertion in test.assertions)


def _tests(source: Source | None) -> list[Test]:
    with suppress(Unreadable):
        if source:
            return Facts(source.path, source.data).suite.tests
    return []


def _source(tree: Snapshot, path: str) -> Source | None:
    entry = tree.entry(path)
    return Source(path, tree.read(entry)) if entry and entry.is_file else None
