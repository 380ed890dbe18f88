"""Every record of the ledgers, with the time when it was made."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from crewgate.gate.history.skimming import skim
from crewgate.gate.ledgers import is_remote
from crewgate.gate.parallel import over_cores
from crewgate.records import seals
from crewgate.records.decision import Decision
from crewgate.records.verdict import Verdict
from crewgate.repository.ledger import DamagedRecord, Ledger

R = TypeVar("R", Verdict, Decision)
PROGRESS_STEP = 2000


@dataclass(eq=False)
class WorkflowRecords:
    """One workflow in one ledger, oldest first."""

    ledger: Ledger
    name: str
    verdicts: "list[Stored[Verdict]]" = field(default_factory=list)  # without their long lists
    decisions: "list[Stored[Decision]]" = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Stored(Generic[R]):
    workflow: WorkflowRecords
    path: str
    record: R
    time: int  # of its commit, in seconds
    position: int  # in its ledger

    @property
    def age(self) -> tuple[int, int]:
        """Sorts the oldest first."""
        return self.time, self.position


def day_of(time: float) -> datetime.date:
    return datetime.datetime.fromtimestamp(time, datetime.UTC).date()


def read_workflows(ledgers: list[Ledger], say: Callable[[str], None]) -> list[WorkflowRecords]:
    workflows = _distinct(ledgers)
    records: list[dict[str, Verdict | Decision | None]] = []
    for start in range(0, len(workflows), PROGRESS_STEP):
        batch = workflows[start : start + PROGRESS_STEP]
        records += over_cores(_read, batch) or map(_read, batch)
        if len(workflows) > PROGRESS_STEP:
            say(f"Read {len(records):,} of {len(workflows):,} workflows")
    commits = {
        ledger: {seal: (time, place) for place, (seal, time) in enumerate(ledger.times().items())}
        for ledger in ledgers
    }
    for workflow, found in zip(workflows, records, strict=True):
        for path, record in found.items():
            made = commits[workflow.ledger].get(record.seal or "") if record else None
            if record is None or made is None:
                workflow.damaged.append(path)
            elif isinstance(record, Verdict):
                workflow.verdicts.append(Stored(workflow, path, record, *made))
            else:
                workflow.decisions.append(Stored(workflow, path, record, *made))
    return workflows


def _distinct(ledgers: list[Ledger]) -> list[WorkflowRecords]:
    """A copy that is the same as another, or merely behind it, is left out."""
    holders: dict[str, list[Ledger]] = {}
    for ledger in sorted(ledgers, key=is_remote, reverse=True):
        for name in ledger.workflows():
            holders.setdefault(name, []).append(ledger)
    found = []
    for name, copies in holders.items():
        folder = f"verdicts/{name}"
        kept: list[Ledger] = []
        for copy in sorted(copies, key=lambda ledger: -len(ledger.children(folder))):
            files = copy.children(folder).items()
            if not any(files <= other.children(folder).items() for other in kept):
                kept.append(copy)
        found += [WorkflowRecords(ledger, name) for ledger in kept]
    return found


def _read(workflow: WorkflowRecords) -> dict[str, Verdict | Decision | None]:
    """None for a record that was edited or damaged."""
    ledger, found = workflow.ledger, dict[str, Verdict | Decision | None]()
    for path in ledger.verdict_paths(workflow.name) + ledger.decision_paths(workflow.name):
        content = ledger.content(path)
        try:
            if not seals.is_intact(path, content):
                found[path] = None
            elif path.endswith(".decision.yaml"):
                found[path] = ledger.parse(path, Decision)
            else:
                found[path] = skim(ledger, path, content)[0]
        except DamagedRecord:
            found[path] = None
    return found
