"""Tells what a change brings in from what was there already."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from crewgate.analysis import Facts, Unreadable, Use, language_of
from crewgate.analysis.files.moves import moved_files
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, edits_of

_LITERAL_OR_WORD = r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\b[^\W\d]\w*"""


class Sighting(NamedTuple):
    path: str
    use: Use
    is_new: bool  # it is on the change's side
    surroundings: str = ""  # the lines around it


def sightings(edit: Edit, find: Callable[[Facts], Sequence[Use]]) -> Iterator[Sighting]:
    """On both sides. One that cannot be read has none, as other rules answer for that."""
    for side, is_new in ((edit.old, False), (edit.new, True)):
        with suppress(Unreadable):
            yield from (Sighting(edit.path, use, is_new) for use in (find(side) if side else ()))


def brought_in(seen: Sequence[Sighting], is_code: bool = False) -> list[Sighting]:
    """Each old sighting excuses one new one: in place, then moved, then with its names changed."""
    return _unexplained(seen, is_code)[1]


def newly_added(case: Case, seen: Sequence[Sighting], anywhere: bool = False) -> list[Sighting]:
    """Less those whose line was only edited: in its own file, or `anywhere`."""
    removed, added = _unexplained(seen, is_code=False)
    if anywhere:
        return _unmatched(added, removed, lambda each: each.use.name)
    versions = ((edit.old, edit.new) for edit in edits_of(case, language_of))
    now_at = {old.path: new.path for old, new in moved_files(versions)} if added and removed else {}
    return _unmatched(
        added, removed, lambda each: (now_at.get(each.path, each.path), each.use.name)
    )


def _unexplained(seen: Sequence[Sighting], is_code: bool) -> tuple[list[Sighting], list[Sighting]]:
    """The old ones and the new ones that have no like on the other side."""
    likenesses: list[Callable[[Sighting], object]] = [
        lambda each: (each.path, each.use.name, each.use.code, each.surroundings),
        lambda each: (each.use.name, each.use.code, each.surroundings),
        lambda each: (each.path, each.use.name, each.use.code),
        lambda each: (each.use.name, each.use.code),
    ]
    if is_code:
        likenesses.append(lambda each: (each.path, each.use.name, _shape(each.use.code)))
    old, new = [each for each in seen if not each.is_new], [each for each in seen if each.is_new]
    for likeness in likenesses:
        if old and new:
            old, new = _unmatched(old, new, likeness), _unmatched(new, old, likeness)
    return old, new


def _unmatched(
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
    return re.sub(_LITERAL_OR_WORD, lambda match: match[1] or "_", code)
