"""Go, Java, Rust and C#: imports, and qualified names read through them. No scopes, no values."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from ast_grep_py import SgNode

from crewgate.analysis.catalogue import catalogue_of
from crewgate.analysis.compiled_imports import READERS
from crewgate.analysis.facts import Import, Use
from crewgate.analysis.nodes import end_of, line_of, of_kinds, squeeze, start_of, use_at

_NOT_CODE = {
    "go": "comment interpreted_string_literal raw_string_literal import_declaration",
    "java": "line_comment block_comment string_literal import_declaration package_declaration",
    "rust": "line_comment block_comment string_literal raw_string_literal use_declaration",
    "csharp": "comment string_literal verbatim_string_literal raw_string_literal string_content "
    "using_directive",
}
# Namespaces that are open without an import; for C#, those of the SDK's implicit usings.
_IMPLICIT = {"java": ("java.lang",), "csharp": ("System", "System.IO", "System.Net.Http")}
_QUALIFIED_NAME = re.compile(
    r"(?<![\w.])(new\s+|namespace\s+)?(?:global::)?"
    r"([^\W\d]\w*(?:(?:\(\))?\s*(?:\.|::)\s*\w+)*)(\s*[(!])?"
)
_DECLARED_TYPE = re.compile(r"\b(?:class|struct|record|enum|interface)\s+(\w+)")
_SEPARATOR = re.compile(r"\s*(?:::|[./])\s*")


class CompiledReader:
    def __init__(self, path: str, language: str, root: SgNode) -> None:
        self._path = path
        self._language = language
        self._root = root
        self._declarations = list(READERS[language](root))
        self._separator = "::" if language == "rust" else "."

    def imports(self) -> list[Import]:
        return [
            Import(
                it.module, line_of(it.node), ("*",) if it.is_open else (), _is_relative(it.module)
            )
            for it in self._declarations
        ]

    def capabilities(self) -> Mapping[str, Sequence[Use]]:
        catalogue = catalogue_of(self._language)
        uses = defaultdict(list)
        for candidates in [*([use] for use in self._imported), *self._mentions]:
            found: dict[str, Use] = {}
            for use in candidates:
                segments = _SEPARATOR.split(use.name)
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
            direct = [use for use in self._imported if self._is_in(use.name, module)]
            # A full name needs no import. Like an import, it counts once.
            named = (
                use for uses in self._mentions for use in uses if self._is_in(use.name, module)
            )
            found += direct or list(named)[:1]
        return sorted(dict.fromkeys(found), key=lambda use: use.line)

    def _is_in(self, name: str, module: str) -> bool:
        if self._language == "go":
            # A package of the repository is imported with the whole path of go.mod before it.
            is_hosted = "." in name.partition("/")[0] and "/" in name
            return (
                f"/{module}/" in f"/{name}/" if is_hosted else f"{name}/".startswith(f"{module}/")
            )
        wanted = _SEPARATOR.split(module)
        segments = _SEPARATOR.split(name)
        if self._language == "rust":
            segments, wanted = self._from_crate_root(segments), self._from_crate_root(wanted)
        return segments[: len(wanted)] == wanted

    def _from_crate_root(self, segments: list[str]) -> list[str]:
        if segments[0] not in ("self", "super"):
            return segments[segments[0] == "crate" :]
        here = f"/{self._path}".rpartition("/src/")[2].strip("/").removesuffix(".rs").split("/")
        if here[-1] in ("mod", "lib", "main"):
            here.pop()
        climbs = segments.count("super")
        rest = [segment for segment in segments if segment not in ("self", "super")]
        return here[: max(len(here) - climbs, 0)] + rest

    @cached_property
    def _imported(self) -> list[Use]:
        return [use_at(it.node, it.module) for it in self._declarations]

    @cached_property
    def _mentions(self) -> list[list[Use]]:
        """For each qualified name in the code, all that it may be short for."""
        code = self._code()
        aliases = {it.local: it.module for it in self._declarations if it.local}
        opened = [it.module for it in self._declarations if it.is_open]
        opened += _IMPLICIT.get(self._language, ())
        own_types = set(_DECLARED_TYPE.findall(code))
        mentions, line, position = [], 1, 0
        for match in _QUALIFIED_NAME.finditer(code):
            keyword, written, call = match.groups("")
            first, *rest = _SEPARATOR.split(written.replace("()", ""))
            if first in own_types or keyword.startswith("namespace") or not (rest or call):
                continue
            line += code.count("\n", position, match.start())
            position = match.start()
            starts = self._starts(first, aliases, opened, is_qualified=bool(rest or keyword))
            names = [self._separator.join([start, *rest]) for start in starts]
            mentions.append([Use(name, line, squeeze(keyword + written)) for name in names])
        return mentions

    def _starts(
        self, first: str, aliases: Mapping[str, str], opened: Sequence[str], is_qualified: bool
    ) -> Iterator[str]:
        if first in aliases:
            yield aliases[first]
            return
        if self._language != "go" and is_qualified:
            yield first
        # In Java and C#, a bare call is to a method of the class, whatever types are in scope.
        if is_qualified or self._language in ("go", "rust"):
            # Only where the catalogue has it: any name at all could be from an open module.
            catalogue = catalogue_of(self._language)
            names = (f"{module}{self._separator}{first}" for module in opened)
            yield from (name for name in names if catalogue.lists(_SEPARATOR.sub(".", name)))

    def _code(self) -> str:
        """The text with comments, strings and imports blanked out."""
        text, offset = self._root.text(), start_of(self._root)
        pieces, position = ["\n" * (line_of(self._root) - 1)], 0
        for node in of_kinds(self._root, *_NOT_CODE[self._language].split()):
            start, end = start_of(node) - offset, end_of(node) - offset
            if start >= position:
                pieces += [text[position:start], " ", "\n" * text.count("\n", start, end)]
                position = end
        return "".join([*pieces, text[position:]])


def _is_relative(module: str) -> bool:
    return module.partition("::")[0] in ("self", "super", "crate") or module.startswith(".")
