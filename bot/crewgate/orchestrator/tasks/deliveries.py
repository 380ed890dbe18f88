"""Merges what the agents deliver, and records it in the journal."""

from crewgate.orchestrator.context import Run
from crewgate.records.dossier import Conflict, Delivery, Outcome, Position
from crewgate.text import printable


def merge_delivery(run: Run, delivery: Delivery, dispute: Conflict | None = None) -> None:
    """Merges a delivery, and marks its task as done for this round."""
    conflicts = []
    if delivery.commit and (paths := run.synthesis.merge(delivery.agent, delivery.commit)):
        conflicts.append(_merge_conflict(run, delivery, paths))
        note = f"its branch conflicts with the synthesis in {printable(', '.join(paths))}"
        delivery = delivery.model_copy(update={"outcome": Outcome.FAILED, "note": note})
    for question in delivery.questions:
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


def _merge_conflict(run: Run, delivery: Delivery, paths: list[str]) -> Conflict:
    rivals = [each for each in run.journal.deliveries if set(each.files) & set(paths)]
    positions = [
        Position(agent=each.agent, text=f"its version is commit {each.commit} ({each.task})")
        for each in [delivery, *rivals]
    ]
    shown = [printable(path) for path in paths]
    return Conflict(kind="merge", positions=positions, paths=shown, task=delivery.task)
