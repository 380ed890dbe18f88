"""One spelling for types that mean the same."""

import re
from collections.abc import Sequence

from crewgate.analysis.signatures.model import Type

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


def python_type(text: str, variables: Sequence[str] = ()) -> Type:
    tokens = _tokens(text, variables)
    if not {"Literal", "Annotated"} & {token.rpartition(".")[2] for token in tokens}:
        tokens = [it for token in tokens for it in _tokens(token.strip("\"'"), variables)]
    names = (token if token[0] in '".' else token.rpartition(".")[2] for token in tokens)
    return _union([_PYTHON_ALIASES.get(name, name) for name in names])


def script_type(text: str, variables: Sequence[str] = ()) -> Type:
    return _union(_tokens(text.removeprefix(":"), variables))


def _tokens(text: str, variables: Sequence[str]) -> list[str]:
    """Without comments, with one kind of quotes, and with type variables named by position."""
    found = (it for it in _TOKEN.findall(text) if not it.startswith(("#", "//", "/*")))
    spelt = (f'"{it[1:-1]}"' if it[0] == "'" else "," if it == ";" else it for it in found)
    return [f"T{variables.index(it)}" if it in variables else it for it in spelt]


def _union(tokens: list[str]) -> Type:
    return frozenset(it for part in _split(tokens, "|") for it in _alternatives(part))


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
            return frozenset(f"Literal[{''.join(it)}]" for it in arguments)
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
