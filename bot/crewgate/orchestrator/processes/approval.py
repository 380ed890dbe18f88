"""Work that others must approve: a manager alone, or a majority of peers."""

from collections.abc import Sequence
from typing import Literal

from msgspec import structs

from crewgate.agents.task.asking import NoAnswer
from crewgate.llm.model import Halted
from crewgate.orchestrator.review.reviewers import has_refused_sound_work, refuses_sound_work
from crewgate.orchestrator.state.commit_messages import safe
from crewgate.orchestrator.tasks.attempts import TaskRun
from crewgate.orchestrator.team.questions import Approval, ask
from crewgate.records.dossier import Conflict, Delivery, Exchange, Outcome, PlannedTask, Position
from crewgate.repository.changes import patch

MOST_ROUNDS = 3


def under_a_manager(task_run: TaskRun, task: PlannedTask) -> Delivery:
    manager = task_run.run.crew.manager_agent
    return until_approved(task_run, task, [manager] if manager and manager != task.agent else [])


def until_approved(task_run: TaskRun, task: PlannedTask, voters: Sequence[str]) -> Delivery:
    """Repeats the task until it is approved. Unapproved work is delivered with a dispute."""
    run = task_run.run
    delivery = _draft(task_run, task) or task_run.attempt(task)
    stands = delivery.commit is None and run.journal.is_finished(task.task)
    if not voters or stands or not delivery.outcome.finished or delivery.questions:
        return delivery
    defence = delivery.note
    for turn in range(1, MOST_ROUNDS + 1):
        try:
            votes = _votes(task_run, voters, task, delivery)
        except Halted:
            run.journal.keep_draft(task.task, delivery)
            raise
        against = {voter: vote for voter, vote in votes.items() if not (vote and vote.approved)}
        if not votes or len(against) * 2 < len(votes):
            return delivery
        reasons = [f"A review refused it: {vote.reason}" for vote in against.values() if vote]
        if reasons and turn < MOST_ROUNDS:
            revised = task_run.attempt(task, reasons, delivery)
            if revised.outcome is Outcome.WAITING:
                return revised
            defence = revised.note or defence
            if revised.outcome is Outcome.DELIVERED:
                delivery = _with_remarks_of(delivery, revised)
    work = f"It delivered {', '.join(delivery.files) or 'nothing'} for the task {task.task}."
    last_words = {each.agent: each.text for each in task_run.exchanges if each.agent in against}
    positions = {task.agent: f"{work} {defence or ''}".strip(), **last_words}
    task_run.dispute = dispute(task, positions)
    return delivery


def dispute(task: PlannedTask, positions: dict[str, str]) -> Conflict:
    held = [Position(agent=agent, text=text) for agent, text in positions.items()]
    return Conflict(kind="dispute", positions=held, task=task.task)


def _draft(task_run: TaskRun, task: PlannedTask) -> Delivery | None:
    """The work that awaited approval when a budget ran out, if it still fits the task's start."""
    run = task_run.run
    journal, repository = run.journal, run.repository
    draft = journal.take_draft(task.task)
    if draft and draft.commit and draft.round == journal.round:
        return draft if repository.find_commit(f"{draft.commit}^") == task_run.start else None
    return None


def _votes(
    task_run: TaskRun, voters: Sequence[str], task: PlannedTask, delivery: Delivery
) -> dict[str, Approval | None]:
    """The votes that count. A model that also refuses correct work is not asked again."""
    run = task_run.run
    votes = {}
    for voter in voters:
        if not has_refused_sound_work(run, voter):
            votes[voter] = vote = _vote(task_run, voter, task, delivery)
            if vote and not vote.approved:
                refuses_sound_work(run, voter)
    for voter in voters:
        if has_refused_sound_work(run, voter):
            votes.pop(voter, None)
            why = f"model refuses sound work too, so it has no say on {task.task}"
            run.progress.warn(f"{voter}'s {why}")
            _note(task_run, voter, f"Its {why}")
    return votes


def _note(task_run: TaskRun, voter: str, text: str) -> None:
    is_managed = task_run.run.crew.process == "hierarchical"
    kind: Literal["review", "ballot"] = "review" if is_managed else "ballot"
    task_run.exchanges.append(Exchange(kind=kind, agent=voter, text=safe(text)))


def _vote(task_run: TaskRun, voter: str, task: PlannedTask, delivery: Delivery) -> Approval | None:
    run = task_run.run
    work = f"Nothing: {delivery.note}"
    if delivery.commit:
        work = patch(run.repository, task_run.start, delivery.commit, [])
    crew = run.crew
    try:
        expected = crew.tasks[task.task].expected_output
        vote = ask(run, voter, Approval, task=task, expected=expected, work=work)
        verb, reason = "approves" if vote.approved else "refuses", vote.reason
    except NoAnswer as fault:
        vote, verb, reason = None, "gives no usable review of", str(fault)
    run.progress.say(f"{voter} {verb} {task.task}")
    _note(task_run, voter, f"It {verb} {task.task}: {reason}")
    return vote


def _with_remarks_of(draft: Delivery, revised: Delivery) -> Delivery:
    assumptions = list(dict.fromkeys([*draft.assumptions, *revised.assumptions]))
    return structs.replace(revised, assumptions=assumptions)
