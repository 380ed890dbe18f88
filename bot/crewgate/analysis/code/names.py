"""What a file imports, and which capabilities it uses."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from ast_grep_py import SgNode

from crewgate.analysis.code.catalogue import catalogue_of
from crewgate.analysis.files.languages import has_capabilities
from crewgate.analysis.files.model import Import, Unchecked, Unreadable, Use
from crewgate.analysis.files.nodes import blanked, line_of, matching, of_kinds, squeeze, use_at
from crewgate.analysis.files.packs import Pack
from crewgate.analysis.files.source import Source, code_named
from crewgate.base.lazy import lazy_regex

_QUALIFIED_NAME = lazy_regex(
    r"(?<![\w.])(new\s+|namespace\s+)?(?:global::)?"
    r"([^\W\d]\w*(?:(?:\(\))?\s*(?:\.|::|\\)\s*\w+)*)(\s*[(!])?"
)
_DECLARED_TYPE = lazy_regex(r"\b(?:class|struct|record|enum|interface)\s+(\w+)")
_COMMENT = r"(?s:/\*.*?\*/)|//.*"
_SEPARATOR = lazy_regex(r"\s*(?:::|[./\\])\s*")


class NameReader(Protocol):
    def capabilities(self, wanted: tuple[str, ...]) -> Mapping[str, list[Use]]: ...
    def imports(self) -> Sequence[Import]: ...
    def forbidden_imports(self, modules: Sequence[str], roots: Sequence[str]) -> list[Use]: ...


def capabilities(source: Source, wanted: tuple[str, ...]) -> dict[str, list[Use]]:
    if not has_capabilities(source.pack):
        raise Unchecked("its language cannot be analysed")
    found = source.derive(_reader).capabilities(wanted)
    return {name: found[name] for name in wanted if name in found}


def imports(source: Source) -> list[Import]:
    """Every import in order of line, dynamic ones too where the name is a constant."""
    return sorted(source.derive(_reader).imports(), key=lambda found: found.line)


def forbidden_imports(source: Source, modules: Sequence[str], roots: Sequence[str]) -> list[Use]:
    """`roots` are the folders that absolute imports start from; "" is the repository's own."""
    return source.derive(_reader).forbidden_imports(modules, roots)


def _reader(source: Source) -> NameReader:
    # A reader gets no reference to its Source: a cycle would keep the tree alive after its use.
    root, pack = source.root, source.pack
    if pack.names is None:
        raise Unchecked("its language cannot be analysed")
    reader: NameReader = code_named(pack.names.reader)(source.path, source.text, root, pack)
    return reader


class ImportDeclaration(NamedTuple):
    node: SgNode
    module: str
    local: str | None  # the name that it binds

    @property
    def is_open(self) -> bool:
        """Whether it brings all the module's members into scope instead."""
        return self.local is None


class QualifiedNames:
    """Reads imports, and the qualified names that they explain. It follows no scopes."""

    def __init__(self, path: str, text: str, root: SgNode, pack: Pack) -> None:
        assert pack.names
        assert pack.syntax
        self._path, self._root = path, root
        self._names, self._syntax = pack.names, pack.syntax
        self._source_root = pack.modules.source_root
        self._catalogue = catalogue_of(pack.names.capabilities)
        self._declarations = list(self.declarations(root))

    def declarations(self, root: SgNode) -> Iterator[ImportDeclaration]:
        for node in matching(root, self._names.only, self._names.imports):
            text = squeeze(re.sub(_COMMENT, " ", node.text()))
            written = re.fullmatch(self._names.import_text, text)
            if written is None:
                raise Unreadable("one of its imports is not understood", line_of(node))
            groups, module = written.groupdict(), re.sub("[ @`]", "", written["module"])
            if groups.get("relative"):
                path = posixpath.normpath(posixpath.join(posixpath.dirname(self._path), module))
                module = re.sub(f"^(?:{self._source_root})", "", path)
            members = filter(str.strip, (groups.get("members") or "").split(","))
            for member in list(members) or [""]:
                name, _, alias = member.strip().partition(" as ")
                full = (module + name).lstrip("\\")
                local = alias or groups.get("alias") or segments_of(full)[-1]
                yield ImportDeclaration(node, full, local if groups.get("opens") is None else None)

    def imports(self) -> list[Import]:
        return [
            Import(
                declaration.module,
                line_of(declaration.node),
                ("*",) if declaration.is_open else (),
                _is_relative(declaration.module),
            )
            for declaration in self._declarations
        ]

    def capabilities(self, wanted: tuple[str, ...]) -> Mapping[str, list[Use]]:
        catalogue = self._catalogue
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
        if self._names.names_follow_files:
            name, module = (each.lower().replace("_", "") for each in (name, module))
        wanted = segments_of(module)
        return segments_of(name)[: len(wanted)] == wanted

    def _candidates(self) -> list[list[Use]]:
        """For each place that may use a capability, the names that it may stand for."""
        return [*([use] for use in self._imported), *self._mentions]

    @cached_property
    def _imported(self) -> list[Use]:
        return [use_at(declaration.node, declaration.module) for declaration in self._declarations]

    @cached_property
    def _mentions(self) -> list[list[Use]]:
        """For each qualified name in the code, all that it may be short for."""
        imports = () if self._names.only else self._names.imports
        kinds = (*self._syntax.comments, *self._syntax.strings, *imports)
        code = blanked(self._root, of_kinds(self._root, *kinds, *self._names.not_code))
        aliases = {
            declaration.local: declaration.module
            for declaration in self._declarations
            if declaration.local
        }
        opened = [declaration.module for declaration in self._declarations if declaration.is_open]
        opened += self._names.implicit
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
            names = [self._names.separator.join([start, *rest]) for start in starts]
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
        if is_qualified or self._names.has_free_functions:
            # Only where the catalogue has it: any name at all could be from an open module.
            names = (f"{module}{self._names.separator}{first}" for module in opened)
            yield from (name for name in names if self._catalogue.lists(_SEPARATOR.sub(".", name)))


def segments_of(name: str) -> list[str]:
    return _SEPARATOR.split(name)


def _is_relative(module: str) -> bool:
    return module.partition("::")[0] in ("self", "super", "crate") or module.startswith(".")
