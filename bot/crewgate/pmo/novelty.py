"""Tells what a change brings in from what was there already."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from crewgate.analysis import Source, Use
from crewgate.base.lazy import lazy_regex

_LITERAL_OR_WORD = lazy_regex(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\b[^\W\d]\w*""")


class Sighting(NamedTuple):
    path: str
    use: Use
    surroundings: int  # a hash of the lines around it


def sightings(source: Source, uses: Sequence[Use]) -> list[Sighting]:
    lines = source.text.split("\n") if uses else []
    return [
        Sighting(source.path, use, hash(tuple(lines[max(use.line - 2, 0) : use.line + 1])))
        for use in uses
    ]


def brought_in(old: Sequence[Sighting], new: Sequence[Sighting], is_code: bool) -> list[Sighting]:
    """Each old sighting excuses one new one: in place, then moved, then with its names changed."""
    likenesses: list[Callable[[Sighting], object]] = [
        lambda seen: (seen.path, seen.use.name, seen.use.code, seen.surroundings),
        lambda seen: (seen.use.name, seen.use.code, seen.surroundings),
        lambda seen: (seen.path, seen.use.name, seen.use.code),
        lambda seen: (seen.use.name, seen.use.code),
    ]
    if is_code:
        likenesses.append(lambda seen: (seen.path, seen.use.name, _shape(seen.use.code)))
    for likeness in likenesses:
        if old and new:
            old, new = unmatched(old, new, likeness), unmatched(new, old, likeness)
    return list(new)


def unmatched(
    these: Sequence[Sighting], those: Sequence[Sighting], likeness: Callable[[Sighting], object]
) -> list[Sighting]:
    spare = Counter(map(likeness, those))
    left = []
    for seen in these:
        key = likeness(seen)
        spare[key] -= 1
        if spare[key] < 0:
            left.append(seen)
    return left


def _shape(code: str) -> str:
    return _LITERAL_OR_WORD.sub(lambda match: match[1] or "_", code)
