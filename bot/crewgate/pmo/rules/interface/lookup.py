"""Finds a module's declaration of a name in one tree, with all that it inherits."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from crewgate.analysis import Source, Unreadable, language_of
from crewgate.analysis.signatures import READ_LANGUAGES, declarations
from crewgate.analysis.signatures.model import Declaration
from crewgate.contracts.policy import Module
from crewgate.pmo.edits import source_at
from crewgate.records.change import Snapshot


class Found(NamedTuple):
    path: str
    declaration: Declaration


class Lookup:
    def __init__(self, tree: Snapshot, module: Module, changed: Sequence[str]) -> None:
        self._tree = tree
        self._module = module
        self._changed = [path for path in changed if language_of(path) in READ_LANGUAGES]
        self._declared: dict[str, dict[str, Declaration]] = {}
        self.unreadable: dict[str, str] = {}  # the reasons, by path

    def learn(self, source: Source) -> dict[str, Declaration]:
        self._declared[source.path] = {}
        try:
            self._declared[source.path] = declarations(source)
        except Unreadable as error:
            self.unreadable[source.path] = error.reason
        return self._declared[source.path]

    def find(self, name: str, start: str, seen: frozenset[str] = frozenset()) -> Found | None:
        """The one that `start` declares or imports, else the module's."""
        local = self._in(start, name)
        if local and local.alias_of not in (None, name, *seen):
            return self.find(local.alias_of or name, start, seen | {name})
        # What the module still imports may have moved out of it, to a changed file.
        changed = (it for it in self._changed if local or it in self._module.paths)
        for path in chain([start], changed, self._paths()):
            declaration = self._in(path, name)
            if declaration and declaration.alias_of not in (None, name, *seen):
                return self.find(name, path, seen)
            if declaration and not declaration.alias_of:
                declaration = self._with_go_methods(declaration, name, path)
                return Found(path, self._with_inherited(declaration, path, seen | {name}))
        return None

    def _with_go_methods(self, own: Declaration, name: str, path: str) -> Declaration:
        """Any file of a Go package may hold a part of a type."""
        folder = posixpath.dirname(path)
        for other in self._tree.files(folder) if path.endswith(".go") else ():
            is_sibling = posixpath.dirname(other) == folder and re.search(r"(?<!_test)\.go$", other)
            if is_sibling and other != path and (part := self._in(other, name)):
                own = replace(
                    own,
                    members=part.members | own.members,
                    bases=own.bases or part.bases,
                    type_parameters=own.type_parameters or part.type_parameters,
                )
        return own

    def _with_inherited(self, own: Declaration, path: str, seen: frozenset[str]) -> Declaration:
        """Its `bases` are left with those that the module does not declare."""
        members = own.members
        foreign: list[str] = []
        for name in own.bases:
            if base := None if name in seen else self.find(name, path, seen):
                members = base.declaration.members | members
                foreign += base.declaration.bases
            else:
                foreign.append(name)
        is_implemented = own.is_implemented or any(it.is_required for it in members.values())
        return replace(own, members=members, bases=tuple(foreign), is_implemented=is_implemented)

    def _in(self, path: str, name: str) -> Declaration | None:
        if path not in self._declared:
            source = source_at(self._tree, path)
            if not (
                source and source.language in READ_LANGUAGES and may_declare(source.data, name)
            ):
                return None
            self.learn(source)
        return self._declared[path].get(name)

    def _paths(self) -> Iterator[str]:
        """Lazy, as listing the module is the last resort."""
        yield from self._listing

    @cached_property
    def _listing(self) -> list[str]:
        paths = self._module.paths.files_in(self._tree)
        return [path for path in paths if language_of(path) in READ_LANGUAGES]


def may_declare(data: bytes, name: str) -> bool:
    word = name.encode()
    if word not in data:
        return False
    keyword = rb"\b(?:class|def|interface|type|enum|const|let|var|function\*?|as)[ \t]+"
    in_go = rb"^func (?:\(\w* ?\*?)?|^\t"
    return bool(re.search(rb"(?m)(?:%s|%s|^)%s\b" % (keyword, in_go, re.escape(word)), data))
