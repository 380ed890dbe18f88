"""Declarations, with nothing left of their layout, comments or bodies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from crewgate.analysis.files.model import Import

Type = frozenset[str]  # the alternatives of a union; empty where none is written
ITSELF = ""  # the member that stands for a function's own call, or a constant's own type
_TOKEN = re.compile(
    r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//.*|/\*[\s\S]*?\*/|#.*|=>|[\w$.]+|\S"""
)
_CLOSERS = {"[": "]", "(": ")", "{": "}", "<": ">"}
_PYTHON_ALIASES = {
    **{name: name.lower() for name in ("List", "Dict", "Set", "FrozenSet", "Tuple", "Type")},
    "Text": "str",
    "DefaultDict": "defaultdict",
    "Deque": "deque",
}


class Parameter(NamedTuple):
    name: str | None  # none: callers cannot name it
    type: Type
    is_optional: bool
    kind: Literal["positional", "keyword", "*", "**"] = "positional"


class Signature(NamedTuple):
    parameters: tuple[Parameter, ...]
    returns: Type
    is_async: bool = False


@dataclass(frozen=True)
class Member:
    line: int = field(compare=False)
    signatures: tuple[Signature, ...] = ()  # none: an attribute; several: overloads
    type: Type = frozenset()
    is_required: bool = False  # of whoever implements or builds the whole
    is_optional: bool = False  # a reader may find it missing
    is_read_only: bool = False
    is_static: bool = False


@dataclass(frozen=True)
class Declaration:
    line: int = field(compare=False)
    members: dict[str, Member] = field(default_factory=dict)
    bases: tuple[str, ...] = ()
    is_implemented: bool = False  # other code provides it, as well as calls it
    is_structural: bool = False  # its implementers need not inherit from it
    type_parameters: int = 0  # those with no default
    alias_of: str | None = None  # it is only another name, or an import, of that one
    is_public: bool = True


class NameOrigin(NamedTuple):
    name: str  # what it is called there
    imported: Import | None = None  # none: in this file


@dataclass
class Exports:
    names: dict[str, NameOrigin] = field(default_factory=dict)  # all that can be imported
    offered: set[str] = field(default_factory=set)  # those that are meant to be
    passed_on: set[str] = field(default_factory=set)  # offered too, if they are the project's own
    stars: list[Import] = field(default_factory=list)  # files whose every name it takes
    is_listed: bool = False  # it has an `__all__`, and offers nothing else
    offers_stars: bool = True  # what it takes with `*` is meant for its importers
    offers_submodules: bool = False


def python_type(text: str, variables: Sequence[str] = ()) -> Type:
    tokens = _tokens(text, variables)
    if not {"Literal", "Annotated"} & {token.rpartition(".")[2] for token in tokens}:
        tokens = [piece for token in tokens for piece in _tokens(token.strip("\"'"), variables)]
    names = (token if token[0] in '".' else token.rpartition(".")[2] for token in tokens)
    return _union([_PYTHON_ALIASES.get(name, name) for name in names])


def script_type(text: str, variables: Sequence[str] = ()) -> Type:
    return _union(_tokens(text.removeprefix(":"), variables))


def _tokens(text: str, variables: Sequence[str]) -> list[str]:
    """Without comments, with one kind of quotes, and with type variables named by position."""
    found = (token for token in _TOKEN.findall(text) if not token.startswith(("#", "//", "/*")))
    spelt = (
        f'"{parameter[1:-1]}"' if parameter[0] == "'" else "," if parameter == ";" else parameter
        for parameter in found
    )
    return [f"T{variables.index(token)}" if token in variables else token for token in spelt]


def _union(tokens: list[str]) -> Type:
    return frozenset(
        alternative for part in _split(tokens, "|") for alternative in _alternatives(part)
    )


def _alternatives(tokens: list[str]) -> Type:
    groups = _groups(tokens)
    if len(groups) == 1 and tokens[0] == "(":
        return _union(tokens[1:-1])
    if len(groups) == 2 and groups[1][0] in "[<":
        name, arguments = tokens[0], _split(tokens[2:-1], ",")
        if name in ("Optional", "Union"):
            implied = ["None"] if name == "Optional" else []
            return frozenset(implied).union(*map(_union, arguments))
        if name in ("Annotated", "Final", "ClassVar", "Required", "NotRequired") and arguments:
            return _union(arguments[0])
        if name == "Literal":
            return frozenset(f"Literal[{''.join(argument)}]" for argument in arguments)
        if name == "Array":
            return frozenset([_spelt(tokens[2:-1]) + "[]"])
    return frozenset(["".join(map(_bracketed, groups))])


def _spelt(tokens: list[str]) -> str:
    """A type, or a field with its type."""
    return ":".join("|".join(sorted(_union(part))) for part in _split(tokens, ":"))


def _bracketed(group: list[str]) -> str:
    if len(group) == 1:
        return group[0]
    items = [_spelt(part) for part in _split(group[1:-1], ",")]
    if group[0] == "(":  # the names of a function type's parameters mean nothing
        items = [re.sub(r"^[\w$]+(?=\??:)", "", item) for item in items]
    return group[0] + ",".join(items) + group[-1]


def _split(tokens: list[str], separator: str) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for group in _groups(tokens):
        if group == [separator]:
            parts.append([])
        else:
            parts[-1] += group
    return [part for part in parts if part]


def _groups(tokens: list[str]) -> list[list[str]]:
    """Single tokens, and whole brackets."""
    groups: list[list[str]] = []
    awaited: list[str] = []
    for token in tokens:
        if not awaited:
            groups.append([])
        groups[-1].append(token)
        if token in _CLOSERS:
            awaited.append(_CLOSERS[token])
        elif awaited and token == awaited[-1]:
            awaited.pop()
    return groups


def may_declare(data: bytes, name: str) -> bool:
    """Without parsing."""
    word = name.encode()
    if word not in data:
        return False
    keyword = rb"\b(?:class|def|interface|type|enum|const|let|var|function\*?|as)[ \t]+"
    method_or_listed = rb"^func (?:\(\w* ?\*?)?|^\t"
    pattern = rb"(?m)(?:%s|%s|^)%s\b" % (keyword, method_or_listed, re.escape(word))
    return bool(re.search(pattern, data))
