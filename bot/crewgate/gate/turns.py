"""A coding agent's turn: its work from one prompt of the user's until it stops.

The work tree may hold the user's own work too. So the agent is told only of the findings that
were not there when its turn began, and is never asked to undo what it did not do.
"""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import structs

from crewgate.base.files import write_file
from crewgate.base.text import digest
from crewgate.gate import uncommitted
from crewgate.gate.cases import Request, open_case
from crewgate.gate.evidence import findings_without_checks
from crewgate.gate.fact_cache import local_cache
from crewgate.records.base import Record, Status
from crewgate.records.change import Entry
from crewgate.records.verdict import Finding
from crewgate.repository import branches
from crewgate.repository.git import Repository, encode

_KEPT_SECONDS = 7 * 24 * 3600  # less than `git gc` keeps a commit that is on no branch
_OF_THE_PATH = ("PERIMETER", "LEDGER")
# Other rules wait for the end of the turn, as a later edit may answer them: a test that is
# removed here may be about to be added there.
_OF_THE_CONTENT = ("SECRET", "PLACEHOLDER")


class _Notes(Record):
    base: str | None = None  # these two: as the turn began
    work: str | None = None
    times_sent_back: int = 0


@dataclass(frozen=True)
class AgentTurn:
    repository: Repository
    agent: str
    session: str
    base: str | None = None  # default: the main branch

    def begin(self) -> None:
        self._save(_Notes(base=self._base(None), work=self._work))
        for file in self._file.parent.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                    file.unlink()

    def findings(self) -> list[Finding]:
        """Those that the turn has brought in, by the static rules."""
        notes = self._notes
        if notes.work == self._work:
            return []
        found = self._judged(self._work)
        if found and notes.work:
            return _without(found, self._judged(notes.work, notes.base))
        return found

    def against_writing(self, path: str, content: bytes | None) -> list[Finding]:
        """Why `path` must not be given this content. None deletes it."""
        if self._is_ignored(path):
            return []
        entry = None
        if content is not None:
            blob = self.repository.text(
                "hash-object", "-w", "--stdin", f"--path={path}", stdin=content
            )
            is_program = os.access(self.repository.folder / path, os.X_OK)
            entry = Entry("100755" if is_program else "100644", blob)
        written = self._commit(self.repository.write_tree(self._work, {path: entry}))
        here = (finding for finding in self._judged(written) if finding.path == path)
        faults = [finding for finding in here if finding.status is Status.NON_CONFORME]
        if of_path := [fault for fault in faults if fault.rule in _OF_THE_PATH]:
            return of_path
        found = [fault for fault in faults if fault.rule in _OF_THE_CONTENT or fault.module]
        # A write that mends one of two faults must be let through.
        return found and _without(found, self._judged(self._work))

    def count_stop(self, is_first: bool) -> int:
        """Notes one more attempt to stop, and gives how many came before it."""
        before = 0 if is_first else max(self._notes.times_sent_back, 1)
        self._save(structs.replace(self._notes, times_sent_back=before + 1))
        return before

    def _judged(self, commit: str, base: str | None = None) -> list[Finding]:
        base = base or self._base(self._notes.base)
        cache = local_cache(self.repository)
        request = Request(base, commit, agent=self.agent, head_ref=self._branch, cache=cache)
        found = findings_without_checks(open_case(self.repository, request))
        # When to merge the base into the branch is for the user to say.
        return [finding for finding in found if finding.rule != "MERGE"]

    def _base(self, at_the_start: str | None) -> str:
        repository = self.repository
        if self.base:
            return repository.commit(self.base)
        main = branches.default_branch(repository)
        # What the agent commits on the main branch itself is still its work.
        local = (self._branch == main and at_the_start) or repository.commit(main)
        # What it pulls is not.
        remote = repository.find_commit(f"refs/remotes/origin/{main}")
        return remote if remote and repository.is_ancestor(local, remote) else local

    def _is_ignored(self, path: str) -> bool:
        asked = self.repository.attempt(
            *("check-ignore", "--stdin", "-z"),
            stdin=encode(f"./{path}\0"),
            variables={"GIT_LITERAL_PATHSPECS": "0"},  # which this command refuses
        )
        return asked.returncode == 0

    def _commit(self, tree: str) -> str:
        return uncommitted.commit_of(self.repository, tree, self._parents)

    @cached_property
    def _parents(self) -> list[str]:
        return uncommitted.next_parents(self.repository)

    @cached_property
    def _work(self) -> str:
        return self._commit(uncommitted.tree_of_work(self.repository))

    @cached_property
    def _branch(self) -> str | None:
        return branches.branch_name(self.repository, "HEAD")

    @cached_property
    def _notes(self) -> _Notes:
        """With none, every finding counts."""
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=_Notes)
        except (FileNotFoundError, ValueError):
            return _Notes()

    @property
    def _file(self) -> Path:
        name = digest(self.agent, self.session, str(self.repository.folder))[:32]
        return self.repository.state_dir / "turns" / f"{name}.json"

    def _save(self, notes: _Notes) -> None:
        write_file(self._file, msgspec.json.encode(notes))


def _without(findings: list[Finding], earlier: list[Finding]) -> list[Finding]:
    known = {(finding.fingerprint, finding.status) for finding in earlier}
    return [finding for finding in findings if (finding.fingerprint, finding.status) not in known]
