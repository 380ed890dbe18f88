"""Before each gate, objections go to their owners once. What stays disputed goes to a human."""

from collections.abc import Iterator
from dataclasses import dataclass

from crewgate.agents.forms import NoAnswer
from crewgate.orchestrator.counsel import ORCHESTRATOR
from crewgate.orchestrator.desk import Desk
from crewgate.orchestrator.forms import Defence, Rejoinder
from crewgate.orchestrator.listing import Listing, listing_of
from crewgate.orchestrator.messages import safe
from crewgate.orchestrator.objecting import Hearing
from crewgate.orchestrator.parts import Parts
from crewgate.records.dossier import Conflict, Objection, Position
from crewgate.records.names import reports_folder
from crewgate.repository.snapshots import CommitSnapshot

_UNHEARD = ("unfounded", "discounted")


@dataclass(frozen=True)
class Confrontation:
    """Each step changes the journal only as it ends, so a crash repeats it and loses nothing."""

    desk: Desk

    def open(self) -> None:
        """Hear the objections and their owners. A task whose owner agrees is to be done again."""
        journal = self.desk.journal
        objections = list(journal.objections)
        todo: dict[str, list[str]] = {}
        for objection in self.hear() if self.desk.order.crew.confrontation else ():
            same_line = (each for each in objections if _place(each) == _place(objection))
            if objection.outcome in _UNHEARD:
                objections.append(objection)
            elif all(
                each.outcome in _UNHEARD or _is_seconded(each, objection) for each in same_line
            ):
                answered, agrees = self._put_to_owner(objection)
                objections.append(answered)
                if agrees:
                    where = f"{objection.path}:{objection.line}, `{objection.code}`"
                    feedback = f"An objection to {where}: {objection.text}"
                    todo.setdefault(objection.task or "", []).append(feedback)
        journal.objections, journal.todo, journal.confronted = objections, todo, True

    def close(self) -> None:
        """Settle what is open, and drop each dispute over a line that is gone."""
        journal = self.desk.journal
        objections, conflicts = [], list(journal.conflicts)
        for before in journal.objections:
            after = self._settled(before) if before.outcome in ("open", "disputed") else before
            objections.append(after)
            if (before.outcome, after.outcome) == ("open", "disputed"):
                conflicts.append(_conflict(after))
            elif (before.outcome, after.outcome) == ("disputed", "mended"):
                conflicts = [each for each in conflicts if each != _conflict(before)]
        journal.objections, journal.conflicts = objections, conflicts

    def hear(self) -> Iterator[Objection]:
        """The objections to the code of this round, before any owner has answered."""
        desk, journal, workflow = self.desk, self.desk.journal, self.desk.order.workflow
        writers = {
            path: each
            for each in journal.merged
            for path in each.files
            if each.round == journal.round
            and not path.startswith(reports_folder(workflow, each.agent))
        }
        agents = desk.order.crew.agents
        reviewers = [
            name
            for name, agent in agents.items()
            if desk.policy.perimeter(name, workflow).is_advisory
            and not (agent.command or agent.python_class)  # which review through their own tasks
            and Parts(desk.repository, desk.order, desk.policy, journal).may_object(name)
        ]
        if desk.order.crew.is_led_by_claude:
            reviewers.append(ORCHESTRATOR)
        assumptions = [(each.agent, text) for each in journal.merged for text in each.assumptions]
        if not (reviewers or assumptions):
            return
        listings = {path: found for path in writers if (found := self._listing(path)).added}
        hearing = Hearing(desk.counsel, listings, writers, desk.progress.say)
        for reviewer in reviewers if listings else ():
            yield from hearing.weighed(reviewer, hearing.objections_of(reviewer))
        yield from hearing.weighed(ORCHESTRATOR, hearing.clashes(list(dict.fromkeys(assumptions))))

    def _put_to_owner(self, objection: Objection) -> tuple[Objection, bool]:
        owner, listing = objection.owner or "", self._listing(objection.path).text
        self.desk.progress.say(f"{objection.agent} objects to {objection.path}:{objection.line}")
        try:
            form = self.desk.counsel.ask(owner, Defence, objection=objection, listing=listing)
            answer, agrees = form.answer, not form.line_is_right
        except NoAnswer as fault:
            answer, agrees = f"No usable answer: {fault}", False
        return objection.model_copy(update={"answer": safe(answer)}), agrees

    def _settled(self, objection: Objection) -> Objection:
        listing = self._listing(objection.path)
        if objection.code not in map(safe, listing.added.values()):
            return objection.model_copy(update={"outcome": "mended"})
        if objection.outcome == "disputed":
            return objection
        try:
            form = self.desk.counsel.ask(
                objection.agent, Rejoinder, objection=objection, listing=listing.text
            )
            outcome, rejoinder = "withdrawn" if form.settled else "disputed", form.reason
        except NoAnswer as fault:  # silence withdraws nothing
            outcome, rejoinder = "disputed", f"No usable rejoinder: {fault}"
        self.desk.progress.say(f"The objection to {objection.path}:{objection.line} is {outcome}")
        return objection.model_copy(update={"outcome": outcome, "rejoinder": safe(rejoinder)})

    def _listing(self, path: str) -> Listing:
        repository, journal = self.desk.repository, self.desk.journal
        sides = (CommitSnapshot(repository, each) for each in (journal.base, journal.synthesis))
        return listing_of(path, *sides)


def _place(objection: Objection) -> tuple[str, str]:
    return objection.path, objection.code


def _is_seconded(earlier: Objection, objection: Objection) -> bool:
    """Another agent's objection to the same line, in the same hearing, is heard too."""
    return earlier.outcome == "open" and earlier.agent != objection.agent


def _conflict(objection: Objection) -> Conflict:
    where = f"{objection.path}:{objection.line}, `{objection.code}`"
    case = f"{where}: {objection.text}\nAfter the answer: {objection.rejoinder}"
    positions = [
        Position(agent=objection.owner or "", text=objection.answer or ""),
        Position(agent=objection.agent, text=case),
    ]
    return Conflict(
        kind="dispute", positions=positions, paths=[objection.path], task=objection.task
    )
