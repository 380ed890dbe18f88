"""The files that a change moves."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Protocol


class File(Protocol):
    path: str
    data: bytes
    language: str | None


Versions = tuple[File | None, File | None]  # of one path, before and after


def moved_files(files: Iterable[Versions]) -> Iterator[tuple[File, File]]:
    """Each deleted source file with the added one that has most of its lines."""
    deleted, added = [], {}
    for old, new in files:
        if old and not new and old.language:
            deleted.append(old)
        elif new and not old and new.language:
            added.update(dict.fromkeys(lines_of(new), new))
    for old in deleted:
        lines = lines_of(old)
        for new, count in Counter(added[line] for line in lines if line in added).most_common(1):
            if count * 2 >= len(lines):
                yield old, new


def lines_of(source: File) -> set[bytes]:
    return set(filter(None, map(bytes.strip, source.data.splitlines())))
