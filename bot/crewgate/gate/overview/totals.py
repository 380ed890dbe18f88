"""Every workflow, with expired waivers and those that wait for a human first."""

import datetime
from collections import Counter
from collections.abc import Iterator
from typing import Any

from crewgate.gate.history.standing import no_longer_waived
from crewgate.gate.ledgers import all_ledgers, is_forges, is_remote
from crewgate.gate.overview.links import forge_home, links
from crewgate.gate.overview.summaries import (
    Copy,
    Summary,
    brief,
    distinct_histories,
    summaries,
)
from crewgate.records.base import Status
from crewgate.records.names import agent_branch, synthesis_branch
from crewgate.repository import branches
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger

Row = dict[str, Any]
FORMAT = 1
_EXPIRY_NOTICE_DAYS = 14
_BY_URGENCY = ["ESCALADE", None, "NON_CONFORME", "RESERVE", "GO"]


def overview(repository: Repository, today: datetime.date) -> Row:
    ledgers = all_ledgers(repository)
    copies: dict[str, list[Copy]] = {}
    for ledger, summary in summaries(repository, ledgers):
        copies.setdefault(summary["workflow"], []).append((ledger, summary))
    histories = [distinct_histories(copy) for copy in copies.values()]
    homes = {ledger: forge_home(repository, ledger) for ledger in ledgers}
    rows: list[Row] = [
        as_row(ledger, summary, homes[ledger], today) | {"also_in": [copy.name for copy, _ in rest]}
        for (ledger, summary), *rest in histories
    ]
    rows.sort(key=lambda row: row["date"] or "", reverse=True)
    rows.sort(key=_urgency)
    statuses = Counter(row["status"] for row in rows)
    broken = Counter((rule["rule"], rule["module"]) for row in rows for rule in row["broken_rules"])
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
            "waiver_expired": sum(row["waiver_expired"] for row in rows),
            "closed": sum(row["closed"] for row in rows),
            "by_status": {status.value: statuses[status.value] for status in Status},
        },
        "most_broken_rules": [
            {"rule": rule, "module": module, "workflows": count}
            for (rule, module), count in broken.most_common()
        ],
        "rework": [{"agent": agent, "rounds": rounds} for agent, rounds in rework.most_common()],
        "expiring": sorted(
            (waiver for row in rows for waiver in _expiring(row, today)),
            key=lambda waiver: waiver["days_left"],
        ),
        "problems": [
            {"ledger": row["ledger"], "workflow": row["workflow"], **problem}
            for row in rows
            for problem in row["problems"]
        ],
        **_checked_out(repository, {ledger.name: ledger for ledger in ledgers}, rows, today),
        "workflows": rows,
    }


def as_row(ledger: Ledger, summary: Summary, home: str | None, today: datetime.date) -> Row:
    row: Row = {"workflow": summary["workflow"], **where(ledger), **summary}
    lapse = None if summary["abandoned"] else summary["lapse"]
    lapse = lapse if lapse and lapse["date"] <= str(today) else None
    is_revoked = bool(lapse and lapse["date"] == summary["date"])
    row |= {
        "links": links(home, summary["subject"], summary["has_escalated"], summary["issue"]),
        "waiver_expired": bool(lapse) and not is_revoked,
        "waiver_revoked": is_revoked,
        "has_lapsed": bool(lapse) and not summary["needs_human"],  # and no verdict has asked again
        "how_to_decide": _how_to_decide(ledger, summary) if summary["needs_human"] else None,
    }
    if lapse and Status(row["status"]).may_merge:
        how = _how_to_decide(ledger, summary)
        again = "/pmo judge, then " if how["command"].startswith("/pmo") else ""
        row |= {
            "status": Status.ESCALADE.value if is_revoked else row["status"],
            "reason": lapse["why"],
            "required_action": f"Mend it, or decide again {how['where']}: {again}{how['command']}",
        }
    return row


def where(ledger: Ledger) -> Row:
    return {"ledger": ledger.name, "remote": is_remote(ledger)}


def _how_to_decide(ledger: Ledger, summary: Summary) -> dict[str, str]:
    if is_forges(ledger, (summary["subject"] or {}).get("pull_request")):
        return {
            "where": "on the pull request or its issue",
            "command": "/pmo approve|reject REASON",
        }
    return {
        "where": "in the clone that judged it" if is_remote(ledger) else "in a terminal",
        "command": f"crewgate resolve {summary['workflow']} approve|reject --reason TEXT",
    }


def _urgency(row: Row) -> tuple[object, ...]:
    if row["has_lapsed"]:
        return (0,)
    return 1, row["closed"], _BY_URGENCY.index(row["status"]), row["waiting_since"] or ""


def _expiring(row: Row, today: datetime.date) -> Iterator[Row]:
    """Waivers near or past their last day. Work that was abandoned needs none."""
    for decision in () if row["abandoned"] else row["decisions"]:
        if decision["until"] and decision["waives"]:
            left = (datetime.date.fromisoformat(decision["until"]) - today).days
            if left <= _EXPIRY_NOTICE_DAYS:
                yield {**decision, "ledger": row["ledger"], "days_left": left}


def _checked_out(
    repository: Repository, ledgers: dict[str, Ledger], rows: list[Row], today: datetime.date
) -> Row:
    """The open workflows of HEAD, and their findings. On an agent's branch, only that agent's."""
    commit, branch = repository.find_commit("HEAD"), branches.branch_name(repository, "HEAD") or ""
    workflows, findings = [], []
    for row in rows:
        workflow, subject, path = row["workflow"], row["subject"], row["path"]
        if not subject or row["closed"]:
            continue
        # A pull request from a fork's main is no verdict on ours.
        is_named = branch == subject["head_ref"] != subject["base_ref"]
        is_named |= branch == synthesis_branch(workflow)
        is_whole = is_named or commit == subject["head"]
        if not is_whole and not branch.startswith(agent_branch(workflow, "")):
            continue
        own = None if is_whole else branch.removeprefix(agent_branch(workflow, ""))
        source = {"workflow": workflow, "ledger": row["ledger"]}
        if is_named or own or not branch:  # any other branch at that commit starts new work
            agent = own or subject["claimed_by"]
            workflows.append({**source, "remote": row["remote"], "agent": agent})
        has_lapsed = row["waiver_expired"] or row["waiver_revoked"]
        if row["finding_count"] or has_lapsed:
            ledger = ledgers[row["ledger"]]
            verdict = ledger.read(path)
            again = []
            if has_lapsed and not row["problems"]:
                again = no_longer_waived(verdict, ledger.decisions(workflow), today)
            findings += [
                {**source, "verdict": path, "commit": subject["head"], **brief(finding)}
                for finding in [*verdict.findings, *again]
                if own in (None, finding.agent)
            ]
    return {"checked_out": findings, "checked_out_workflows": workflows}
