"""Keeps a run's progress in `.git/crewgate/live/`, where the dashboard reads it."""

import json
import os
import threading
import time
from contextlib import suppress
from typing import Self

from crewgate.base.files import write_file
from crewgate.base.text import one_line
from crewgate.orchestrator.journal import Journal
from crewgate.orchestrator.progress import Progress
from crewgate.records.dossier import Delivery, PlannedTask
from crewgate.repository.git import Repository

_SECONDS_BETWEEN_COUNTS = 1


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
