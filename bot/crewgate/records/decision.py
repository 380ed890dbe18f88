"""A human's answer to one escalation, as the ledger stores it."""

import datetime
from enum import StrEnum
from typing import Literal

from crewgate.records.base import Record
from crewgate.records.seals import Link


class Choice(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"

    @property
    def past(self) -> str:
        return "approved" if self is Choice.APPROVE else "rejected"


class Ruling(Record):
    """Who decided what, and why. Every finding that it covers quotes it."""

    workflow: str
    escalation: str  # the ledger's path of the verdict that it answers
    choice: Choice
    by: str
    established: str  # how `by` is known
    reason: str
    date: datetime.date
    until: datetime.date | None = None  # its last day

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
    previous: Link | None = None
    seal: str | None = None
