"""A human's decision, as the ledger stores it."""

import datetime
from enum import StrEnum
from typing import Literal

from crewgate.records.base import Record
from crewgate.records.seals import CloneView, Link


class Choice(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    ANSWER = "answer"  # to an agent's question. Like a rejection, it sends the work back
    REVOKE = "revoke"

    @property
    def past(self) -> str:
        return f"{self.removesuffix('e')}ed"


class RequiredApprovers(Record):
    """Whose approvals a finding takes, where its rule or its contract says so."""

    names: list[str] = []  # none: the policy's
    needed: int = 1
    given: list[str] = []  # who has approved so far


class Ruling(Record):
    """Who decided what, and why. Every finding that it covers quotes it."""

    workflow: str
    escalation: str  # the ledger's path of the verdict that the human was shown
    choice: Choice
    by: str
    established: str  # how `by` is known
    reason: str
    date: datetime.date
    until: datetime.date | None = None  # its last day
    findings: list[str] | None = None  # fingerprints, if it is about only some that were shown
    revokes: str | None = None  # the `escalation` of the decision that it takes back

    def holds_on(self, day: datetime.date) -> bool:
        return self.until is None or day <= self.until

    def describe(self) -> str:
        limit = f", until {self.until}" if self.until else ""
        return f"{self.choice.past} by {self.by} on {self.date}{limit}: {self.reason}"


class Lapse(Record):
    """A decision that no longer covers a finding."""

    why: str
    decision: Ruling


class Covered(Record):
    """One finding that the escalation showed."""

    rule: str
    module: str | None = None
    path: str | None = None
    about: str | None = None
    binding: str


class Decision(Record):
    pmo_decision: Ruling
    format: Literal[1] = 1
    covers: list[Covered]
    files: dict[str, str] = {}  # a digest of each bound file's old and new content
    seen: CloneView | None = None
    previous: Link | None = None
    seal: str | None = None
