"""Reads imports, and the qualified names that they explain. Only Go's reader follows scopes."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ast_grep_py import SgNode

from crewgate.analysis.catalogue import catalogue_of
from crewgate.analysis.facts import Import, Use
from crewgate.analysis.nodes import line_of, of_kinds, squeeze, use_at
from crewgate.analysis.syntax import blanked

_QUALIFIED_NAME = re.compile(
    r"(?<![\w.])(new\s+|namespace\s+)?(?:global::)?"
    r"([^\W\d]\w*(?:(?:\(\))?\s*(?:\.|::)\s*\w+)*)(\s*[(!])?"
)
_DECLARED_TYPE = re.compile(r"\b(?:class|struct|record|enum|interface)\s+(\w+)")
_SEPARATOR = re.compile(r"\s*(?:::|[./])\s*")


@dataclass(frozen=True, slots=True)
class ImportDeclaration:
    node: SgNode
    module: str
    local: str | None  # the name that it binds

    @property
    def is_open(self) -> bool:
        """Whether it brings all the module's members into scope instead."""
        return self.local is None


class CompiledReader(ABC):
    language: str  # also names its catalogue of capabilities
    not_code: str  # the kinds of node in which no name is looked for
    implicit: Sequence[str] = ()  # namespaces that are open without an import
    separator = "."
    has_free_functions = False  # a bare call may be to a function of an open module

    def __init__(self, path: str, text: str, root: SgNode) -> None:
        self._path = path
        self._root = root
        self._declarations = list(self.declarations(root))

    @abstractmethod
    def declarations(self, root: SgNode) -> Iterator[ImportDeclaration]: ...

    def imports(self) -> list[Import]:
        return [
            Import(
                it.module, line_of(it.node), ("*",) if it.is_open else (), _is_relative(it.module)
            )
            for it in self._declarations
        ]

    def capabilities(self) -> Mapping[str, Sequence[Use]]:
        catalogue = catalogue_of(self.language)
        uses = defaultdict(list)
        for candidates in self._candidates():
            found: dict[str, Use] = {}
            for use in candidates:
                segments = segments_of(use.name)
                starts = [".".join(segments[: end + 1]) for end in range(len(segments))]
                listed = {capability for name in starts for capability in catalogue.exact(name)}
                for capability in listed | catalogue.inherited(starts[-1]):
                    found.setdefault(capability, use)
            for capability, use in found.items():
                uses[capability].append(use)
        return {name: sorted(found, key=lambda use: use.line) for name, found in uses.items()}

    def forbidden_imports(self, modules: Sequence[str], roots: Sequence[str]) -> list[Use]:
        found = []
        for module in modules:
            direct = [use for use in self._imported if self.is_in(use.name, module)]
            # A full name needs no import. Like an import, it counts once.
            named = (use for uses in self._mentions for use in uses if self.is_in(use.name, module))
            found += direct or list(named)[:1]
        return sorted(dict.fromkeys(found), key=lambda use: use.line)

    def is_in(self, name: str, module: str) -> bool:
        wanted = segments_of(module)
        return segments_of(name)[: len(wanted)] == wanted

    def _candidates(self) -> list[list[Use]]:
        """For each place that may use a capability, the names that it may stand for."""
        return [*([use] for use in self._imported), *self._mentions]

    @cached_property
    def _imported(self) -> list[Use]:
        return [use_at(it.node, it.module) for it in self._declarations]

    @cached_property
    def _mentions(self) -> list[list[Use]]:
        """For each qualified name in the code, all that it may be short for."""
        code = blanked(self._root, of_kinds(self._root, *self.not_code.split()))
        aliases = {it.local: it.module for it in self._declarations if it.local}
        opened = [it.module for it in self._declarations if it.is_open]
        opened += self.implicit
        own_types = set(_DECLARED_TYPE.findall(code))
        mentions, line, position = [], 1, 0
        for match in _QUALIFIED_NAME.finditer(code):
            keyword, written, call = match.groups("")
            first, *rest = segments_of(written.replace("()", ""))
            if first in own_types or keyword.startswith("namespace") or not (rest or call):
                continue
            line += code.count("\n", position, match.start())
            position = match.start()
            starts = self._starts(first, aliases, opened, is_qualified=bool(rest or keyword))
            names = [self.separator.join([start, *rest]) for start in starts]
            mentions.append([Use(name, line, squeeze(keyword + written)) for name in names])
        return mentions

    def _starts(
        self, first: str, aliases: Mapping[str, str], opened: Sequence[str], is_qualified: bool
    ) -> Iterator[str]:
        if first in aliases:
            yield aliases[first]
            return
        if is_qualified:
            yield first
        if is_qualified or self.has_free_functions:
            # Only where the catalogue has it: any name at all could be from an open module.
            catalogue = catalogue_of(self.language)
            names = (f"{module}{self.separator}{first}" for module in opened)
            yield from (name for name in names if catalogue.lists(_SEPARATOR.sub(".", name)))


def segments_of(name: str) -> list[str]:
    return _SEPARATOR.split(name)


def spelling(node: SgNode) -> str:
    return re.sub(r"\s|/\*.*?\*/|//[^\n]*", "", node.text(), flags=re.DOTALL)


def _is_relative(module: str) -> bool:
    return module.partition("::")[0] in ("self", "super", "crate") or module.startswith(".")
