"""Finds a module's declaration of a name in one tree, with all that it inherits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from crewgate.analysis import Facts, ProjectFacts, Unreadable
from crewgate.analysis.code.signatures import Declaration, may_declare
from crewgate.analysis.files.languages import pack_of
from crewgate.contracts.policy import Module


class Found(NamedTuple):
    path: str
    declaration: Declaration


class Lookup:
    def __init__(self, project: ProjectFacts, module: Module, changed: Sequence[str]) -> None:
        self._project = project
        self._module = module
        self._changed = [path for path in changed if pack_of(path).signatures]
        self._declared: dict[str, dict[str, Declaration]] = {}
        self.unreadable: dict[str, str] = {}  # the reasons, by path

    def learn(self, source: Facts) -> dict[str, Declaration]:
        self._declared[source.path] = {}
        try:
            self._declared[source.path] = source.declarations
        except Unreadable as error:
            self.unreadable[source.path] = error.reason
        return self._declared[source.path]

    def find(self, name: str, start: str, seen: frozenset[str] = frozenset()) -> Found | None:
        """The one that `start` declares or imports, else the module's."""
        local = self._in(start, name)
        if local and local.alias_of not in (None, name, *seen):
            return self.find(local.alias_of or name, start, seen | {name})
        # What the module still imports may have moved out of it, to a changed file.
        changed = (path for path in self._changed if local or path in self._module.paths)
        for path in chain([start], changed, self._paths()):
            declaration = self._in(path, name)
            if declaration and declaration.alias_of not in (None, name, *seen):
                return self.find(name, path, seen)
            if declaration and not declaration.alias_of:
                declaration = self._with_other_parts(declaration, name, path)
                return Found(path, self._with_inherited(declaration, path, seen | {name}))
        return None

    def _with_other_parts(self, own: Declaration, name: str, path: str) -> Declaration:
        """Where files share their names, any may hold a part of a type."""
        for other in self._project.modules(pack_of(path)).sharing_names_with(path):
            if other != path and (part := self._in(other, name)):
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
        is_implemented = own.is_implemented or any(
            member.is_required for member in members.values()
        )
        return replace(own, members=members, bases=tuple(foreign), is_implemented=is_implemented)

    def _in(self, path: str, name: str) -> Declaration | None:
        if path not in self._declared:
            source = self._project.file(path)
            if not (source and source.pack.signatures and may_declare(source.data, name)):
                return None
            self.learn(source)
        return self._declared[path].get(name)

    def _paths(self) -> Iterator[str]:
        """Lazy, as listing the module is the last resort."""
        yield from self._listing

    @cached_property
    def _listing(self) -> list[str]:
        paths = self._module.paths.files_in(self._project.tree)
        return [path for path in paths if pack_of(path).signatures]
