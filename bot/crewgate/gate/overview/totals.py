"""Every workflow, those that wait for a human first."""

import datetime
from collections import Counter
from collections.abc import Iterator
from typing import Any

from crewgate.gate.ledgers import all_ledgers, is_remote
from crewgate.gate.overview.cache import summaries
from crewgate.gate.overview.checkout import checked_out_findings
from crewgate.gate.overview.links import forge_home, links
from crewgate.gate.overview.summaries import Summary
from crewgate.records.base import Status
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger

Row = dict[str, Any]

FORMAT = 1
_EXPIRY_NOTICE_DAYS = 14
_BY_URGENCY = ["ESCALADE", None, "NON_CONFORME", "RESERVE", "GO"]


def overview(repository: Repository, today: datetime.date) -> Row:
    ledgers = all_ledgers(repository)
    found = summaries(repository, ledgers)
    homes = {ledger: forge_home(repository, ledger) for ledger in ledgers}
    rows = [as_row(ledger, summary, homes[ledger]) for ledger, summary in found]
    rows.sort(key=lambda row: row["date"] or "", reverse=True)
    rows.sort(key=_urgency)
    statuses = Counter(row["status"] for row in rows)
    broken = Counter((each["rule"], each["module"]) for row in rows for each in row["broken_rules"])
    rework: Counter[str] = Counter()
    for row in rows:
        rework.update(row["rework"])
    return {
        "format": FORMAT,
        "date": str(today),
        "ledgers": [{**where(ledger), "ref": ledger.ref, "tip": ledger.tip} for ledger in ledgers],
        "totals": {
            "workflows": len(rows),
            "verdicts": sum(row["verdicts"] for row in rows),
            "needs_human": sum(row["needs_human"] for row in rows),
            "closed": sum(row["closed"] for row in rows),
            "by_status": {status.value: statuses[status.value] for status in Status},
        },
        "most_broken_rules": [
            {"rule": rule, "module": module, "workflows": count}
            for (rule, module), count in broken.most_common()
        ],
        "rework": [{"agent": agent, "rounds": rounds} for agent, rounds in rework.most_common()],
        "expiring": sorted(_expiring(rows, today), key=lambda waiver: waiver["days_left"]),
        "problems": [
            {"ledger": row["ledger"], "workflow": row["workflow"], **problem}
            for row in rows
            for problem in row["problems"]
        ],
        "checked_out": list(checked_out_findings(repository, found)),
        "workflows": rows,
    }


def as_row(ledger: Ledger, summary: Summary, home: str | None) -> Row:
    on_forge = links(home, summary["subject"], summary["has_escalated"])
    return {"workflow": summary["workflow"], **where(ledger), **summary, "links": on_forge}


def where(ledger: Ledger) -> Row:
    return {"ledger": ledger.name, "remote": is_remote(ledger)}


def _urgency(row: Row) -> tuple[object, ...]:
    return row["closed"], _BY_URGENCY.index(row["status"]), row["waiting_since"] or ""


def _expiring(rows: list[Row], today: datetime.date) -> Iterator[Row]:
    """Waivers near their last day. Those past it stay listed while their workflow is open."""
    for row in rows:
        for decision in row["decisions"]:
            if decision["until"] and decision["waives"]:
                left = (datetime.date.fromisoformat(decision["until"]) - today).days
                if left <= _EXPIRY_NOTICE_DAYS and (left >= 0 or not row["closed"]):
                    yield {**decision, "ledger": row["ledger"], "days_left": left}
