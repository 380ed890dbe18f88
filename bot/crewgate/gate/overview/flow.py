"""Who did what in a crew's run, gathered from its verdicts for a picture of the flow."""

from typing import Any

import msgspec

from crewgate.records.dossier import Dossier
from crewgate.records.names import agent_branch, synthesis_branch
from crewgate.records.verdict import Verdict

Row = dict[str, Any]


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
                {**each.document(), "commit": _last_commit(verdict.dossier, each.agent)}
                for each in conflict.positions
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
    deliveries = [each for each in dossier.deliveries if each.agent == name]
    outcomes = {each.task: None for each in dossier.plan if each.agent == name} | {
        each.task: each.outcome.value for each in deliveries
    }
    return {
        "agent": name,
        "branch": agent_branch(workflow, name),
        "commit": _last_commit(dossier, name),
        "files": sorted({path for each in deliveries for path in each.files}),
        "tasks": [{"task": task, "outcome": outcome} for task, outcome in outcomes.items()],
        "rounds": len({each.round for each in deliveries}),
    }


def _last_commit(dossier: Dossier, agent: str) -> str | None:
    commits = (each.commit for each in reversed(dossier.deliveries) if each.agent == agent)
    return next(filter(None, commits), None)
