"""The three layouts: one file, three flat files, or a file for each agent and each task."""

import posixpath
from collections.abc import Callable
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic.alias_generators import to_snake
from pydantic_core import ErrorDetails

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError, Faults
from crewgate.base.structs import Location, Mistake, unfit
from crewgate.base.yaml_text import Loader
from crewgate.contracts.unread import is_system_file
from crewgate.crews.files import CrewFiles
from crewgate.crews.models import Crew

SUFFIXES = (".yaml", ".yml")
GROUPS = ("agents", "tasks")
SETTINGS = ("config", "crew")  # the first prevails


class CrewFileNotFoundError(ConfigError, FileNotFoundError):
    """A file that the layout needs is absent."""


class MixedLayoutError(ConfigError):
    """A crew's folder defines its agents or its tasks in two layouts at once."""


class CrewSource(Document):
    """A crew's files as one document, whose faults still name their own file and line."""

    def __init__(self, path: str, source: bytes | str, name: str) -> None:
        super().__init__(path, source)
        self.name = name
        self.value: Any = {} if self.value is None else self.value
        self._parts: dict[tuple[str, ...], tuple[Document, bytes | str]] = {}

    def add(self, place: tuple[str, ...], path: str, source: bytes) -> None:
        part = Document(path, source)
        self._parts[place] = part, source
        parent = self.value if len(place) == 1 else self.value.setdefault(place[0], {})
        parent[place[-1]] = {} if part.value is None else part.value

    def crew(self) -> Crew:
        try:
            return Crew.model_validate(self.value)
        except ValidationError as error:
            faults = (self.likely_error(*_explained(each)) for each in error.errors())
            raise Faults(faults).first() from None

    def error(self, location: Location, problem: str) -> ConfigError:
        document, _, rest = self._locate(location)
        return ConfigError(document.path, document.line(_as_written(document, rest)), problem)

    def typed(self, location: Location) -> Any:
        """The value with YAML's own types.

        A JSON Schema needs this, having no model to convert it.
        """
        _, source, rest = self._locate(location)
        try:
            value = yaml.load(source, Loader)
            for step in rest:
                value = value[step]
        except (yaml.YAMLError, ValueError, KeyError):
            raise self.error(location, "give this schema as JSON, in quotes") from None
        return value

    def _locate(self, location: Location) -> tuple[Document, bytes | str, Location]:
        for place, (part, source) in self._parts.items():
            if tuple(location[: len(place)]) == place:
                return part, source, location[len(place) :]
        return self, self._source, location


def _explained(detail: ErrorDetails) -> tuple[Location, str]:
    location, kind = detail["loc"], detail["type"]
    if kind == "missing":
        return location, f"the key '{location[-1]}' is missing"
    if kind == "value_error":
        cause = detail["ctx"]["error"]
        return (*location, *(cause.location if isinstance(cause, Mistake) else ())), str(cause)
    wanted = detail["msg"][0].lower() + detail["msg"][1:]
    if kind in ("model_type", "dict_type"):
        wanted = "should hold 'key: value' lines"
    return location, unfit(location, wanted, detail["input"])


def _as_written(document: Document, location: Location) -> Location:
    """`location`, with each key in the case that the file gives it."""
    value, spelled = document.value, []
    for step in location:
        if isinstance(value, dict) and isinstance(step, str) and step not in value:
            step = next((key for key in value if to_snake(key) == to_snake(step)), step)
        value = value.get(step) if isinstance(value, dict) else None
        spelled.append(step)
    return spelled


def read_source(files: CrewFiles, path: str, warn: Callable[[str], None]) -> CrewSource:
    if (names := files.names(path)) is not None:
        return _read_folder(files, path, names, warn)
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    name = posixpath.basename(folder) if stem in SETTINGS and folder != "crews" else ""
    return CrewSource(path, _read(files, path), name or stem)


def is_yaml(path: str) -> bool:
    return path.lower().endswith(SUFFIXES) and not is_system_file(path)


def yaml_file(folder: str, names: list[str], stem: str) -> str | None:
    named = (name for name in names if is_yaml(name) and posixpath.splitext(name)[0] == stem)
    found = [posixpath.join(folder, name) for name in named]
    if len(found) > 1:
        raise ConfigError(found[1], None, f"{found[0]} has the same name; keep one")
    return next(iter(found), None)


def _read_folder(
    files: CrewFiles, folder: str, names: list[str], warn: Callable[[str], None]
) -> CrewSource:
    flat = {group: path for group in GROUPS if (path := yaml_file(folder, names, group))}
    inner = {group: files.names(posixpath.join(folder, group)) for group in GROUPS}
    nested = {group: found for group, found in inner.items() if found is not None}
    if flat and nested:
        problem = f"the folder {next(iter(nested))}/ is beside this file; keep one of the layouts"
        raise MixedLayoutError(next(iter(flat.values())), None, problem)
    settings = [path for stem in SETTINGS if (path := yaml_file(folder, names, stem))]
    if not settings:
        fix = "for a CrewAI folder, run `crewgate import DIR NAME`" if flat else "add one"
        problem = f"there is no config.yaml or crew.yaml with the crew's settings; {fix}"
        raise CrewFileNotFoundError(folder, None, problem)
    for ignored in settings[1:]:
        warn(f"{ignored}: this file has no effect, as {settings[0]} prevails")
    name = posixpath.basename(posixpath.abspath(folder))
    source = CrewSource(settings[0], _read(files, settings[0]), name)
    if not isinstance(source.value, dict) or not (flat or nested):
        return source
    for group in GROUPS:
        if source.value.pop(group, None) is not None:
            fault = source.error([group], f"'{group}' is here, and other files hold some too")
            raise MixedLayoutError(fault.path, fault.line, f"{fault.problem}; keep one layout")
        if flat:
            path = flat.get(group, posixpath.join(folder, f"{group}.yaml"))
            source.add((group,), path, _read(files, path))
        place, children = posixpath.join(folder, group), nested.get(group, [])
        for stem in dict.fromkeys(posixpath.splitext(child)[0] for child in children):
            if file := yaml_file(place, children, stem):
                source.add((group, stem), file, _read(files, file))
    return source


def _read(files: CrewFiles, path: str) -> bytes:
    data = files.read(path)
    if data is None:
        raise CrewFileNotFoundError(path, None, "the crew needs this file, and there is none")
    return data
