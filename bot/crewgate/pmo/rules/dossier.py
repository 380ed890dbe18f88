"""What the orchestrator declares: CONFLICT and INCOMPLETE."""

from collections.abc import Iterator

from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.dossier import Outcome
from crewgate.records.names import plain_workflow
from crewgate.records.verdict import Finding
from crewgate.text import digest


def conflict(case: Case) -> Iterator[Finding]:
    for open_point in case.dossier.conflicts:
        is_question = open_point.kind == "question"
        verb = "asks" if is_question else "holds"
        positions = "\n".join(f"{each.agent} {verb}: {each.text}" for each in open_point.positions)
        yield built_in(
            "CONFLICT",
            Status.ESCALADE,
            positions,
            "approve the work as it stands, or reject it with your answer as the reason",
            path=next(iter(open_point.paths), None),
            agent=next((position.agent for position in open_point.positions), None),
            about=digest(positions)[:12],
        )


def incomplete(case: Case) -> Iterator[Finding]:
    dossier = case.dossier
    latest = {delivery.task: delivery for delivery in dossier.deliveries}
    agents = {task.task: task.agent for task in dossier.plan}
    for task in dossier.missing:
        delivery = latest.get(task)
        ending = "was not done"
        if delivery and not delivery.outcome.finished:
            ending = "was skipped" if delivery.outcome is Outcome.SKIPPED else "failed"
            ending += f": {delivery.note}" if delivery.note else ""
        yield built_in(
            "INCOMPLETE",
            Status.ESCALADE,
            f"the task {task} {ending}",
            f"approve the work without the task {task}, or reject it with advice to try again",
            agent=agents.get(task),
            about=task,
        )
    if dossier.plan and not dossier.missing and not _delivers_something(case):
        yield built_in(
            "INCOMPLETE",
            Status.ESCALADE,
            "the crew delivered nothing",
            "make the story more precise, or reject this with advice to try again",
        )


def _delivers_something(case: Case) -> bool:
    if all(task.advisory for task in case.dossier.plan):
        return bool(case.files)
    reports = f"reports/{plain_workflow(case.workflow)}/"
    story = case.dossier.story and case.dossier.story.path  # on a forge, part of the change
    return any(not file.path.startswith(reports) and file.path != story for file in case.files)
