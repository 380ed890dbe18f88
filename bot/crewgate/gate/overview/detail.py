"""One workflow's whole history, in every ledger that holds it."""

import datetime
from contextlib import suppress

from crewgate.contracts.loader import load_policy
from crewgate.errors import ConfigError
from crewgate.gate.ledgers import all_ledgers, unknown_workflow
from crewgate.gate.overview.summaries import summarise
from crewgate.gate.overview.totals import FORMAT, Row, as_row
from crewgate.repository.git import Repository
from crewgate.repository.ledger import DamagedRecord, Ledger, decision_path
from crewgate.repository.mainline import existing_commits
from crewgate.repository.snapshots import CommitSnapshot


def workflow_detail(repository: Repository, workflow: str, today: datetime.date) -> Row:
    ledgers = all_ledgers(repository)
    holders = {
        ledger.entry(f"verdicts/{workflow}"): ledger
        for ledger in reversed(ledgers)
        if ledger.verdict_paths(workflow)
    }
    if not holders:
        raise unknown_workflow(workflow, ledgers)
    rows = [_row(repository, each, workflow) for each in ledgers if each in holders.values()]
    return {"format": FORMAT, "date": str(today), "workflows": rows}


def _row(repository: Repository, ledger: Ledger, workflow: str) -> Row:
    row = as_row(ledger, summarise(ledger, workflow))
    history = []
    for path in ledger.verdict_paths(workflow):
        with suppress(DamagedRecord):  # the summary lists it among its problems
            history.append({"path": path, "verdict": ledger.read(path).document()})
        if ledger.entry(answer := decision_path(path)):
            with suppress(DamagedRecord):
                history.append(
                    {"path": answer, "decision": ledger.read_decision(answer).document()}
                )
    base = row["subject"] and row["subject"]["base"]
    return {**row, "history": history, "rules": _rules(repository, base) if base else []}


def _rules(repository: Repository, base: str) -> list[Row]:
    """Where each contract's rule is written, in the commit that the policy was read from."""
    if not existing_commits(repository, [base]):
        return []
    try:
        modules = load_policy(CommitSnapshot(repository, base)).modules
    except ConfigError:
        return []  # the judged change was the repair
    return [
        {"module": m.name, "rule": rule.id, "commit": base, "path": m.file, "line": rule.line}
        for m in modules
        for rule in m.rules
    ]
