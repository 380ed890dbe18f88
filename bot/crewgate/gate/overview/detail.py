"""One workflow's whole history, and any other that a ledger holds under its name."""

import datetime
from contextlib import suppress

import msgspec

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError
from crewgate.contracts.loader import load_policy
from crewgate.contracts.policy import Module, is_contract_path
from crewgate.gate.ledgers import all_ledgers, unknown_workflow
from crewgate.gate.overview.links import forge_home
from crewgate.gate.overview.summaries import Summary, distinct_histories, summarise
from crewgate.gate.overview.totals import FORMAT, Row, as_row
from crewgate.records.dossier import Dossier
from crewgate.records.names import agent_branch, synthesis_branch
from crewgate.records.verdict import Verdict
from crewgate.repository import branches
from crewgate.repository.git import GitError, Repository
from crewgate.repository.ledger import DamagedRecord, Ledger, decision_path
from crewgate.repository.mainline import existing_commits
from crewgate.repository.snapshots import CommitSnapshot


def workflow_detail(repository: Repository, workflow: str, today: datetime.date) -> Row:
    ledgers = all_ledgers(repository)
    copies = [(each, summarise(each, workflow)) for each in ledgers if each.verdict_paths(workflow)]
    if not copies:
        raise unknown_workflow(workflow, ledgers)
    landings = _landings(repository, workflow)
    rows = [
        _row(repository, *copy, today) | {"landings": landings}
        for copy in distinct_histories(copies)
    ]
    return {"format": FORMAT, "date": str(today), "workflows": rows}


def _landings(repository: Repository, workflow: str) -> list[Row]:
    """As the audit report has them. Empty where there is no default branch."""
    # The overview is polled, and needs none of this.
    from crewgate.gate.history.changes import BranchHistory

    with suppress(GitError):
        history = BranchHistory(repository, branches.base_branch(repository, None))
        return [change.row() for change in history.of_workflow(workflow)]
    return []


def _row(repository: Repository, ledger: Ledger, summary: Summary, today: datetime.date) -> Row:
    workflow = summary["workflow"]
    row = as_row(ledger, summary, forge_home(repository, ledger), today)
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
    names = {(finding.module, finding.rule) for finding in (*verdict.findings, *verdict.waived)}
    return [rule for rule in rules if (rule["module"], rule["rule"]) in names]


def _rules(repository: Repository, base: str, verdict: Verdict) -> list[Row]:
    """Where each contract's rule is written, in the commit that the policy was read from."""
    if not existing_commits(repository, [base]):
        return []
    tree = CommitSnapshot(repository, base)
    try:
        modules = load_policy(tree, copies=verdict.inherited or ()).modules
    except ConfigError:
        return []  # the judged change was the repair
    return [
        {"module": module.name, "rule": rule, "commit": base, "path": module.file, "line": line}
        for module in modules
        if is_contract_path(module.file)  # an inherited one is in another repository
        for rule, line in _lines(module, tree).items()
    ]


def _lines(module: Module, tree: CommitSnapshot) -> dict[str, int]:
    lines = {rule.id: rule.line for rule in module.rules}
    if module.interfaces and (entry := tree.entry(module.file)):
        contract = Document(module.file, tree.read(entry))
        lines["INTERFACE"] = contract.line(["code_contract", "interfaces"])
    return lines


def crew_flow(workflow: str, verdicts: list[Verdict]) -> Row | None:
    """The latest run. None where no crew worked."""
    runs = [verdict for verdict in verdicts if verdict.dossier.plan]
    if not runs:
        return None
    dossier, subject = runs[-1].dossier, runs[-1].subject
    names = dict.fromkeys(task.agent for task in dossier.plan)
    assumptions = {
        (each.agent, text): None for each in dossier.deliveries for text in each.assumptions
    }
    # A settled conflict leaves the dossier, and is still part of the story.
    conflicts = {
        msgspec.json.encode(conflict): {
            **conflict.document(),
            "positions": [
                {**position.document(), "commit": _last_commit(verdict.dossier, position.agent)}
                for position in conflict.positions
            ],
            "open": conflict in verdicts[-1].dossier.conflicts and bool(verdicts[-1].escalated),
        }
        for verdict in runs
        for conflict in verdict.dossier.conflicts
    }
    return {
        "start": subject.merge_base or subject.base,
        "synthesis": {"branch": synthesis_branch(workflow), "commit": subject.head},
        "agents": [_agent(workflow, name, dossier) for name in names],
        "assumptions": [{"agent": agent, "text": text} for agent, text in assumptions],
        "conflicts": list(conflicts.values()),
    }


def _agent(workflow: str, name: str, dossier: Dossier) -> Row:
    deliveries = [delivery for delivery in dossier.deliveries if delivery.agent == name]
    outcomes = {task.task: None for task in dossier.plan if task.agent == name} | {
        delivery.task: delivery.outcome.value for delivery in deliveries
    }
    return {
        "agent": name,
        "branch": agent_branch(workflow, name),
        "commit": _last_commit(dossier, name),
        "files": sorted({path for delivery in deliveries for path in delivery.files}),
        "tasks": [{"task": task, "outcome": outcome} for task, outcome in outcomes.items()],
        "rounds": len({delivery.round for delivery in deliveries}),
    }


def _last_commit(dossier: Dossier, agent: str) -> str | None:
    commits = (each.commit for each in reversed(dossier.deliveries) if each.agent == agent)
    return next(filter(None, commits), None)
