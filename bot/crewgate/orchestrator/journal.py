"""Where a run stands. It is saved whole after every step, so any crash can be resumed from."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from crewgate.agents.assignment import Consent
from crewgate.errors import CrewgateError
from crewgate.records.dossier import (
    Conflict,
    Delivery,
    ExceptionRequest,
    Objection,
    Outcome,
    PlannedTask,
    Review,
)
from crewgate.repository.git import Repository


class Stop(BaseModel):
    """What was left when the budget ran out."""

    reason: str
    todo: dict[str, list[str]] = {}  # each task with its feedback
    is_unreviewed: bool = False  # the confrontation, or a rule's review, is unfinished


class Journal(BaseModel):
    format: Literal[1] = 1
    run: str
    key: str
    model: str | None
    policy: str
    base: str
    base_ref: str | None
    synthesis: str
    heads: dict[str, str] = {}  # by agent
    first_round: int
    round: int
    reworks: int = 0  # since the start, or since a human last decided
    plan: list[PlannedTask] | None = None  # none: not yet made
    todo: dict[str, list[str]]  # this round's unfinished tasks, each with its feedback
    must_rebuild: bool = False  # a commit holds a secret
    deliveries: list[Delivery] = []
    conflicts: list[Conflict] = []
    answers: dict[str, str] = {}  # by task: a human's input
    consents: dict[str, Consent] = {}  # by the key of a tool's call
    held: list[Delivery] = []  # on their branches, until an outside orchestrator synthesises
    held_disputes: dict[str, Conflict] = {}  # by task
    objections: list[Objection] = []
    confronted: bool = False  # in this round
    reviews: list[Review] | None = None  # none: not yet made in this round
    exceptions: list[ExceptionRequest] = []
    rejections_seen: list[str] = []
    ended_on: str | None = None  # the verdict at which the run last stopped
    options: dict[str, float] = {}  # as `Order.options`, when it last worked
    stop: Stop | None = None
    drafts: dict[str, Delivery] = {}  # by task: work whose approval the budget stopped
    outdated: str | None = None  # the verdict on this round as the budget left it
    failed_controls: dict[str, bool] = {}  # by question and model
    graph_visits: dict[str, int] = {}  # by task, in this round, under an outside orchestrator
    graph_seconds: float = 0  # likewise

    def latest(self, task: str) -> Delivery | None:
        return next((each for each in reversed(self.deliveries) if each.task == task), None)

    def is_finished(self, task: str) -> bool:
        return any(each.task == task and each.outcome.finished for each in self.deliveries)

    def can_be_built_on(self, task: str) -> bool:
        return self.is_finished(task) or self.holder_of(task) is not None

    def files_of(self, task: str) -> list[str]:
        return sorted({path for each in self.merged if each.task == task for path in each.files})

    def holder_of(self, task: str) -> str | None:
        """The agent whose work on `task` is in the synthesis."""
        return next((each.agent for each in reversed(self.merged) if each.task == task), None)

    @property
    def fix(self) -> Delivery | None:
        """The delivery that a search found, unless its task was redone since."""
        first = next((each for each in self.merged if each.search and each.search.fixed), None)
        redone = first and any(e.task == first.task and e is not first for e in self.merged)
        return None if redone else first

    @property
    def has_searched_in_vain(self) -> bool:
        """In this round. Another would only repeat the search, unless a human gives advice."""
        latest = {each.task: each for each in self.deliveries if each.round == self.round}
        failed = (each for each in latest.values() if each.outcome is Outcome.FAILED)
        return self.stop is None and any(each.search and each.search.places for each in failed)

    @property
    def merged(self) -> list[Delivery]:
        kept = (Outcome.DELIVERED, Outcome.DEGRADED)
        return [each for each in self.deliveries if each.files and each.outcome in kept]


class RunFolder:
    """A workflow's journal, transcripts and worktrees, inside Git's own folder."""

    def __init__(self, repository: Repository, workflow: str) -> None:
        self._workflow = workflow
        self._folder = repository.state_dir / "runs" / workflow
        self._journal = self._folder / "journal.json"
        self.costs = self._folder / "costs.json"
        self.audit = self._folder / "audit"
        self.worktrees = self._folder / "worktrees"
        self.tapes = self._folder / "tapes"  # of Python agents that are paused
        self.opening = self._folder / "opening.json"  # what an outside orchestrator asked for

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its process dies, however it dies."""
        self.audit.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._folder / "lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            problem = f"{self._workflow} is already running in this repository"
            raise CrewgateError(f"{problem}: wait for that run, or stop it") from None
        try:
            yield
        finally:
            lock.release()

    def load(self) -> Journal | None:
        if not self._journal.exists():
            return None
        try:
            return Journal.model_validate_json(self._journal.read_bytes())
        except ValidationError:
            fix = "run with --fresh, which keeps the branches made so far"
            raise CrewgateError(f"{self._journal} is damaged: {fix}") from None

    def save(self, journal: Journal) -> None:
        draft = self._journal.with_suffix(".draft")
        with draft.open("w", encoding="utf-8") as file:
            file.write(journal.model_dump_json(indent=1))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._journal)
