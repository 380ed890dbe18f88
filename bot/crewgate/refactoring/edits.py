"""Replacements in the text of files. All else stays as it is, line ends included."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from crewgate.analysis import Unreadable

Texts = Mapping[str, str]  # every text file of the tree, by path; may read lazily
Changes = dict[str, str | None]  # the new text, by path; None removes the file


class CannotRefactor(Exception):
    """The message tells a model what is wrong."""


@contextmanager
def refusing_unreadable_code() -> Iterator[None]:
    try:
        yield
    except (Unreadable, RecursionError):
        raise CannotRefactor("Some of the code is nested too deeply to follow.") from None


class Splice(NamedTuple):
    path: str
    start: int
    end: int
    text: str


def applied(texts: Texts, edits: Iterable[Splice]) -> dict[str, str]:
    """The files that the edits change."""
    by_path = defaultdict(list)
    for edit in sorted(set(edits), reverse=True):
        by_path[edit.path].append(edit)
    changed = {}
    for path in sorted(by_path):
        text = texts[path]
        for edit in by_path[path]:
            text = text[: edit.start] + edit.text + text[edit.end :]
        if text != texts[path]:
            changed[path] = text
    return changed
