"""Declarations, with nothing left of their layout, comments or bodies."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Type = frozenset[str]  # the alternatives of a union; empty where none is written
ITSELF = ""  # the member that stands for a function's own call, or a constant's own type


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
