"""Follows each test through a change: kept, moved, renamed, replaced or gone."""

import posixpath
from collections.abc import Callable, Sequence
from typing import NamedTuple

from crewgate.analysis.files.model import ALWAYS, Test
from crewgate.pmo.shortlist import Shortlist

_ALIKE = 0.7  # of their words, for two tests in different files to be one


class Placed(NamedTuple):
    path: str
    test: Test


class Pairing(NamedTuple):
    pairs: list[tuple[Placed, Placed]]
    gone: list[Placed]
    fresh: list[Placed]


def _codes(placed: Placed) -> tuple[str, ...]:
    return tuple(sorted(assertion.code for assertion in placed.test.assertions))


# From the surest to the loosest. None never matches.
_IDENTITIES: tuple[Callable[[Placed], object], ...] = (
    lambda placed: (placed.path, placed.test.name, _codes(placed)),
    lambda placed: (placed.test.title, _codes(placed), placed.test.words),
    lambda placed: (_codes(placed), placed.test.words) if placed.test.words else None,
    lambda placed: (placed.path, placed.test.name),
    lambda placed: (placed.test.title, _codes(placed)),
    lambda placed: (placed.path, placed.test.title),
    lambda placed: placed.test.name,
    lambda placed: _codes(placed) or None,
    lambda placed: placed.test.title,
)


def pair(old: Sequence[Placed], new: Sequence[Placed]) -> Pairing:
    pairs, gone, fresh = [], list(old), list(new)
    for identity in _IDENTITIES:
        waiting: dict[object, list[int]] = {}
        for index, placed in reversed(list(enumerate(fresh if gone else ()))):
            waiting.setdefault(identity(placed), []).append(index)
        waiting.pop(None, None)
        taken, left = set(), []
        for placed in gone:
            if indexes := waiting.get(identity(placed)):
                taken.add(index := indexes.pop())
                pairs.append((placed, fresh[index]))
            else:
                left.append(placed)
        gone, fresh = left, [placed for index, placed in enumerate(fresh) if index not in taken]
    return Pairing(pairs, gone, fresh)


def likeness(one: Test, other: Test) -> float:
    return len(one.words & other.words) / max(len(one.words | other.words), 1)


class Replacements:
    """The new tests that `may_replace` a gone one, without comparing every two."""

    def __init__(self, tests: Sequence[Placed], moves: set[tuple[str, str]]) -> None:
        self._tests, self._moves = tests, moves
        self._destinations: dict[str, list[str]] = {}
        for old, new in moves:
            self._destinations.setdefault(old, []).append(new)
        self._shortlist = Shortlist([{*placed.test.words, *_files_of(placed)} for placed in tests])

    def candidates(self, gone: Placed) -> list[int]:
        names = [posixpath.basename(gone.path), *self._destinations.get(gone.path, ())]
        files = [(name, asserts) for name in names for asserts in (True, False)]
        near = self._shortlist.like(gone.test.words, files)
        return [index for index in near if may_replace(gone, self._tests[index], self._moves)]

    def use_up(self, index: int) -> None:
        self._shortlist.drop(index)


def _files_of(placed: Placed) -> set[tuple[str, bool]]:
    # Tests that assert nothing are listed apart, or they could fill a file's shortlist.
    asserts = ALWAYS not in placed.test.skips and any(
        assertion.weight for assertion in placed.test.assertions
    )
    return {(placed.path, asserts), (posixpath.basename(placed.path), asserts)}


def may_replace(gone: Placed, fresh: Placed, moves: set[tuple[str, str]]) -> bool:
    """In its file, in the file that its neighbours went to, or anywhere if much alike."""
    is_namesake = posixpath.basename(gone.path) == posixpath.basename(fresh.path)
    return (
        is_namesake or (gone.path, fresh.path) in moves or likeness(gone.test, fresh.test) >= _ALIKE
    )
