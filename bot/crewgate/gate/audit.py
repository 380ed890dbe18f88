"""What landed on a branch in a period, and on whose word: the document of `crewgate report`."""

import datetime
import statistics
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import Any

from crewgate.gate.cases import today
from crewgate.gate.history.answer import LandingOutcome
from crewgate.gate.history.changes import BranchHistory
from crewgate.gate.history.records import Stored, WorkflowRecords, day_of
from crewgate.records.base import Status
from crewgate.records.cost import Cost, by_agent
from crewgate.records.decision import Choice, Decision
from crewgate.records.verdict import Verdict
from crewgate.repository.git import GitError, Repository

Row = dict[str, Any]

FORMAT = 1
_DAMAGED = "it was edited or damaged, so it counts for nothing: `crewgate verify` tells more"
_HOUR = 3600
_WAITS = {"under 1 hour": _HOUR, "1 to 24 hours": 24 * _HOUR, "1 to 7 days": 7 * 24 * _HOUR}
_LONGEST_WAIT = "over 7 days"


def audit(
    repository: Repository,
    branch: str,
    since: datetime.date,
    until: datetime.date,
    say: Callable[[str], None],
) -> Row:
    if repository.shallow_boundary:
        raise GitError(
            "this clone is shallow, so changes would be missing: `git fetch --unshallow`"
        )
    history, worst_first = BranchHistory(repository, branch, say), list(LandingOutcome)
    changes = sorted(history.of_period(since, until), key=lambda change: change.date)[::-1]
    changes.sort(key=lambda change: worst_first.index(change.outcome))
    outcomes = Counter(change.outcome for change in changes)
    return {
        "format": FORMAT,
        "date": str(today()),
        "since": str(since),
        "until": str(until),
        "branch": branch,
        "tip": history.tip,
        "ledgers": [{"ledger": ledger.name, "tip": ledger.tip} for ledger in history.ledgers],
        "totals": {
            "changes": len(changes),
            "by_agents": sum(bool(change.agents) for change in changes),
            "by_outcome": {outcome.value: outcomes[outcome] for outcome in worst_first},
        },
        "changes": [change.row() for change in changes],
        "figures": _figures(history.workflows, since, until),
        "problems": [
            {"path": f"{workflow.ledger.name}:{path}", "message": _DAMAGED}
            for workflow in history.workflows
            for path in workflow.damaged
        ],
    }


def _figures(workflows: list[WorkflowRecords], since: datetime.date, until: datetime.date) -> Row:
    """Of the period's records, whether or not their changes landed."""
    by_seal: dict[str | None, Stored[Any]] = {  # two ledgers may share the start of a workflow
        stored.record.seal: stored
        for workflow in workflows
        for records in (workflow.verdicts, workflow.decisions)
        for stored in records
        if since <= day_of(stored.time) <= until
    }
    records = sorted(by_seal.values(), key=lambda stored: stored.age)
    decisions = [stored for stored in records if isinstance(stored.record, Decision)]
    verdicts = [s for s in records if isinstance(s.record, Verdict) and not s.record.abandoned]
    stops = [
        (stored.record, finding)
        for stored in verdicts
        for finding in stored.record.findings
        if not finding.status.may_merge
    ]
    waits = [wait for wait in map(_wait, decisions) if wait is not None]
    lengths = Counter(
        next((name for name, most in _WAITS.items() if wait < most), _LONGEST_WAIT)
        for wait in waits
    )
    return {
        "verdicts_by_week": _by_week(verdicts),
        "stops_by_rule": _workflows_by((each.name, verdict) for verdict, each in stops),
        "stops_by_agent": _workflows_by(
            (each.agent or verdict.subject.claimed_by or "(no agent)", verdict)
            for verdict, each in stops
        ),
        "time_to_decision": {
            "median_seconds": statistics.median(waits) if waits else None,
            "decisions": {name: lengths[name] for name in [*_WAITS, _LONGEST_WAIT]},
        },
        "cost_by_agent": [cost.document() for cost in _costs(verdicts)],
    }


def _by_week(verdicts: list[Stored[Verdict]]) -> list[Row]:
    """Each week from the first verdict to the last, named by its Monday."""
    days = [(day_of(stored.time), stored.record.status) for stored in verdicts]
    counts = Counter((day.toordinal() - day.weekday(), status) for day, status in days)
    mondays = [monday for monday, _ in counts]
    return [
        {
            "week": str(datetime.date.fromordinal(monday)),
            "verdicts": {status.value: counts[monday, status] for status in Status},
        }
        for monday in (range(min(mondays), max(mondays) + 1, 7) if mondays else ())
    ]


def _workflows_by(stops: Iterable[tuple[str, Verdict]]) -> dict[str, int]:
    """A workflow counts once, however often it was judged."""
    pairs = sorted({(name, verdict.pmo_verdict.workflow) for name, verdict in stops})
    return dict(Counter(name for name, _ in pairs).most_common())


def _wait(decision: Stored[Decision]) -> int | None:
    """Seconds since the first of the escalations that the decision ends."""
    earlier = [each for each in decision.workflow.verdicts if each.position < decision.position]
    waiting = list(takewhile(lambda stored: stored.record.escalated, reversed(earlier)))
    if not waiting or decision.record.pmo_decision.choice is Choice.REVOKE:
        return None
    return max(decision.time - waiting[-1].time, 0)


def _costs(verdicts: list[Stored[Verdict]]) -> list[Cost]:
    """A verdict holds its run's cost so far, so each run's last one counts."""
    runs = {
        (stored.workflow.name, stored.record.dossier.run): stored.record.dossier.costs
        for stored in verdicts
        if stored.record.dossier.costs
    }
    costs = by_agent(cost for run in runs.values() for cost in run)
    return sorted(costs, key=lambda cost: -cost.prompt_tokens - cost.reply_tokens)
