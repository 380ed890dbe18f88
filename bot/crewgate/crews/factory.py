"""Makes crews from a configuration, a file or a folder, and writes them back as YAML."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from crewgate.base.errors import ConfigError
from crewgate.base.files import write_file
from crewgate.base.structs import Location
from crewgate.crews.checking import Warn
from crewgate.crews.files import DiskFiles
from crewgate.crews.layouts import CrewFileNotFoundError, CrewSource
from crewgate.crews.loader import load_crew_file, parse_crew
from crewgate.crews.models import Crew
from crewgate.records.base import to_yaml

log_warning: Warn = logging.getLogger("crewgate").warning


def crew_document(crew: Crew) -> dict[str, Any]:
    """What a crew's file would hold: defaults are left out."""
    return crew.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class _Configuration(CrewSource):
    """A crew given as Python data. Its errors name keys, since it has no line numbers."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        super().__init__("configuration", to_yaml(json.loads(json.dumps(document))), "crew")

    def error(self, location: Location, problem: str) -> ConfigError:
        return ConfigError(".".join(map(str, [self.path, *location])), None, problem)


@dataclass(frozen=True)
class CrewFactory:
    """An unknown tool is skipped with a warning, or refused with `strict_tools`."""

    strict_tools: bool = False
    warn: Warn = log_warning

    def create_from_config(self, config: Mapping[str, Any] | Crew) -> Crew:
        document = crew_document(config) if isinstance(config, Crew) else dict(config)
        try:
            source = _Configuration(document)
        except (TypeError, ValueError) as error:
            raise ConfigError("configuration", None, f"it must be plain data: {error}") from None
        crew = parse_crew(source, DiskFiles(), self.warn, self.strict_tools)
        return crew.with_callbacks(config.callbacks) if isinstance(config, Crew) else crew

    def create_from_file(self, path: str | PathLike[str]) -> Crew:
        if Path(path).is_dir():
            raise ConfigError(str(path), None, "this is a folder; use create_from_directory")
        return load_crew_file(Path(path), self.warn, self.strict_tools)

    def create_from_directory(self, path: str | PathLike[str]) -> Crew:
        if not Path(path).is_dir():
            raise CrewFileNotFoundError(str(path), None, "there is no such folder")
        return load_crew_file(Path(path), self.warn, self.strict_tools)

    def save(self, crew: Crew, path: str | PathLike[str]) -> None:
        """As one YAML file. Callbacks are code, and are not saved."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_file(Path(path), to_yaml(crew_document(crew)))
