"""A changed file with its content, read and parsed once for all the rules that look inside."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Protocol

from crewgate.analysis import Source, language_of
from crewgate.base.lazy import Cache, no_cache
from crewgate.pmo.case import Case
from crewgate.records.change import Entry, FileChange, Snapshot, follow_links
from crewgate.records.verdict import Finding


class Edit:
    """Holds two syntax trees: keep the facts drawn from it, never the edit."""

    def __init__(self, case: Case, file: FileChange) -> None:
        self._change, self._cache = case.change, case.cache
        self.file = file
        self.path = file.path
        self.agent = case.agent_of(file.path)

    @cached_property
    def old(self) -> Source | None:
        return _source(self._change.before, self.path, self.file.old, self._cache)

    @cached_property
    def new(self) -> Source | None:
        return _source(self._change.after, self.path, self.file.new, self._cache)

    @cached_property
    def added_lines(self) -> frozenset[int]:
        """The numbers of the new lines that the old file did not have, or had fewer times."""
        unused = Counter(self.old.data.splitlines() if self.old else ())
        added = set()
        for number, line in enumerate(self.new.data.splitlines() if self.new else (), 1):
            unused[line] -= 1
            if unused[line] < 0:
                added.add(number)
        return frozenset(added)


class Inspector(Protocol):
    """A rule that looks inside files. It is shown every edit, then asked for its findings."""

    def read(self, edit: Edit) -> None: ...

    def findings(self) -> Iterable[Finding]: ...


def source_versions(case: Case) -> Iterator[tuple[Source | None, Source | None]]:
    """Each changed file that can be analysed, before and after."""
    edits = (Edit(case, file) for file in case.files if language_of(file.path))
    return ((edit.old, edit.new) for edit in edits)


def folders_above(path: str) -> Iterator[str]:
    """The nearest first, and the root last."""
    while path:
        path = posixpath.dirname(path)
        yield path


def source_at(tree: Snapshot, path: str, cache: Cache = no_cache) -> Source | None:
    return _source(tree, path, tree.entry(path), cache)


def _source(tree: Snapshot, path: str, entry: Entry | None, cache: Cache) -> Source | None:
    if entry and entry.is_symlink:
        # What a link leads to runs under the link's name.
        target = follow_links(tree, path)
        entry = tree.entry(target) if target else None
    return Source(path, tree.read(entry), cache) if entry and entry.is_file else None
