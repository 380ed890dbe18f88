"""Which code still uses a definition that a change removes."""

import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.code.modules import Modules
from crewgate.analysis.code.searches import apparent_definitions
from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.model import Import, Removal, Unreadable, Use
from crewgate.analysis.files.nodes import (
    field_text,
    is_field,
    line_of,
    parent_of,
)
from crewgate.analysis.files.roles import artifact_of, is_sample_data, module_name
from crewgate.analysis.files.source import Source, source_at

_FEW_NAMES = 20  # to search for one by one


class Taken(NamedTuple):
    module: str
    name: str | None  # none: the module itself
    line: int


class References(ABC):
    def __init__(self, before: Modules, after: Modules, removals: Sequence[Removal]) -> None:
        assert after.pack.references
        self.before, self.after, self.rules = before, after, after.pack.references
        self.removals = {removal.path: removal for removal in removals}

    @abstractmethod
    def may_use(self, source: Source) -> bool:
        """A test of the text alone."""

    @abstractmethod
    def broken_in(self, source: Source) -> Iterator[tuple[Removal, Use]]: ...

    def broken(self) -> Iterator[tuple[Removal, str, Use]]:
        """The rest of the tree is read only if it could use what is lost."""
        is_shared = any(each.shared or each.is_deleted for each in self.removals.values())
        for path in self.after.tree.files() if is_shared else self.removals:
            is_own = not (is_sample_data(path) or artifact_of(path))
            if pack_of(path).family != self.after.pack.family or not is_own:
                continue
            source = source_at(self.after.tree, path)
            if source and self.may_use(source):
                with suppress(Unreadable):  # DAMAGE answers for that
                    yield from ((each, path, use) for each, use in self.broken_in(source.script))


class ModuleReferences(References):
    """For a language in which a file offers names, and other files import them."""

    def __init__(self, before: Modules, after: Modules, removals: Sequence[Removal]) -> None:
        super().__init__(before, after, removals)
        self._offers: dict[tuple[bool, str], frozenset[str] | None] = {}
        self._by_module: dict[str, list[Removal]] = {}
        for removal in removals:
            if removal.shared or removal.is_deleted:
                self._by_module.setdefault(module_name(removal.path), []).append(removal)
        self.shared = frozenset(name for removal in removals for name in removal.shared)

    @abstractmethod
    def apparent_modules(self, text: str) -> set[str]:
        """Without parsing: the last parts of the names that the file may import."""

    @abstractmethod
    def offered(self, source: Source) -> frozenset[str] | None:
        """The names that can be imported from the file. None: they cannot be told."""

    @abstractmethod
    def taken(self, source: Source) -> Iterator[Taken]: ...

    def resolve(self, modules: Modules, importer: str, module: str) -> str | None:
        return next(iter(modules.files(importer, Import(module, 0))), None)

    @abstractmethod
    def unbound(self, old: Source, new: Source, names: frozenset[str]) -> Iterator[Use]:
        """The file's own uses of the names that it no longer defines."""

    def is_provided_otherwise(self, importer: str, module: str, name: str | None) -> bool:
        return False

    def may_use(self, source: Source) -> bool:
        own = self.removals.get(source.path)
        return bool(own and mentions(source, own.names)) or self._may_import(source)

    def _may_import(self, source: Source) -> bool:
        modules = self.apparent_modules(source.plain)
        if "." in modules:  # dots alone name a folder above the file
            modules.update(["", *source.path.split("/")[:-1]])
        return any(
            removal.is_deleted or "default" in removal.shared or mentions(source, removal.shared)
            for module in modules
            for removal in self._by_module.get(module, ())
        )

    def broken_in(self, source: Source) -> Iterator[tuple[Removal, Use]]:
        before, after = self.before, self.after
        own = self.removals.get(source.path)
        if own and mentions(source, own.names) and (old := source_at(before.tree, source.path)):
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
        were = self._offered(self.before, was_in)
        are = self._offered(self.after, now_in)
        return are is not None and name is not None and name not in are and name in (were or [name])

    def _offered(self, modules: Modules, path: str) -> frozenset[str] | None:
        key = (modules is self.after, path)
        if key not in self._offers:
            self._offers[key] = None
            with suppress(Unreadable):
                source = source_at(modules.tree, path)
                self._offers[key] = self.offered(source) if source and source.language else None
        return self._offers[key]


def mentions(source: Source, names: frozenset[str]) -> bool:
    if len(names) <= _FEW_NAMES and not any(name.encode() in source.data for name in names):
        return False
    return not names.isdisjoint(source.derive(_words))


def _words(source: Source) -> set[str]:
    return set(re.findall(r"[\w$]+", source.plain))


class MemberReferences(References):
    """Calls in the file itself, and names qualified by the file's name. They need no types."""

    def may_use(self, source: Source) -> bool:
        return any(
            (each.path == source.path or module_name(each.path).encode() in source.data)
            and mentions(source, each.names)
            for each in self.removals.values()
        )

    def broken_in(self, source: Source) -> Iterator[tuple[Removal, Use]]:
        for removal in self.removals.values():
            for name in sorted(removal.names):
                nodes = identifiers(source, name)
                if removal.path == source.path:
                    nodes = nodes if _is_only_called(source, name) else []
                else:
                    nodes = [node for node in nodes if _names_its_file(node, removal.path)]
                if nodes and not self._may_still_offer(removal, name):
                    yield from ((removal, Use(name, line_of(node), "")) for node in nodes)

    def _may_still_offer(self, removal: Removal, name: str) -> bool:
        """The file may inherit or import the name, and so may another file of the same name."""
        tree, family = self.after.tree, self.after.pack.family
        paths = [path for path in tree.files() if pack_of(path).family == family]
        for path in (path for path in paths if module_name(path) == module_name(removal.path)):
            source = source_at(tree, path)
            if source is None or re.search(self.rules.brings_names, source.text):
                return True
            if not _is_only_called(source, name):
                return True
        # A module in a file that is gone may be a library's now, or written inside another file.
        others = filter(None, (source_at(tree, path) for path in paths if removal.is_deleted))
        named = (source for source in others if mentions(source, frozenset([name])))
        return any((name, True) in apparent_definitions(source) for source in named)


def identifiers(source: Source, name: str) -> list[SgNode]:
    if not mentions(source, frozenset([name])):
        return []
    found = source.root.find_all(regex=f"^{re.escape(name)}$")
    return [node for node in found if node.kind().endswith("identifier")]


def qualifier_of(node: SgNode) -> str:
    """What stands before the dot or the double colon."""
    separator = node.prev()
    before = separator.prev() if separator and separator.text() in (".", "::") else None
    return before.text() if before else ""


def _is_only_called(source: Source, name: str) -> bool:
    """By its bare name."""
    for node in identifiers(source, name):
        call = parent_of(node)
        is_callee = is_field(call, "function", node) or is_field(call, "name", node)
        if not (call.kind() in source.syntax.calls and is_callee) or qualifier_of(node):
            return False
    return True


def _names_its_file(node: SgNode, path: str) -> bool:
    qualifier, parent = qualifier_of(node), parent_of(node)
    if parent.kind() == "use_list":
        qualifier = field_text(parent_of(parent), "path")
    *outer, last = qualifier.split("::")
    is_in_module = last == module_name(path) and outer[:1] in ([], ["crate"], ["super"], ["self"])
    as_path = f"/{qualifier.replace('.', '/')}/{node.text()}"
    return is_in_module or f"/{posixpath.splitext(path)[0]}".endswith(as_path)
