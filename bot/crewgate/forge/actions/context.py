"""What the intake and verdict jobs work with. They hold the write token, and run no judged code."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from crewgate.base.errors import CrewgateError
from crewgate.forge.actions import runner
from crewgate.forge.actions.clone import Clone, forge_remote, job_repository
from crewgate.forge.api import Forge, connect
from crewgate.forge.api.models import State
from crewgate.gate.service import GateService
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger

CONTEXT = "crewgate/pmo"
_RACE_ATTEMPTS = 60


@dataclass(frozen=True)
class JobContext:
    forge: Forge
    default_branch: str
    repository: Repository

    @cached_property
    def clone(self) -> Clone:
        remote = forge_remote(self.repository, self.forge.token)
        return Clone(self.repository, remote, self.default_branch)

    def gate(self, ledger: Ledger) -> GateService:
        """It never runs a check: this job's token can write."""
        return GateService(self.repository, runner.say, ledger, runs_checks=False)

    def set_status(self, commit: str, base: str, state: State, text: str, url: str) -> None:
        self.forge.set_status(commit, status_context(base, self.default_branch), state, text, url)

    def has_seen(self, commit: str, base: str) -> bool:
        """Whether `commit` has been the head of a pull request into `base`."""
        return self.forge.has_status(commit, status_context(base, self.default_branch))


def status_context(base: str, default_branch: str) -> str:
    """A status belongs to a commit, so a pass under one base's rules needs a name of its own."""
    return CONTEXT if base == default_branch else f"{CONTEXT} ({base})"


@contextmanager
def open_job(default_branch: str, login: str | None = None) -> Iterator[JobContext]:
    url, name = runner.setting("GITHUB_API_URL"), runner.setting("GITHUB_REPOSITORY")
    forge = connect(url, name, runner.say, login)
    with job_repository() as repository:
        yield JobContext(forge, default_branch, repository)


def ledger_attempts() -> Iterator[int]:
    """Of runs that race for the ledger one wins. Leave the loop on winning."""
    for attempt in range(_RACE_ATTEMPTS):
        yield attempt
        time.sleep(random.uniform(0, min(attempt + 1, 10)))
    raise CrewgateError("the ledger keeps moving: comment `/pmo judge` to try again")
