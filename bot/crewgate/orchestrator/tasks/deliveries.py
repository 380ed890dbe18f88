"""Merges what the agents deliver, and records it in the journal."""

from msgspec import structs

from crewgate.base.text import one_line, printable
from crewgate.orchestrator.team.context import Run
from crewgate.records.dossier import Conflict, Delivery, Outcome, Position

_MOST_TURNS = 3  # of one task in a round, so that two owners cannot send work to and fro for ever


def merge_delivery(run: Run, delivery: Delivery, dispute: Conflict | None = None) -> None:
    """Merges a delivery, and marks its task as done for this round."""
    conflicts = []
    if delivery.commit and (paths := run.synthesis.merge(delivery.agent, delivery.commit)):
        conflicts.append(_merge_conflict(run, delivery, paths))
        note = f"its branch conflicts with the synthesis in {printable(', '.join(paths))}"
        delivery = structs.replace(delivery, outcome=Outcome.FAILED, note=note)
    for question in [*delivery.questions, *_hand_off(run, delivery)]:
        asked = [Position(agent=delivery.agent, text=question)]
        conflicts.append(Conflict(kind="question", positions=asked, task=delivery.task))
    run.journal.add_delivery(delivery, filter(None, [*conflicts, dispute]))
    run.synthesis.save()
    run.progress.ended(delivery)
    for callback in run.crew.callbacks.task_ended:
        callback(delivery)


def merge_waiting_work(run: Run) -> None:
    """Merges people's commits on the branches, and an external orchestrator's held deliveries."""
    run.synthesis.adopt_commits_by_people()
    run.synthesis.save()
    while run.journal.held:
        merge_delivery(run, *run.journal.release_held())


def _hand_off(run: Run, delivery: Delivery) -> list[str]:
    """Opens the task of each owner that the agent needs. Returns what only a human can grant."""
    journal, questions = run.journal, []
    for need in delivery.needs or ():
        if need.agent == delivery.agent or not run.policy.owned_by(need.agent):
            continue
        if run.config.is_directed and need.agent in run.crew.agents:
            continue  # the client reads it in the delivery
        task = journal.task_of(need.agent)
        turns = sum((each.task, each.round) == (task, journal.round) for each in journal.deliveries)
        if task and turns < _MOST_TURNS:
            journal.add_need(task, f"{delivery.agent} needs this of you: {need.text}")
            run.progress.say(f"{delivery.agent} needs {need.agent}: {one_line(need.text, 200)}")
        else:
            why = f"has worked {turns} times in this round" if task else "has no task in this crew"
            questions.append(f"It needs this of {need.agent}, who {why}: {need.text}")
    return questions


def _merge_conflict(run: Run, delivery: Delivery, paths: list[str]) -> Conflict:
    rivals = [delivery for delivery in run.journal.deliveries if set(delivery.files) & set(paths)]
    positions = [
        Position(agent=each.agent, text=f"its version is commit {each.commit} ({each.task})")
        for each in [delivery, *rivals]
    ]
    shown = [printable(path) for path in paths]
    return Conflict(kind="merge", positions=positions, paths=shown, task=delivery.task)
