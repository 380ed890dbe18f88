"""A workflow's journal, transcripts and worktrees, inside Git's own folder."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from filelock import FileLock, Timeout

from crewgate.base.errors import CrewgateError
from crewgate.orchestrator.journal import Journal
from crewgate.repository.git import Repository
from crewgate.repository.worktrees import Worktree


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
