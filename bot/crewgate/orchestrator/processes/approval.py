"""Work that others must approve: a manager alone, or a majority of peers."""

from collections.abc import Sequence
from typing import Literal

from crewgate.agents.forms import NoAnswer
from crewgate.agents.model import Halted
from crewgate.orchestrator.controls import has_refused_sound_work, refuses_sound_work
from crewgate.orchestrator.desk import Desk, Handling
from crewgate.orchestrator.forms import Approval
from crewgate.orchestrator.messages import safe
from crewgate.records.dossier import Conflict, Delivery, Exchange, Outcome, PlannedTask, Position
from crewgate.repository.changes import patch

MOST_ROUNDS = 3


def under_a_manager(desk: Desk, task: PlannedTask, handling: Handling) -> Delivery:
    manager = desk.order.crew.manager_agent
    return until_approved(
        desk, task, handling, [manager] if manager and manager != task.agent else []
    )


def until_approved(
    desk: Desk, task: PlannedTask, handling: Handling, voters: Sequence[str]
) -> Delivery:
    """Work that is not approved is still delivered, with a dispute for a human."""
    delivery = _draft(desk, task, handling) or desk.attempt(task, handling)
    stands = delivery.commit is None and desk.journal.is_finished(task.task)
    if not voters or stands or not delivery.outcome.finished or delivery.questions:
        return delivery
    defence = delivery.note
    for turn in range(1, MOST_ROUNDS + 1):
        try:
            votes = _votes(desk, voters, task, handling, delivery)
        except Halted:
            desk.journal.drafts = {**desk.journal.drafts, task.task: delivery}
            raise
        against = {voter: vote for voter, vote in votes.items() if not (vote and vote.approved)}
        if not votes or len(against) * 2 < len(votes):
            return delivery
        reasons = [f"A review refused it: {vote.reason}" for vote in against.values() if vote]
        if reasons and turn < MOST_ROUNDS:
            revised = desk.attempt(task, handling, reasons, delivery)
            if revised.outcome is Outcome.WAITING:
                return revised
            defence = revised.note or defence
            if revised.outcome is Outcome.DELIVERED:
                delivery = _with_remarks_of(delivery, revised)
    work = f"It delivered {', '.join(delivery.files) or 'nothing'} for the task {task.task}."
    last_words = {each.agent: each.text for each in handling.exchanges if each.agent in against}
    positions = {task.agent: f"{work} {defence or ''}".strip(), **last_words}
    handling.dispute = dispute(task, positions)
    return delivery


def dispute(task: PlannedTask, positions: dict[str, str]) -> Conflict:
    held = [Position(agent=agent, text=text) for agent, text in positions.items()]
    return Conflict(kind="dispute", positions=held, task=task.task)


def _draft(desk: Desk, task: PlannedTask, handling: Handling) -> Delivery | None:
    """The work that awaited approval when a budget ran out, if it still fits the task's start."""
    journal, repository = desk.journal, desk.repository
    draft = journal.drafts.get(task.task)
    journal.drafts = {name: each for name, each in journal.drafts.items() if name != task.task}
    if draft and draft.commit and draft.round == journal.round:
        return draft if repository.find_commit(f"{draft.commit}^") == handling.start else None
    return None


def _votes(
    desk: Desk, voters: Sequence[str], task: PlannedTask, handling: Handling, delivery: Delivery
) -> dict[str, Approval | None]:
    """Those that count. A model that refuses right work too has none, and is not asked again."""
    votes = {}
    for voter in voters:
        if not has_refused_sound_work(desk.counsel, voter):
            votes[voter] = vote = _vote(desk, voter, task, handling, delivery)
            if vote and not vote.approved:
                refuses_sound_work(desk.counsel, voter)
    for voter in voters:
        if has_refused_sound_work(desk.counsel, voter):
            votes.pop(voter, None)
            why = f"model refuses sound work too, so it has no say on {task.task}"
            desk.progress.say(f"warning: {voter}'s {why}")
            _note(desk, voter, handling, f"Its {why}")
    return votes


def _note(desk: Desk, voter: str, handling: Handling, text: str) -> None:
    is_managed = desk.order.crew.process == "hierarchical"
    kind: Literal["review", "ballot"] = "review" if is_managed else "ballot"
    handling.exchanges.append(Exchange(kind=kind, agent=voter, text=safe(text)))


def _vote(
    desk: Desk, voter: str, task: PlannedTask, handling: Handling, delivery: Delivery
) -> Approval | None:
    work = f"Nothing: {delivery.note}"
    if delivery.commit:
        work = patch(desk.repository, handling.start, delivery.commit, [])
    crew = desk.order.crew
    try:
        expected = crew.tasks[task.task].expected_output
        vote = desk.counsel.ask(voter, Approval, task=task, expected=expected, work=work)
        verb, reason = "approves" if vote.approved else "refuses", vote.reason
    except NoAnswer as fault:
        vote, verb, reason = None, "gives no usable review of", str(fault)
    desk.progress.say(f"{voter} {verb} {task.task}")
    _note(desk, voter, handling, f"It {verb} {task.task}: {reason}")
    return vote


def _with_remarks_of(draft: Delivery, revised: Delivery) -> Delivery:
    assumptions = list(dict.fromkeys([*draft.assumptions, *revised.assumptions]))
    return revised.model_copy(update={"assumptions": assumptions})
