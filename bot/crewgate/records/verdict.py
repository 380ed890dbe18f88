"""The verdict, as the ledger stores it."""

import datetime
from typing import Literal

from msgspec import field

from crewgate.base.text import counted
from crewgate.records.base import Gate, Record, Status
from crewgate.records.decision import Lapse, RequiredApprovers, Ruling
from crewgate.records.dossier import Dossier, ExceptionRequest
from crewgate.records.pinned import PinnedPolicy
from crewgate.records.plan import CheckedCriterion
from crewgate.records.seals import CloneView, Link


class Finding(Record):
    rule: str
    module: str | None = None
    status: Status
    path: str | None = None
    line: int | None = None
    agent: str | None = None
    message: str
    rule_text: str
    required_action: str
    about: str | None = None  # tells apart the findings of one rule in one place
    fingerprint: str = ""  # set by the judge; the same when lines shift
    binding: str = ""  # set by the judge; digests of the rule and of the content, for decisions
    exception: ExceptionRequest | None = None  # the request that sends it to a human
    decision: Ruling | None = None  # the approval that waives it, or the rejection
    lapsed: Lapse | None = None
    approvers: RequiredApprovers | None = None  # set by the judge

    @property
    def name(self) -> str:
        """Tells apart the rules of different modules, which share ids such as FORB-01."""
        return f"{self.module}/{self.rule}" if self.module else self.rule

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path or ""


class PmoVerdict(Record):
    """The canonical form of the governance specification: exactly these five keys."""

    workflow: str
    status: Status
    reason: str
    required_action: str
    escalation: bool


class Subject(Record):
    """What was judged."""

    base: str
    head: str
    merge_base: str | None = None  # none: the whole tree was judged
    head_ref: str | None = None
    base_ref: str | None = None
    tree: str
    change: str
    policy: str
    claimed_by: str | None = None
    pull_request: int | None = None
    checks: list[str] = []  # the names of the commands that had to pass
    decisions: int = 0  # how many the workflow had
    unsigned: list[str] | None = None  # the escalations whose approvals did not count for that
    files: dict[str, str] | None = (
        None  # while a human is asked: the files that a decision would bind
    )


class Basis(Record):
    """What a verdict rests on."""

    changed_files: int
    under_contract: int  # how many of them
    checks: list[str] = []  # the names of those that ran on the judged tree
    evidence_file: str | None = None  # where their results were read, if crewgate ran none
    unread: list[str] | None = None  # the suffixes of the changed source that no rule can read
    proved: list[str] = []  # a sentence for each thing that the evidence proves of the change
    criteria: list[CheckedCriterion] | None = None  # of a crew's story

    @property
    def is_empty(self) -> bool:
        return not (self.under_contract or self.checks)

    def describe(self) -> str:
        files = f"{self.under_contract} of {counted(self.changed_files, 'changed file')}"
        how = f"read from the file {self.evidence_file}, not run" if self.evidence_file else "ran"
        ran = f"{counted(len(self.checks), 'check')} {how} ({', '.join(self.checks)})"
        parts = [f"{files} under a contract", ran if self.checks else "no check ran"]
        if self.unread:
            parts.insert(1, f"source in {', '.join(self.unread)} files was not read")
        if self.criteria and len(self.criteria) > 1:
            met = sum(not each.problem for each in self.criteria)
            return "; ".join([*parts, f"{met} of {len(self.criteria)} criteria met", *self.proved])
        return "; ".join([*parts, *(self.proved or ["nothing was proved"])])


class Authorship(Record):
    """Who made the judged commits. After a squash, nothing else tells."""

    agents: list[str]
    people: list[str]  # the authors of the commits that bear no agent's mark
    commits: int  # merges aside
    title: str  # a digest of the last one's title, which a rebase keeps


class ForgeMerge(Record):
    """The forge's word that it merged a pull request."""

    head: str  # of the pull request
    commit: str  # the last that the merge added to the base
    at: datetime.datetime
    by: str | None = None


class Verdict(Record):
    pmo_verdict: PmoVerdict
    format: Literal[1] = 1
    gate: Gate
    date: datetime.date
    crewgate: str
    rules: int | None = None  # only in verdicts of 0.1.0
    findings: list[Finding] = []
    waived: list[Finding] = []
    basis: Basis | None = None  # the oldest verdicts have none
    subject: Subject
    made: Authorship | None = None
    merged: ForgeMerge | None = None
    dossier: Dossier = field(default_factory=Dossier)
    inherited: list[PinnedPolicy] | None = None  # what the policy extends, for the replay
    abandoned: bool | None = None  # the last verdict again: its pull request closed unmerged
    issue: str | None = None  # on a forge: the address of the workflow's escalation issue
    seen: CloneView | None = None  # the ledger sets these three
    previous: Link | None = None
    seal: str | None = None

    @property
    def status(self) -> Status:
        return self.pmo_verdict.status

    @property
    def escalated(self) -> list[Finding]:
        """What a human is asked to decide.

        Nothing while work remains to be redone, unless a human has begun to decide.
        """
        has_begun = any(finding.decision for finding in [*self.findings, *self.waived])
        if self.abandoned or not (has_begun or self.status is Status.ESCALADE):
            return []
        return [finding for finding in self.findings if finding.status is Status.ESCALADE]

    @property
    def closes(self) -> bool:
        has_landed = self.gate is Gate.CLOSURE and self.status is not Status.ESCALADE
        return has_landed or bool(self.abandoned)
