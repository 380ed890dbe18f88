"""Before each verdict, objections go to their owners once. What stays disputed goes to a human.

Each step changes the journal only as it ends, so after a crash it is repeated whole.
"""

from msgspec import structs

from crewgate.agents.task.asking import NoAnswer
from crewgate.llm.model import Halted
from crewgate.orchestrator.review.objections import collect_objections, listing_in
from crewgate.orchestrator.rounds.scheduler import produce
from crewgate.orchestrator.state.commit_messages import safe
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.questions import Defence, Rejoinder, ask
from crewgate.records.dossier import Conflict, Objection, Position

_IGNORED = ("unfounded", "discounted")


def review_round(run: Run) -> None:
    try:
        if not run.journal.confronted:
            _put_to_owners(run)
            produce(run)  # redo the tasks whose owners agreed with an objection
        _settle(run)
    except Halted:
        run.journal.stop_unreviewed(run.budget.reason)
    run.journal.save()


def _put_to_owners(run: Run) -> None:
    objections = list(run.journal.objections)
    todo: dict[str, list[str]] = {}
    for objection in collect_objections(run) if run.crew.confrontation else ():
        same_line = (each for each in objections if _place(each) == _place(objection))
        if objection.outcome in _IGNORED:
            objections.append(objection)
        elif all(each.outcome in _IGNORED or _is_seconded(each, objection) for each in same_line):
            answered, agrees = _put_to_owner(run, objection)
            objections.append(answered)
            if agrees:
                feedback = f"An objection to {_quoted(objection)}: {objection.text}"
                todo.setdefault(objection.task or "", []).append(feedback)
    run.journal.open_objections(objections, todo)


def _settle(run: Run) -> None:
    """Settles each open objection, and drops each dispute over a line that is gone."""
    objections, conflicts = [], list(run.journal.conflicts)
    for before in run.journal.objections:
        after = _settled(run, before) if before.outcome in ("open", "disputed") else before
        objections.append(after)
        if (before.outcome, after.outcome) == ("open", "disputed"):
            conflicts.append(_conflict(after))
        elif (before.outcome, after.outcome) == ("disputed", "mended"):
            conflicts = [conflict for conflict in conflicts if conflict != _conflict(before)]
    run.journal.close_objections(objections, conflicts)


def _put_to_owner(run: Run, objection: Objection) -> tuple[Objection, bool]:
    """The objection with its answer, and whether the owner agrees with it."""
    listing = listing_in(run, objection.path).text
    run.progress.say(f"{objection.agent} objects to {objection.path}:{objection.line}")
    try:
        form = ask(run, objection.owner or "", Defence, objection=objection, listing=listing)
        answer, agrees = form.answer, not form.line_is_right
    except NoAnswer as fault:
        answer, agrees = f"No usable answer: {fault}", False
    return structs.replace(objection, answer=safe(answer)), agrees


def _settled(run: Run, objection: Objection) -> Objection:
    listing = listing_in(run, objection.path)
    if objection.code not in map(safe, listing.added.values()):
        return structs.replace(objection, outcome="mended")
    if objection.outcome == "disputed":
        return objection
    try:
        form = ask(run, objection.agent, Rejoinder, objection=objection, listing=listing.text)
        outcome, rejoinder = "withdrawn" if form.settled else "disputed", form.reason
    except NoAnswer as fault:  # with no answer, the objection stands
        outcome, rejoinder = "disputed", f"No usable rejoinder: {fault}"
    run.progress.say(f"The objection to {objection.path}:{objection.line} is {outcome}")
    return structs.replace(objection, outcome=outcome, rejoinder=safe(rejoinder))


def _place(objection: Objection) -> tuple[str, str]:
    return objection.path, objection.code


def _quoted(objection: Objection) -> str:
    return f"{objection.path}:{objection.line}, `{objection.code}`"


def _is_seconded(earlier: Objection, objection: Objection) -> bool:
    """Whether another agent objects to the same line in the same round. Both then count."""
    return earlier.outcome == "open" and earlier.agent != objection.agent


def _conflict(objection: Objection) -> Conflict:
    case = f"{_quoted(objection)}: {objection.text}\nAfter the answer: {objection.rejoinder}"
    positions = [
        Position(agent=objection.owner or "", text=objection.answer or ""),
        Position(agent=objection.agent, text=case),
    ]
    return Conflict(
        kind="dispute", positions=positions, paths=[objection.path], task=objection.task
    )
