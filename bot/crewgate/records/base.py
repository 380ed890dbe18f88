"""What all stored records share."""

import json
from collections.abc import Collection
from contextlib import suppress
from enum import StrEnum
from typing import Any

import msgspec

from crewgate.base.structs import Frozen
from crewgate.base.text import printable


class Status(StrEnum):
    """From the mildest to the one that prevails."""

    GO = "GO"
    RESERVE = "RESERVE"
    ESCALADE = "ESCALADE"
    NON_CONFORME = "NON_CONFORME"

    @property
    def severity(self) -> int:
        return list(Status).index(self)

    @property
    def may_merge(self) -> bool:
        return self in (Status.GO, Status.RESERVE)


class Gate(StrEnum):
    CONFORMITY_CHECK = "CONFORMITY_CHECK"
    AMBIGUITY = "AMBIGUITY"
    EXCEPTION = "EXCEPTION"
    CLOSURE = "CLOSURE"


class Record(Frozen):
    """Only what is read is checked: by `msgspec.convert`, or by `msgspec.json.decode`."""

    def document(self) -> dict[str, Any]:
        """The one document that both YAML and JSON hold. It has no key for None."""
        document: dict[str, Any] = _without_none(msgspec.to_builtins(self))
        return document

    def view(self, keys: Collection[str]) -> dict[str, Any]:
        """Only these keys, and each of them even if it is None."""
        names = (name for name in self.__struct_fields__ if name in keys)
        return {name: msgspec.to_builtins(getattr(self, name)) for name in names}


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(inner) for key, inner in value.items() if inner is not None}
    return list(map(_without_none, value)) if isinstance(value, list | tuple) else value


def to_yaml(document: object) -> str:
    from crewgate.base import yaml_text  # most judgements need no PyYAML

    return yaml_text.write(document)


def to_json(document: object) -> str:
    with suppress(UnicodeEncodeError):  # a path that is not UTF-8
        readable = msgspec.json.format(msgspec.json.encode(document)).decode()  # json is slower
        if printable(readable) == readable:
            return readable + "\n"
    return json.dumps(document, indent=2) + "\n"
