"""Finds a crew, and reads it with its JSON Schemas."""

import json
import posixpath
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic.alias_generators import to_snake

from crewgate.base.errors import ConfigError, CrewgateError
from crewgate.base.text import suggestion
from crewgate.crews.checking import Warn, checked_crew
from crewgate.crews.files import CrewFiles, DiskFiles, TreeFiles
from crewgate.crews.layouts import GROUPS, SETTINGS, CrewSource, is_yaml, read_source
from crewgate.crews.models import Crew
from crewgate.records.change import Snapshot

DEFAULT_CREW = "delivery"
_PLACES = (
    "llm.response_schema.schema",
    "agents.*.llm.response_schema.schema",
    "tasks.*.llm_override.response_schema.schema",
    "tasks.*.output_schema",
    "tasks.*.deliverable.schema_inline",
)


def shipped_crew_path(name: str) -> Path:
    packaged = Path(__file__).with_name("shipped")
    folder = packaged if packaged.is_dir() else Path(__file__).parents[3] / "crews"
    return folder / f"{name}.yaml"


def crew_paths(tree: Snapshot) -> list[str]:
    """The YAML files directly in crews/, and the folders there that hold a crew."""
    paths = set()
    for file in map(PurePosixPath, tree.files("crews")):
        _, name, *inside = file.parts
        is_part = not inside or PurePosixPath(inside[0]).stem in (*SETTINGS, *GROUPS)
        if is_part and is_yaml(file.name):
            paths.add(f"crews/{name}")
    return sorted(paths)


def is_crew_folder(folder: Path) -> bool:
    """Whether a folder on disk is meant as a crew, and not as a repository or a part of one."""
    if not folder.is_dir() or (folder / ".git").exists():
        return False
    found = [*folder.iterdir(), *(file for group in GROUPS for file in folder.glob(f"{group}/*"))]
    files = (file for file in found if is_yaml(file.name))
    return any(file.parent != folder or file.stem in (*SETTINGS, *GROUPS) for file in files)


def find_crew(tree: Snapshot, name: str | None, warn: Warn) -> Crew:
    """The crew of that name, else the repository's only one, else the shipped default."""
    paths = crew_paths(tree)
    if name is None and len(paths) == 1:
        return read_crew(tree, paths[0], warn)
    name = (name or DEFAULT_CREW).rstrip("/")
    named = [path for path in paths if name in (path, _name_of(path))]
    if len(named) > 1:
        raise ConfigError(named[1], None, f"{named[0]} has the same name; keep one")
    if named:
        return read_crew(tree, named[0], warn)
    shipped = {file.stem: file for file in shipped_crew_path(DEFAULT_CREW).parent.glob("*.yaml")}
    if name in shipped:
        return load_crew_file(shipped[name], warn)
    known = {*shipped, *map(_name_of, paths)}
    raise CrewgateError(f"there is no crew '{name}' in crews/; {suggestion(name, known)}")


def read_crew(tree: Snapshot, path: str, warn: Warn) -> Crew:
    """Reads a crew from a file or a folder of `tree`."""
    files = TreeFiles(tree)
    return parse_crew(read_source(files, path, warn), files, warn)


def load_crew_file(path: Path, warn: Warn, strict_tools: bool = True) -> Crew:
    """Reads a crew from a file or a folder on disk."""
    files = DiskFiles()
    return parse_crew(read_source(files, path.as_posix(), warn), files, warn, strict_tools)


def parse_crew(source: CrewSource, files: CrewFiles, warn: Warn, strict_tools: bool = True) -> Crew:
    complete_schemas(source, files)
    crew = checked_crew(source.crew(), source.error, warn, strict_tools)
    return crew.model_copy(update={"name": crew.name or source.name})


def _name_of(path: str) -> str:
    file = PurePosixPath(path)
    return file.stem if is_yaml(path) else file.name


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
