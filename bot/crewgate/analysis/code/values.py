"""What an expression may stand for.

A plain string is a name in the catalogue's spelling: "os.path", "builtins.open", or
"pathlib.Path()" for what a call returns. None is something that could not be worked out.
"""

import re
from collections.abc import Callable, Iterable
from typing import TypeAlias

from ast_grep_py import SgNode
from msgspec import Struct

from crewgate.base.lazy import lazy_regex

MAX_ALTERNATIVES = 64
_TYPE = lazy_regex(r"([\w.$]+)(?:[\[<](.*)[\]>])?", re.DOTALL)
_FIRST_ARGUMENT = lazy_regex(
    "Optional|Annotated|Final|ClassVar|Required|NotRequired|InitVar|Awaitable|Promise|Readonly"
)
_SEQUENCES = lazy_regex(
    "(?i)(?:readonly|mutable|frozen|abstract|async)?"
    "(?:list|tuple|set|deque|sequence|collection|iterable|iterator|generator|array)"
)
_MAPPINGS = lazy_regex("(?i)(?:mutable|default|ordered)?(?:dict|mapping|record)")
_MAX_LENGTH = 500


class Text(Struct, frozen=True):
    """A constant string."""

    text: str


class Held(Struct, frozen=True):
    """A collection that holds `value` under `key`, or anywhere if there is no key."""

    value: "Value"
    key: str | None = None
    in_mapping: bool = False


class Defined(Struct, frozen=True):
    """A function or class of this file. A class stands for its instances too."""

    node: SgNode


Value: TypeAlias = str | Text | Held | Defined | None
Values: TypeAlias = frozenset[Value]

NOTHING: Values = frozenset()
UNKNOWN: Values = frozenset({None})


def only(value: Value) -> Values:
    return frozenset({value})


def union(groups: Iterable[Values]) -> Values:
    return NOTHING.union(*groups)


def names_in(values: Values) -> list[str]:
    return sorted(value for value in values if isinstance(value, str))


def texts_in(values: Values) -> list[str]:
    return sorted(value.text for value in values if isinstance(value, Text))


def is_constant(values: Values) -> bool:
    return bool(values) and all(isinstance(value, Text) for value in values)


def concatenate(pieces: Iterable[Values]) -> Values:
    texts, is_complete = [""], True
    for piece in pieces:
        endings = texts_in(piece)
        texts = [start + ending for start in texts for ending in endings]
        is_complete = is_complete and is_constant(piece)
        if not texts or len(texts) > MAX_ALTERNATIVES or max(map(len, texts)) > 1000:
            return UNKNOWN
    return frozenset(map(Text, texts)) | (NOTHING if is_complete else UNKNOWN)


def collection(slots: Iterable[tuple[str | None, Values]], in_mapping: bool = False) -> Values:
    held = {Held(value, key, in_mapping) for key, values in slots for value in values or UNKNOWN}
    if len(held) > MAX_ALTERNATIVES:
        return frozenset(Held(item.value, None, in_mapping) for item in held)
    return frozenset(held)


def sequence_of(values: Values) -> Values:
    return collection([(None, values)])


def elements(values: Values) -> Values:
    """What a loop over the values yields."""
    return frozenset(
        value.value if isinstance(value, Held) and not value.in_mapping else None
        for value in values
    )


def held_at(values: Values, key: str | None) -> Values:
    """What the collections hold under a key, or under any key."""
    return frozenset(
        value.value
        for value in values
        if isinstance(value, Held) and (key is None or value.key in (None, key))
    )


def promised(annotation: str, instances: Callable[[str], Values]) -> Values:
    """`instances` gives the values of a type's dotted name."""
    if len(annotation) > _MAX_LENGTH:
        return NOTHING
    text = re.sub(r"^:|\breadonly\s|[\s\"'()]", "", annotation)
    return union(_alternative(part, instances) for part in _split(text, "|"))


def _alternative(text: str, instances: Callable[[str], Values]) -> Values:
    if text.endswith("[]"):
        return sequence_of(promised(text[:-2], instances))
    match = _TYPE.fullmatch(text)
    if match is None:
        return NOTHING
    if match[2] is None:
        return instances(match[1])
    generic = match[1].rpartition(".")[2]
    arguments = [promised(argument, instances) for argument in _split(match[2], ",")]
    if generic == "Union":
        return union(arguments)
    if _FIRST_ARGUMENT.fullmatch(generic):
        return arguments[0]
    if generic.lower() == "tuple" and "..." not in match[2]:
        return collection((str(index), values) for index, values in enumerate(arguments))
    if _SEQUENCES.fullmatch(generic):
        return sequence_of(arguments[0])
    if _MAPPINGS.fullmatch(generic):
        return collection([(None, arguments[-1])], in_mapping=True)
    return instances(match[1])


def _split(text: str, separator: str) -> list[str]:
    pieces, depth = [""], 0
    for character in text:
        depth += (character in "[<") - (character in "]>")
        if character == separator and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += character
    return pieces
