"""The ledger: an orphan branch that only ever gains files."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import structs

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError, CrewgateError
from crewgate.base.lazy import lazy_regex
from crewgate.base.text import one_line
from crewgate.records import seals
from crewgate.records.change import Entry
from crewgate.records.decision import Decision
from crewgate.records.verdict import Subject, Verdict
from crewgate.repository import branches
from crewgate.repository.changes import parse_trailers
from crewgate.repository.git import GitError, Repository, decode, encode
from crewgate.repository.snapshots import CommitSnapshot

DEFAULT_BRANCH = "pmo/verdicts"
_VERDICT_FILE = lazy_regex(r"(\d{3,18})\.yaml")
_DECISION_FILE = lazy_regex(r"(\d{3,18})\.decision\.yaml")
_SEALED_AT = lazy_regex(r"\0(\d+)\n[^\0]*?^Seal: (\S+)$", re.MULTILINE)
_APPEND_ATTEMPTS = 200

R = TypeVar("R", Verdict, Decision)


class DamagedRecord(CrewgateError):
    pass


class Overtaken(CrewgateError):
    """The workflow moved on while its record was being made."""


class Recorded(NamedTuple):
    path: str
    verdict: Verdict


def decision_path(escalation: str) -> str:
    """An escalation has one answer, which lies beside it."""
    return escalation.removesuffix(".yaml") + ".decision.yaml"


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
        if branch != DEFAULT_BRANCH and set(ledger.children("")) - {"verdicts"}:
            return cls.local(repository)
        return ledger

    @classmethod
    def remotes(cls, repository: Repository, branch: str = DEFAULT_BRANCH) -> list["Ledger"]:
        refs = branches.list_refs(repository, f"refs/remotes/*/{branch}")
        return [cls(repository, ref) for ref in refs]

    def entry(self, path: str) -> Entry | None:
        return self._snapshot.entry(path) if self._snapshot else None

    def children(self, folder: str) -> dict[str, Entry]:
        return self._snapshot.children(folder) if self._snapshot else {}

    def content(self, path: str) -> bytes:
        entry = self.entry(path)
        return self._repository.read_object(entry.oid) if entry and entry.is_file else b""

    def workflows(self) -> list[str]:
        return sorted(name for name, entry in self.children("verdicts").items() if entry.is_folder)

    def verdict_paths(self, workflow: str) -> list[str]:
        """Oldest first."""
        return list(self._numbered(workflow, _VERDICT_FILE).values())

    def decision_paths(self, workflow: str) -> list[str]:
        return list(self._numbered(workflow, _DECISION_FILE).values())

    def read(self, path: str) -> Verdict:
        return self.parse(path, Verdict)

    def read_decision(self, path: str) -> Decision:
        # A decision lifts findings, so one that was touched counts for nothing.
        self.require_intact(path)
        return self.parse(path, Decision)

    def parse(self, path: str, model: type[R]) -> R:
        from crewgate.base.yaml_text import read_typed

        content = self.content(path)
        try:
            if not seals.is_intact(path, content):
                Document(path, content)  # holds what crewgate did not write to the limits
            return msgspec.convert(read_typed(content), model)
        except (ConfigError, ValueError) as error:
            raise DamagedRecord(
                f"{self.name}:{path} is damaged, or needs a newer crewgate: "
                f"{one_line(str(error), 200)}"
            ) from None

    def require_intact(self, path: str) -> None:
        if not seals.is_intact(path, self.content(path)):
            raise DamagedRecord(f"{self.name}:{path} was edited: `crewgate verify` tells more")

    def latest(self, workflow: str) -> Recorded | None:
        paths = self.verdict_paths(workflow)
        return Recorded(paths[-1], self.read(paths[-1])) if paths else None

    def decisions(self, workflow: str) -> list[Decision]:
        """Oldest first."""
        return [self.read_decision(path) for path in self.decision_paths(workflow)]

    def times(self) -> dict[str, int]:
        """By seal, when each record was committed, in seconds. Oldest first."""
        flags = ("--first-parent", "--reverse", "--no-commit-header", "--format=%x00%ct%n%B")
        log = self._repository.text("rev-list", *flags, self.tip, "--") if self.tip else ""
        return {seal: int(time) for time, seal in _SEALED_AT.findall(log)}

    def append(self, verdict: Verdict) -> Recorded:
        """Add the workflow's next verdict. What comes back is the verdict with its seal."""
        workflow = verdict.pmo_verdict.workflow

        def next_path() -> str:
            if len(self.decision_paths(workflow)) != verdict.subject.decisions:
                raise Overtaken(f"a human decided on {workflow} meanwhile: judge it again")
            number = max(self._numbered(workflow, _VERDICT_FILE), default=0) + 1
            return f"verdicts/{workflow}/{number:03}.yaml"

        message = (
            f"Record {verdict.status} for {workflow}\n\n"
            f"Workflow: {workflow}\nGate: {verdict.gate}\nJudged: {verdict.subject.head}\n"
        )
        return Recorded(*self._append(verdict, verdict.subject, next_path, message))

    def append_decision(self, decision: Decision) -> Decision:
        """Add the answer to an escalation, which must still be the workflow's last word."""
        ruling = decision.pmo_decision
        path = decision_path(ruling.escalation)

        def free_path() -> str:
            if self.verdict_paths(ruling.workflow)[-1:] != [ruling.escalation] or self.entry(path):
                raise Overtaken(
                    f"{ruling.workflow} was judged or decided again meanwhile: "
                    f"read `crewgate status {ruling.workflow}`, then decide"
                )
            return path

        message = f"Record a decision on {ruling.workflow}\n\nWorkflow: {ruling.workflow}\n"
        return self._append(decision, self.read(ruling.escalation).subject, free_path, message)[1]

    def _seen(self, subject: Subject) -> seals.CloneView | None:
        if subject.pull_request:
            return None  # the forge knows when it lands
        tips = {}
        for name in dict.fromkeys([None, subject.base_ref]):
            with suppress(GitError):  # there is no such branch here
                ref = branches.base_branch(self._repository, name)
                tips[branches.without_remote(self._repository, ref)] = self._repository.commit(ref)
        holders = ("for-each-ref", "--count=1", f"--contains={subject.head}", "refs/remotes/")
        return seals.CloneView(tips=tips, pushed=bool(self._repository.optional(*holders)))

    def _append(
        self, record: R, subject: Subject, find_path: Callable[[], str], message: str
    ) -> tuple[str, R]:
        """Of racing writers one wins, and the others start again from its commit."""
        self._repository.require_identity()
        record = structs.replace(record, seen=self._seen(subject))
        document = record.document()
        for attempt in range(_APPEND_ATTEMPTS):
            self._refresh()
            path, previous = find_path(), self._last_link()
            content, seal = seals.sealed(path, document, previous)
            try:
                self._commit(path, content, f"{message}Record: {path}\nSeal: {seal}\n")
            except branches.BranchMoved:
                import random  # slow to import, and few appends lose a race

                time.sleep(random.uniform(0, min(0.05 * (attempt + 1), 1)))
            else:
                return path, structs.replace(record, previous=previous, seal=seal)
        raise CrewgateError(f"the ledger {self.name} keeps moving: run the command again")

    def _last_link(self) -> seals.Link | None:
        # Other commits lie between the records of a ledger that is kept on the main branch.
        search = ("rev-list", "-1", "--first-parent", "--grep=^Seal: sha256:")
        commit = self.tip and self._repository.text(*search, self.tip, "--")
        trailers = parse_trailers(decode(self._repository.read_object(commit))) if commit else {}
        if "record" not in trailers or "seal" not in trailers:
            return None
        return seals.Link(path=trailers["record"][-1], seal=trailers["seal"][-1])

    def _commit(self, path: str, content: bytes, message: str) -> None:
        from crewgate.repository.signing import write_signed_commit  # most runs record nothing

        # Only the trees on the way to `path` are written, however many records there are.
        blob = self._repository.text("hash-object", "-w", "--stdin", stdin=content)
        entry, folder = Entry("100644", blob), path
        while folder:
            folder, _, name = folder.rpartition("/")
            rows = "".join(
                f"{child.mode} {_kind(child)} {child.oid}\t{child_name}\0"
                for child_name, child in (self.children(folder) | {name: entry}).items()
            )
            entry = Entry("040000", self._repository.text("mktree", "-z", stdin=encode(rows)))
        parents = [self.tip] if self.tip else []
        commit = write_signed_commit(self._repository, entry.oid, parents, message, author="pmo")
        branches.move(self._repository, self.name, commit, self.tip)
        self._open(commit)

    def _refresh(self) -> None:
        self._open(self._repository.optional("show-ref", "--verify", "--hash", self.ref))

    def _open(self, tip: str | None) -> None:
        self.tip = tip
        self._snapshot = CommitSnapshot(self._repository, tip) if tip else None

    def _numbered(self, workflow: str, pattern: re.Pattern[str]) -> dict[int, str]:
        folder = f"verdicts/{workflow}"
        matches = filter(None, map(pattern.fullmatch, self.children(folder)))
        return dict(sorted((int(match[1]), f"{folder}/{match[0]}") for match in matches))


def _kind(entry: Entry) -> str:
    return "tree" if entry.is_folder else "commit" if entry.is_submodule else "blob"
