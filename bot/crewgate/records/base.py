"""What all stored records share."""

import json
from contextlib import suppress
from enum import StrEnum
from typing import Any

import pydantic_core
from pydantic_core import PydanticSerializationError

from crewgate.light_models import LightModel
from crewgate.text import printable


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


class Record(LightModel):
    def document(self) -> dict[str, Any]:
        """The one document that both YAML and JSON hold."""
        return self.model_dump(mode="json", exclude_none=True)


def to_yaml(document: object) -> str:
    from crewgate import yaml_text

    return yaml_text.write(document)


def to_json(document: object) -> str:
    with suppress(PydanticSerializationError):  # a path that is not UTF-8
        readable = pydantic_core.to_json(document, indent=2).decode()  # json indents slowly
        if printable(readable) == readable:
            return readable + "\n"
    return json.dumps(document, indent=2) + "\n"
