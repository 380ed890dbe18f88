"""One workflow's whole history, in every ledger that holds it."""

import datetime
from contextlib import suppress

from crewgate.contracts.loader import load_policy
from crewgate.contracts.policy import is_contract_path
from crewgate.errors import ConfigError
from crewgate.gate.ledgers import all_ledgers, unknown_workflow
from crewgate.gate.overview.flow import crew_flow
from crewgate.gate.overview.links import forge_home
from crewgate.gate.overview.summaries import summarise
from crewgate.gate.overview.totals import FORMAT, Row, as_row
from crewgate.records.verdict import Verdict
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
    row = as_row(ledger, summarise(ledger, workflow), forge_home(repository, ledger))
    history: list[Row] = []
    verdicts = []
    policies: dict[str, list[Row]] = {}
    for path in ledger.verdict_paths(workflow):
        with suppress(DamagedRecord):  # the summary lists it among its problems
            verdicts.append(verdict := ledger.read(path))
            subject = verdict.subject
            if not policies.get(subject.policy):
                policies[subject.policy] = _rules(repository, subject.base, verdict)
            cited = _cited(policies[subject.policy], verdict)
            history.append({"path": path, "verdict": verdict.document(), "rules": cited})
        if ledger.entry(answer := decision_path(path)):
            with suppress(DamagedRecord):
                history.append(
                    {"path": answer, "decision": ledger.read_decision(answer).document()}
                )
    base = row["subject"] and row["subject"]["base"]
    rules = _rules(repository, base, verdicts[-1]) if base and verdicts else []
    return {**row, "history": history, "rules": rules, "flow": crew_flow(workflow, verdicts)}


def _cited(rules: list[Row], verdict: Verdict) -> list[Row]:
    """Ids follow position, so an older verdict's FORB-01 may not be today's."""
    names = {(each.module, each.rule) for each in (*verdict.findings, *verdict.waived)}
    return [rule for rule in rules if (rule["module"], rule["rule"]) in names]


def _rules(repository: Repository, base: str, verdict: Verdict) -> list[Row]:
    """Where each contract's rule is written, in the commit that the policy was read from."""
    if not existing_commits(repository, [base]):
        return []
    try:
        modules = load_policy(
            CommitSnapshot(repository, base), copies=verdict.inherited or ()
        ).modules
    except ConfigError:
        return []  # the judged change was the repair
    return [
        {"module": m.name, "rule": rule.id, "commit": base, "path": m.file, "line": rule.line}
        for m in modules
        if is_contract_path(m.file)  # an inherited one is in another repository
        for rule in m.rules
    ]
