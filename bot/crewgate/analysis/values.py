"""What an expression may stand for.

A plain string is a name in the catalogue's spelling: "os.path", "builtins.open", or
"pathlib.Path()" for what a call returns. None is something that could not be worked out.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from ast_grep_py import SgNode

MAX_ALTERNATIVES = 64


@dataclass(frozen=True, slots=True)
class Text:
    """A constant string."""

    text: str


@dataclass(frozen=True, slots=True)
class Held:
    """A collection that holds `value` under `key`, or anywhere if there is no key."""

    value: "Value"
    key: str | None = None
    in_mapping: bool = False


@dataclass(frozen=True, slots=True)
class Defined:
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
