"""Caches the plans that ran without failure, keyed by all of their inputs."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from crewgate.agents.planner import Plan, Step
from crewgate.base.files import write_file


@dataclass(frozen=True)
class PlanCache:
    folder: Path

    def get(self, key: str) -> list[Step] | None:
        with suppress(FileNotFoundError, ValidationError):
            return Plan.model_validate_json((self.folder / f"{key}.json").read_bytes()).steps
        return None

    def put(self, key: str, steps: list[Step]) -> None:
        write_file(self.folder / f"{key}.json", Plan(steps=steps).model_dump_json())

    def drop(self, key: str) -> None:
        (self.folder / f"{key}.json").unlink(missing_ok=True)
