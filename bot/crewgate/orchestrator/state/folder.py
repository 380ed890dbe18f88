"""A workflow's files in Git's own folder: journal, transcripts, worktrees and live progress."""

import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

import msgspec
from filelock import FileLock, Timeout

from crewgate.base.errors import CrewgateError
from crewgate.base.files import write_file
from crewgate.base.text import one_line
from crewgate.orchestrator.state.config import Progress
from crewgate.orchestrator.state.journal import Journal
from crewgate.records.dossier import Delivery, PlannedTask
from crewgate.repository.git import Repository
from crewgate.repository.worktrees import Worktree

_SECONDS_BETWEEN_COUNTS = 1


class RunFolder:
    def __init__(self, repository: Repository, workflow: str) -> None:
        self._repository = repository
        self._workflow = workflow
        self._folder = repository.state_dir / "runs" / workflow
        self.journal = self._folder / "journal.json"
        self.costs = self._folder / "costs.json"
        self.audit = self._folder / "audit"
        self.worktrees = self._folder / "worktrees"
        self.call_logs = self._folder / "tapes"  # of Python agents that wait for an approval
        self.inputs = self._folder / "opening.json"  # what an external orchestrator asked for

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Holds the workflow's lock. The system releases it if the process dies."""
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

    def load_journal(self) -> Journal | None:
        if not self.journal.exists():
            return None
        try:
            return msgspec.json.decode(self.journal.read_bytes(), type=Journal).kept_in(
                self.journal
            )
        except ValueError:
            fix = "run with --fresh, which keeps the branches made so far"
            raise CrewgateError(f"{self.journal} is damaged: {fix}") from None

    def remove_worktrees(self) -> None:
        """Removes the worktrees that a crash left behind."""
        for folder in self.worktrees.glob("*"):
            Worktree(self._repository, folder).remove()


class LiveFile:
    """A `Progress` that passes everything on. The file is removed when the run ends."""

    def __init__(
        self, repository: Repository, workflow: str, journal: Journal, progress: Progress
    ) -> None:
        self._file = repository.state_dir / "live" / f"{workflow}.json"
        self._workflow = workflow
        self._journal = journal
        self._progress = progress
        self._lock = threading.Lock()
        self._working: dict[str, tuple[str, int]] = {}  # by task: its agent, and tokens so far
        self._message = ""
        self._written = 0.0

    def __enter__(self) -> Self:
        self._write()
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock, suppress(OSError):
            self._file.unlink()

    def say(self, message: str) -> None:
        self._progress.say(message)
        self._message = one_line(message, 200)
        self._write()

    def warn(self, message: str) -> None:
        self._progress.warn(message)

    def download(self, label: str, done: int, total: int) -> None:
        self._progress.download(label, done, total)

    def started(self, task: PlannedTask, round: int) -> None:
        self._progress.started(task, round)
        self._working[task.task], self._message = (task.agent, 0), ""
        self._write()

    def tokens(self, task: PlannedTask, count: int, per_second: float) -> None:
        self._progress.tokens(task, count, per_second)
        if task.task in self._working:
            self._working[task.task] = task.agent, count
            if time.monotonic() - self._written > _SECONDS_BETWEEN_COUNTS:
                self._write()

    def ended(self, delivery: Delivery) -> None:
        self._progress.ended(delivery)
        self._working.pop(delivery.task, None)
        self._write()

    def _task(self, task: PlannedTask) -> dict[str, object]:
        working, latest = self._working.get(task.task), self._journal.latest(task.task)
        state = latest.outcome.value if latest and task.task not in self._journal.todo else "queued"
        agent, tokens = working or (task.agent, 0)
        state = "working" if working else state
        return {"task": task.task, "agent": agent, "state": state, "tokens": tokens}

    def _write(self) -> None:
        with self._lock, suppress(OSError):  # a run does not stop for want of its display
            self._written = time.monotonic()
            document = {
                "workflow": self._workflow,
                "pid": os.getpid(),
                "round": self._journal.round,
                "message": self._message,
                "tasks": [self._task(task) for task in self._journal.tasks],
            }
            write_file(self._file, json.dumps(document))
