"""What Python and JavaScript share: a file offers names, and other files import them."""

import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from crewgate.analysis.facts import Unreadable, Use
from crewgate.analysis.references import Removal, Trees
from crewgate.analysis.source import Source
from crewgate.records.change import Snapshot

_FEW_NAMES = 20  # to search for one by one


class Taken(NamedTuple):
    module: str
    name: str | None  # none: the module itself
    line: int


class ModuleReferences(ABC):
    def __init__(self, trees: Trees, removals: Sequence[Removal]) -> None:
        self.trees = trees
        self.removals = {it.path: it for it in removals}
        self._offers: dict[tuple[bool, str], frozenset[str] | None] = {}
        self._by_module: dict[str, list[Removal]] = {}
        for removal in removals:
            if removal.shared or removal.is_deleted:
                self._by_module.setdefault(_module_name(removal.path), []).append(removal)
        self.shared = frozenset(name for it in removals for name in it.shared)

    @abstractmethod
    def apparent_modules(self, text: str) -> set[str]:
        """Without parsing: the last parts of the names that the file may import."""

    @abstractmethod
    def offered(self, source: Source) -> frozenset[str] | None:
        """The names that can be imported from the file. None: they cannot be told."""

    @abstractmethod
    def taken(self, source: Source) -> Iterator[Taken]: ...

    @abstractmethod
    def resolve(self, tree: Snapshot, importer: str, module: str) -> str | None: ...

    @abstractmethod
    def unbound(self, old: Source, new: Source, names: frozenset[str]) -> Iterator[Use]:
        """The file's own uses of the names that it no longer defines."""

    def is_provided_otherwise(self, importer: str, module: str, name: str | None) -> bool:
        return False

    def may_use(self, source: Source) -> bool:
        own = self.removals.get(source.path)
        return bool(own and mentions(source, own.names)) or self._may_import(source)

    def _may_import(self, source: Source) -> bool:
        modules = self.apparent_modules(source.data.decode(errors="replace"))
        if "." in modules:  # dots alone name a folder above the file
            modules.update(["", *source.path.split("/")[:-1]])
        return any(
            it.is_deleted or "default" in it.shared or mentions(source, it.shared)
            for module in modules
            for it in self._by_module.get(module, ())
        )

    def broken_in(self, source: Source) -> Iterator[tuple[Removal, Use]]:
        before, after, read = self.trees
        own = self.removals.get(source.path)
        if own and mentions(source, own.names) and (old := read(before, source.path)):
            yield from ((own, use) for use in self.unbound(old, source, own.names))
        for module, name, line in self.taken(source) if self._may_import(source) else ():
            removal = self.removals.get(self.resolve(before, source.path, module) or "")
            if not removal or not (removal.is_deleted or name in removal.shared):
                continue
            now = self.resolve(after, source.path, module)
            if now is None:
                name = None
            elif not self._is_lost(name, removal.path, now):
                continue
            if not self.is_provided_otherwise(source.path, module, name):
                yield removal, Use(name or removal.path, line, "")

    def _is_lost(self, name: str | None, was_in: str, now_in: str) -> bool:
        were = self._offered(self.trees.before, was_in)
        are = self._offered(self.trees.after, now_in)
        return are is not None and name is not None and name not in are and name in (were or [name])

    def _offered(self, tree: Snapshot, path: str) -> frozenset[str] | None:
        key = (tree is self.trees.after, path)
        if key not in self._offers:
            self._offers[key] = None
            with suppress(Unreadable):
                source = self.trees.read(tree, path)
                self._offers[key] = self.offered(source) if source and source.language else None
        return self._offers[key]


def mentions(source: Source, names: frozenset[str]) -> bool:
    if len(names) <= _FEW_NAMES and not any(name.encode() in source.data for name in names):
        return False
    return not names.isdisjoint(source.derive(_words))


def _words(source: Source) -> set[str]:
    return set(re.findall(r"[\w$]+", source.data.decode(errors="replace")))


def _module_name(path: str) -> str:
    stem = posixpath.basename(path).partition(".")[0]
    return posixpath.basename(posixpath.dirname(path)) if stem in ("index", "__init__") else stem
