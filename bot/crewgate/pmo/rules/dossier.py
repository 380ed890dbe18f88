"""What the orchestrator declares: CONFLICT and INCOMPLETE."""

from collections.abc import Iterator

from crewgate.base.text import digest
from crewgate.pmo.case import Case
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.change import FileChange
from crewgate.records.decision import Covered
from crewgate.records.dossier import Outcome
from crewgate.records.names import plain_workflow
from crewgate.records.verdict import Finding

NOT_STARTED = "(not started)"  # no task can have this id
_INPUT = "input: "
_ENDINGS = {
    Outcome.SKIPPED: "was skipped",
    Outcome.DEGRADED: "was cut short",
    Outcome.WAITING: "has not started",
}


def awaited_task(finding: Finding | Covered) -> str | None:
    """The task that cannot start before a human has answered this finding."""
    about = finding.about or ""
    is_input = finding.rule == "CONFLICT" and about.startswith(_INPUT)
    return about.removeprefix(_INPUT).partition(" ")[0] if is_input else None


def awaited_call(finding: Finding | Covered) -> str | None:
    """The key of the tool's call that this finding asks a human to approve."""
    key = (finding.about or "").removeprefix(_INPUT).partition(" ")[2]
    return key if key and awaited_task(finding) else None


def conflict(case: Case) -> Iterator[Finding]:
    for open_point in case.dossier.conflicts:
        verb = "asks" if open_point.kind in ("question", "input") else "holds"
        positions = "\n".join(f"{each.agent} {verb}: {each.text}" for each in open_point.positions)
        action = "approve the work as it stands, or reject it with your answer as the reason"
        about = digest(positions)[:12]
        if open_point.kind == "input":
            action, about = "approve, with your answer as the reason", f"{_INPUT}{open_point.task}"
        if open_point.key:
            action, about = "approve this call, or reject it", f"{about} {open_point.key}"
        yield built_in(
            "CONFLICT",
            Status.ESCALADE,
            positions,
            action,
            path=next(iter(open_point.paths), None),
            agent=next((position.agent for position in open_point.positions), None),
            about=about,
        )


def is_before_work(case: Case) -> bool:
    """Whether the dossier holds only a plan, on which a human is asked first."""
    dossier = case.dossier
    return bool(dossier.plan) and not (dossier.deliveries or delivered_files(case))


def incomplete(case: Case) -> Iterator[Finding]:
    if is_before_work(case):
        from crewgate.pmo.rules.planned import questions_on_the_plan

        yield from questions_on_the_plan(case)
        message, action = "the plan is settled, and the work has not started", "run the crew again"
        yield built_in("INCOMPLETE", Status.NON_CONFORME, message, action, about=NOT_STARTED)
        return
    dossier = case.dossier
    latest = {delivery.task: delivery for delivery in dossier.deliveries}
    agents = {task.task: task.agent for task in dossier.plan}
    is_asked = any(each.kind == "input" for each in dossier.conflicts)
    for task in dossier.missing:
        delivery = latest.get(task)
        waits = delivery and delivery.outcome is Outcome.WAITING
        if waits and is_asked and "CONFLICT" not in case.policy.settings.statuses:
            continue  # the question stands for it, and cannot be waived
        ending = "was not done"
        if delivery and not delivery.outcome.finished:
            ending = _ENDINGS.get(delivery.outcome, "failed")
            ending += f": {delivery.note}" if delivery.note else ""
        yield built_in(
            "INCOMPLETE",
            Status.ESCALADE,
            f"the task {task} {ending}",
            f"approve the work without the task {task}, or reject it with advice to try again",
            agent=agents.get(task),
            about=task,
        )
    yield from _undelivered(case)
    if dossier.plan and not dossier.missing and not _delivers_something(case):
        yield built_in(
            "INCOMPLETE",
            Status.ESCALADE,
            "the crew delivered nothing",
            "make the story more precise, or reject this with advice to try again",
        )


def _undelivered(case: Case) -> Iterator[Finding]:
    if not (stories := case.dossier.undelivered):
        return
    changed = {file.path for file in case.files}
    why, action = "", "comment `/pmo run`"
    brought = {*stories, *(changed & {case.dossier.story and case.dossier.story.path})}
    if len(brought) > 1:
        why = f": a crew takes one story, and this brings {len(brought)}"
        action = "give each story a pull request of its own"
    for story in stories:
        yield built_in(
            "INCOMPLETE",
            Status.ESCALADE,
            f"no crew has delivered {story}{why}",
            f"{action}, or approve the change without a crew's work",
            path=story if story in changed else None,
            about=story,
        )


def _delivers_something(case: Case) -> bool:
    if all(task.advisory for task in case.dossier.plan):
        return bool(case.files)
    return bool(delivered_files(case))


def delivered_files(case: Case) -> list[FileChange]:
    """The change, less the agents' reports and the story itself."""
    reports = f"reports/{plain_workflow(case.workflow)}/"
    story = case.dossier.story and case.dossier.story.path  # on a forge, part of the change
    return [file for file in case.files if not file.path.startswith(reports) and file.path != story]
