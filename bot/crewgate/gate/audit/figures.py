"""The period's verdicts and decisions in figures, whether or not their changes landed."""

import datetime
import statistics
from collections import Counter
from collections.abc import Iterable
from typing import Any

from crewgate.gate.audit.records import Period, Records, Stored, day_of
from crewgate.records.base import Status
from crewgate.records.cost import Cost, by_agent
from crewgate.records.decision import Choice
from crewgate.records.verdict import Verdict

Row = dict[str, Any]

_HOUR = 3600
_WAITS = {"under 1 hour": _HOUR, "1 to 24 hours": 24 * _HOUR, "1 to 7 days": 7 * 24 * _HOUR}
_LONGEST_WAIT = "over 7 days"


def figures(records: Records, period: Period) -> Row:
    stored = [record for record in records.distinct() if period.holds(day_of(record.time))]
    decisions = [record for record in stored if record.path.endswith(".decision.yaml")]
    verdicts = {
        record: verdict
        for record in stored
        if not record.path.endswith(".decision.yaml")
        if (verdict := records.verdict(record)) and not verdict.abandoned
    }
    stops = [
        (verdict, finding)
        for verdict in verdicts.values()
        for finding in verdict.findings
        if not finding.status.may_merge
    ]
    waits = [wait for decision in decisions if (wait := _wait(records, decision)) is not None]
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


def _by_week(verdicts: dict[Stored, Verdict]) -> list[Row]:
    """Each week from the first verdict to the last, named by its Monday."""
    days = [(day_of(stored.time), verdict.status) for stored, verdict in verdicts.items()]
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


def _wait(records: Records, stored: Stored) -> int | None:
    """Seconds since the first of the escalations that the decision ends."""
    ledger, decision = stored.ledger, records.decision(stored.ledger, stored.path)
    if not decision or decision.pmo_decision.choice is Choice.REVOKE:
        return None
    ruling, start = decision.pmo_decision, None
    paths = ledger.verdict_paths(ruling.workflow)
    shown = paths.index(ruling.escalation) + 1 if ruling.escalation in paths else 0
    for path in reversed(paths[:shown]):
        earlier = records.stored.get((ledger, path))
        if not (earlier and (verdict := records.verdict(earlier)) and verdict.escalated):
            break
        start = earlier.time
    return None if start is None else max(stored.time - start, 0)


def _costs(verdicts: dict[Stored, Verdict]) -> list[Cost]:
    """A verdict holds its run's cost so far, so each run's last one counts."""
    runs = {
        (verdict.pmo_verdict.workflow, verdict.dossier.run): verdict.dossier.costs
        for _, verdict in sorted(verdicts.items(), key=lambda row: (row[0].time, row[0].position))
        if verdict.dossier.costs
    }
    costs = by_agent(cost for run in runs.values() for cost in run)
    return sorted(costs, key=lambda cost: -cost.prompt_tokens - cost.reply_tokens)
