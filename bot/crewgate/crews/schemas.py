"""Loads a crew's JSON Schemas, whether inline or in files."""

import json
import posixpath
from collections.abc import Iterator
from typing import Any

from pydantic.alias_generators import to_snake

from crewgate.crews.files import CrewFiles
from crewgate.crews.layouts import CrewSource

_PLACES = (
    "llm.response_schema.schema",
    "agents.*.llm.response_schema.schema",
    "tasks.*.llm_override.response_schema.schema",
    "tasks.*.output_schema",
    "tasks.*.deliverable.schema_inline",
)


def complete_schemas(source: CrewSource, files: CrewFiles) -> None:
    for place in _PLACES:
        for section, location in _find(source.value, place.split("."), []):
            if isinstance(section[location[-1]], dict):
                section[location[-1]] = json.dumps(source.typed(location), default=str)
    for section, location in _find(source.value, ["tasks", "*", "deliverable", "schema_path"], []):
        given = section[location[-1]]
        if isinstance(given, str) and "schema_inline" not in map(to_snake, section):
            path = posixpath.join(posixpath.dirname(source.path), given)
            if (data := files.read(path)) is None:
                raise source.error(location, f"there is no file {path}; put the schema there")
            del section[location[-1]]
            section["schema_inline"] = data.decode("utf-8-sig", "replace")


def _find(
    value: Any, steps: list[str], location: list[str]
) -> Iterator[tuple[dict[str, Any], list[str]]]:
    for key in list(value) if isinstance(value, dict) else ():
        if steps[0] in ("*", to_snake(key)):
            if steps[1:]:
                yield from _find(value[key], steps[1:], [*location, key])
            else:
                yield value, [*location, key]
