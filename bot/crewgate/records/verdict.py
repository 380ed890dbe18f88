"""The verdict, as the ledger stores it."""

import datetime
from typing import Literal

from crewgate.records.base import Gate, Record, Status
from crewgate.records.dossier import Dossier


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


class Verdict(Record):
    pmo_verdict: PmoVerdict
    format: Literal[1] = 1
    gate: Gate
    date: datetime.date
    crewgate: str
    findings: list[Finding] = []
    waived: list[Finding] = []
    subject: Subject
    dossier: Dossier = Dossier()

    @property
    def status(self) -> Status:
        return self.pmo_verdict.status
