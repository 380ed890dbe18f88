"""The ledger: an orphan branch that only ever gains files."""

import random
import re
import time
from typing import NamedTuple

import yaml
from pydantic import ValidationError

from crewgate.documents import Loader
from crewgate.errors import CrewgateError
from crewgate.records.base import to_yaml
from crewgate.records.change import Entry
from crewgate.records.verdict import Verdict
from crewgate.repository import branches
from crewgate.repository.git import Repository, encode
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.text import one_line

DEFAULT_BRANCH = "pmo/verdicts"
_VERDICT_FILE = re.compile(r"(\d{3,})\.yaml")
_APPEND_ATTEMPTS = 100


class DamagedRecord(CrewgateError):
    pass


class Recorded(NamedTuple):
    path: str
    verdict: Verdict


class Ledger:
    """The ledger at `ref`, as it was when opened or last appended to."""

    def __init__(self, repository: Repository, ref: str) -> None:
        self._repository = repository
        self.ref = ref
        self.name = ref.split("/", 2)[2]
        self._refresh()

    @classmethod
    def local(cls, repository: Repository, branch: str = DEFAULT_BRANCH) -> "Ledger":
        """This clone's own ledger. It never lives on a branch that holds code."""
        ledger = cls(repository, f"refs/heads/{branch}")
        if branch != DEFAULT_BRANCH and set(ledger._children("")) - {"verdicts"}:
            return cls.local(repository)
        return ledger

    @classmethod
    def remotes(cls, repository: Repository, branch: str = DEFAULT_BRANCH) -> list["Ledger"]:
        refs = branches.list_refs(repository, f"refs/remotes/*/{branch}")
        return [cls(repository, ref) for ref in refs]

    def entry(self, path: str) -> Entry | None:
        return self._snapshot.entry(path) if self._snapshot else None

    def workflows(self) -> list[str]:
        return sorted(name for name, entry in self._children("verdicts").items() if entry.is_folder)

    def verdict_paths(self, workflow: str) -> list[str]:
        """Oldest first."""
        return [_verdict_path(workflow, number) for number in self._numbers(workflow)]

    def read(self, path: str) -> Verdict:
        entry = self.entry(path)
        data = self._repository.read_object(entry.oid) if entry and entry.is_file else b""
        try:
            return Verdict.model_validate(yaml.load(data, Loader))
        except (yaml.YAMLError, ValidationError, ValueError) as error:
            raise DamagedRecord(
                f"{self.name}:{path} is damaged, or needs a newer crewgate: "
                f"{one_line(str(error), 200)}"
            ) from None

    def latest(self, workflow: str) -> Recorded | None:
        paths = self.verdict_paths(workflow)
        return Recorded(paths[-1], self.read(paths[-1])) if paths else None

    def append(self, verdict: Verdict) -> Recorded:
        """Add the workflow's next verdict. Of racing writers one wins, and the others retry."""
        self._repository.require_identity()
        workflow = verdict.pmo_verdict.workflow
        content = to_yaml(verdict.document()).encode()
        blob = self._repository.text("hash-object", "-w", "--stdin", stdin=content)
        for _ in range(_APPEND_ATTEMPTS):
            self._refresh()
            path = _verdict_path(workflow, max(self._numbers(workflow), default=0) + 1)
            message = (
                f"Record {verdict.status} for {workflow}\n\n"
                f"Workflow: {workflow}\nGate: {verdict.gate}\nJudged: {verdict.subject.head}\n"
            )
            try:
                self._commit(path, blob, message)
            except branches.BranchMoved:
                time.sleep(random.uniform(0, 0.1))
            else:
                return Recorded(path, verdict)
        raise CrewgateError(f"the ledger {self.name} keeps moving: run the command again")

    def _commit(self, path: str, blob: str, message: str) -> None:
        # Only the trees on the way to `path` are written, so the cost ignores the ledger's size.
        entry, folder = Entry("100644", blob), path
        while folder:
            folder, _, name = folder.rpartition("/")
            rows = "".join(
                f"{child.mode} {'tree' if child.is_folder else 'blob'} {child.oid}\t{child_name}\0"
                for child_name, child in (self._children(folder) | {name: entry}).items()
            )
            entry = Entry("040000", self._repository.text("mktree", "-z", stdin=encode(rows)))
        parents = [self.tip] if self.tip else []
        commit = self._repository.write_commit(entry.oid, parents, message, author="pmo")
        branches.move(self._repository, self.name, commit, self.tip)
        self._refresh()

    def _refresh(self) -> None:
        self.tip = self._repository.optional("show-ref", "--verify", "--hash", self.ref)
        self._snapshot = CommitSnapshot(self._repository, self.tip) if self.tip else None

    def _children(self, folder: str) -> dict[str, Entry]:
        return self._snapshot.children(folder) if self._snapshot else {}

    def _numbers(self, workflow: str) -> list[int]:
        matches = map(_VERDICT_FILE.fullmatch, self._children(f"verdicts/{workflow}"))
        return sorted(int(match[1]) for match in matches if match)


def _verdict_path(workflow: str, number: int) -> str:
    return f"verdicts/{workflow}/{number:03}.yaml"
