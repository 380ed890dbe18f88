"""What the client is shown: enough to plan and to confront, and short enough for a model."""

from typing import Any

from crewgate.base.text import shorten
from crewgate.contracts.loader import load_policy
from crewgate.crews import Crew
from crewgate.crews.loader import crew_paths, read_crew
from crewgate.orchestrator.external import DirectedRun
from crewgate.orchestrator.state.commit_messages import safe
from crewgate.records.dossier import Delivery
from crewgate.records.names import synthesis_branch
from crewgate.records.verdict import Verdict
from crewgate.repository.changes import patch
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Recorded
from crewgate.repository.snapshots import CommitSnapshot

View = dict[str, Any]

_MAX_DIFF = 20_000
_MAX_OUTPUT = 3000
_MOST_FINDINGS = 50
_SEALED = "withheld, as it may show sealed tests"
_OF_A_FINDING = (
    "rule",
    "status",
    "path",
    "line",
    "agent",
    "message",
    "required_action",
    "decision",
)


def contracts(repository: Repository) -> View:
    tree = CommitSnapshot(repository, repository.commit("HEAD"))
    policy, warnings = load_policy(tree), list[str]()
    modules = [
        {
            "module": module.name,
            "owner": module.owner,
            "paths": list(module.paths.patterns),
            "interfaces": list(module.interfaces),
            "invariants": {rule.id: rule.text for rule in module.rules if not rule.forbidden},
            "forbidden": {rule.id: rule.text for rule in module.rules if rule.forbidden},
        }
        for module in policy.modules
    ]
    crews = [read_crew(tree, path, warnings.append) for path in crew_paths(tree)]
    return {
        "modules": modules,
        "checks": policy.settings.checks,
        "max_rework": policy.settings.max_rework,
        "crews": {crew.name: list(crew.agents) for crew in crews},
        "warnings": warnings,
    }


def team(directed: DirectedRun, crew: Crew) -> View:
    run = directed.run
    agents = {
        name: {
            "role": agent.role,
            "may_write": run.perimeter(name).describe(),
        }
        for name, agent in run.crew.agents.items()
    }
    keys = {"agent", "description", "dependencies"}
    tasks = {name: task.model_dump(include=keys) for name, task in crew.tasks.items()}
    story, bullets = run.config.story.text, dict(enumerate(run.config.story.bullets, 1))
    return {"story": story, "bullets": bullets, "agents": agents, "tasks_of_the_crew": tasks}


def run_state(directed: DirectedRun) -> View:
    run, journal = directed.run, directed.run.journal
    at_work = [task.task for task in directed.at_work.values()]
    taken = {*at_work, *(each.task for each in journal.held)}
    return {
        "workflow": run.workflow,
        "round": journal.round,
        "synthesis": synthesis_branch(run.workflow),
        "at_work": at_work,
        "to_synthesise": [each.task for each in journal.held],
        "to_assign_again": {name: why for name, why in journal.todo.items() if name not in taken},
        "conflicts": [each.document() for each in journal.conflicts],
    }


def deliveries(directed: DirectedRun) -> list[View]:
    """The latest of each task, with its diff."""
    repository, journal = directed.run.repository, directed.run.journal
    planned = {task.task for task in journal.tasks}
    latest = {
        each.task: each for each in [*journal.deliveries, *journal.held] if each.task in planned
    }
    return [_delivery(repository, each) for each in latest.values()]


def findings(whole: Verdict) -> View:
    shown = [each.document() for each in whole.findings[:_MOST_FINDINGS]]
    return {
        "pmo_verdict": whole.pmo_verdict.document(),
        "findings": [{key: each[key] for key in _OF_A_FINDING if key in each} for each in shown],
        "findings_left_out": len(whole.findings) - len(shown),
        "waived": [each.name for each in whole.waived],
    }


def verdict(repository: Repository, recorded: Recorded) -> View:
    path, whole = recorded
    return {**outcome(repository, whole), "gate": whole.gate.value, "path": path}


def outcome(repository: Repository, whole: Verdict) -> View:
    criteria = whole.basis.criteria if whole.basis else None
    base = repository.find_commit(whole.subject.base) or repository.commit("HEAD")
    is_sealed = bool(load_policy(CommitSnapshot(repository, base)).settings.sealed)
    evidence = whole.dossier.evidence
    results = filter(None, [evidence.setup, *evidence.checks] if evidence else [])
    return {
        **findings(whole),
        "criteria": [each.document() for each in criteria or ()],
        "failed_checks": {
            each.command: _SEALED if is_sealed else shorten(each.output, _MAX_OUTPUT)
            for each in results
            if not each.passed
        },
    }


def _delivery(repository: Repository, delivery: Delivery) -> View:
    keys = {"task", "agent", "round", "outcome", "note", "files", "assumptions", "questions"}
    keys |= {"claims", "needs"}
    view = {key: value for key, value in delivery.document().items() if key in keys}
    if commit := delivery.commit:
        diff = safe(patch(repository, f"{commit}^", commit, []))
        view |= {"commit": commit, "diff": shorten(diff, _MAX_DIFF)}
    return view
