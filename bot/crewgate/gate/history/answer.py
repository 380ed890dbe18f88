"""What is known of one change that landed."""

import datetime
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from crewgate.gate.history.records import Stored
from crewgate.gate.history.skimming import described
from crewgate.gate.history.timing import How
from crewgate.gate.signatures import Signatures
from crewgate.records.base import Record, Status
from crewgate.records.decision import Decision
from crewgate.records.verdict import Verdict


class LandingOutcome(StrEnum):
    """The worst first."""

    AGAINST = "against its verdict"
    UNJUDGED = "unjudged"
    UNSIGNED = "signature missing"
    PARTLY = "partly judged"
    UNKNOWN = "unknown"
    AS_JUDGED = "as judged"
    NOTHING_NEW = "nothing new"


class LaterEvent(Record):
    """Something that happened to a change after it landed."""

    date: datetime.date
    kind: str  # a decision's choice, "verdict" or "waiver ended"
    text: str
    record: str


@dataclass(kw_only=True)
class LandedChange:
    before: str | None = None
    commit: str  # the last that it added
    commits: list[str]
    title: str = ""
    date: datetime.date
    is_date_exact: bool = False  # else it landed on that day or later
    how: How | None = None
    landed_by: str | None = None
    agents: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    outcome: LandingOutcome = LandingOutcome.UNJUDGED
    cause: str | None = None  # of any outcome but "as judged"
    is_covered: bool = False  # its verdict saw all of it, under the rules that the branch had
    unjudged_commits: list[str] = field(default_factory=list)  # of one that is partly judged
    workflow: str | None = None
    verdict: Stored[Verdict] | None = None  # the one that it landed under
    decisions: list[Stored[Decision]] = field(default_factory=list)  # in force when it landed
    since: list[LaterEvent] = field(default_factory=list)
    later_status: Status | None = None
    holds: bool = False  # it landed as judged, and nothing since has taken that back
    signatures: Signatures = field(default_factory=lambda: Signatures({}, {}))
    basis: list[str] = field(default_factory=list)  # the records that the verdict rests on

    @property
    def missing_signatures(self) -> list[str]:
        return [path for path in self.basis if path in self.signatures.missing]

    def signature(self, path: str) -> str:
        if path in self.signatures.signers:
            return f"signed by {self.signatures.signers[path]}"
        is_required = path in self.signatures.missing
        return "not signed, though the policy requires it" if is_required else "not signed"

    def row(self) -> dict[str, Any]:
        """Every key is always there."""
        stored = self.verdict
        verdict = stored and stored.record
        basis = verdict and verdict.basis
        findings = verdict.findings if verdict else []
        return {
            "commit": self.commit,
            "date": str(self.date),
            "is_date_exact": self.is_date_exact,
            "title": self.title,
            "commits": len(self.commits),
            "commit_ids": self.commits,
            "agents": self.agents,
            "people": self.people,
            "landed_by": self.landed_by,
            "outcome": self.outcome.value,
            "cause": self.cause,
            "unjudged_commits": self.unjudged_commits,
            "how": self.how,
            "workflow": self.workflow,
            "pull_request": verdict and verdict.subject.pull_request,
            "status": verdict and verdict.status.value,
            "reason": verdict and verdict.pmo_verdict.reason,
            "ledger": stored and stored.workflow.ledger.name,
            "record": stored and stored.path,
            "signature": stored and self.signature(stored.path),
            "rests_on": basis and basis.describe(),
            "proved": basis.proved if basis else [],
            "findings": [
                finding.view({"rule", "module", "status", "path", "rule_text"})
                for finding in findings
            ],
            "decisions": [
                described(each.workflow.ledger, each.record)
                | {"path": each.path, "signature": self.signature(each.path)}
                for each in self.decisions
            ],
            "since": [event.document() for event in self.since],
            "later_status": self.later_status and self.later_status.value,
            "holds": self.holds,
        }
