"""Runs a crew from Python."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from crewgate.crews import Crew, load_story
from crewgate.llm.model import Connection
from crewgate.orchestrator.limits.budget import parse_limit
from crewgate.orchestrator.run import Result, run_story
from crewgate.orchestrator.state.config import configure_run
from crewgate.records.dossier import Delivery, PlannedTask
from crewgate.repository.git import Repository

_LOG = logging.getLogger("crewgate")


class LoggedProgress:
    def say(self, message: str) -> None:
        _LOG.info(message)

    def warn(self, message: str) -> None:
        _LOG.warning(message)

    def download(self, label: str, done: int, total: int) -> None:
        _LOG.debug("%s: %d of %d bytes", label, done, total)

    def started(self, task: PlannedTask, round: int) -> None:
        _LOG.info("%s: %s, round %d: started", task.agent, task.task, round)

    def tokens(self, task: PlannedTask, count: int, per_second: float) -> None:
        _LOG.debug("%s: %d tokens", task.task, count)

    def ended(self, delivery: Delivery) -> None:
        _LOG.info("%s: %s: %s", delivery.agent, delivery.task, delivery.outcome)


def run_crew(
    crew: Crew,
    story: str | PathLike[str],
    *,
    repository: str | PathLike[str] = ".",
    inputs: Mapping[str, str] | None = None,
    model: str | None = None,
    fresh: bool = False,
    connection: Connection | None = None,
    budget: str | int | None = None,
) -> Result:
    """What `crewgate run` does. The story's path starts at the repository. Raises CrewgateError."""
    limit = None if budget is None else parse_limit(budget)
    with Repository(Path(repository).resolve()) as opened:
        told = load_story(opened.folder / story, opened.folder, _LOG.warning)
        config = configure_run(
            told, crew, inputs or {}, _LOG.warning, model=model, fresh=fresh, connection=connection
        )
        return run_story(opened, replace(config, budget=limit), LoggedProgress())
