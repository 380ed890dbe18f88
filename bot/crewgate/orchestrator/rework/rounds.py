"""Starts the round that follows a verdict, with the answers that humans gave."""

from collections.abc import Collection

from crewgate.agents.assignment import Consent
from crewgate.orchestrator.journal import Journal, Todo
from crewgate.pmo.rules.dossier import awaited_call, awaited_task
from crewgate.records.base import Status
from crewgate.records.decision import Choice
from crewgate.records.dossier import Conflict
from crewgate.records.verdict import Verdict


def start_next_round(journal: Journal, verdict: Verdict, todo: Todo) -> None:
    broken = [finding for finding in verdict.findings if finding.status is Status.NON_CONFORME]
    answered = {task: each for each in broken if (task := awaited_task(each))}
    rejected = {each.agent for each in broken if each.rule == "CONFLICT"}
    for task, finding in answered.items():
        if call := awaited_call(finding):
            granted = bool(finding.decision and finding.decision.choice is Choice.APPROVE)
            journal.add_consent(call, Consent(granted, finding.required_action))
        else:
            journal.add_answer(task, finding.required_action)
    journal.start_round(
        todo,
        conflicts=[each for each in journal.conflicts if _stays_open(each, answered, rejected)],
        has_secret=any(each.rule == "SECRET" for each in broken),
        is_rework=not answered or len(broken) > len(answered),  # waiting uses up no rework
    )


def _stays_open(conflict: Conflict, answered: Collection[str], rejected: set[str | None]) -> bool:
    if conflict.kind == "input":
        return conflict.task not in answered
    # A dispute over a task ends only when the task's work changes.
    is_over_a_task = conflict.kind == "dispute" and conflict.task is not None
    return is_over_a_task or conflict.positions[0].agent not in rejected
