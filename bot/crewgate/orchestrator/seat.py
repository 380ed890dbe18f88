"""The orchestrator's seat, for an outside program that plans by itself, one move at a time."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from crewgate.crews.models import Crew, Task
from crewgate.errors import CrewgateError
from crewgate.gate.cases import named
from crewgate.gate.deciding import checked_reason
from crewgate.orchestrator.breaker import graph_breaker
from crewgate.orchestrator.counsel import ORCHESTRATOR
from crewgate.orchestrator.desk import Handling
from crewgate.orchestrator.messages import safe
from crewgate.orchestrator.plan import planned_task
from crewgate.orchestrator.reproduction import require_reproducible
from crewgate.orchestrator.run import Run
from crewgate.records.base import Status
from crewgate.records.dossier import Conflict, Delivery, Outcome, PlannedTask, Position
from crewgate.repository.ledger import Recorded
from crewgate.text import one_line, suggestion

_NO_TASK = "(orchestration)"  # no task can have this id


@dataclass(frozen=True)
class Wish:
    """What is left out comes from the task's last assignment, or from the crew's file."""

    task: str
    agent: str | None = None
    description: str | None = None
    depends_on: Sequence[str] | None = None
    feedback: str | None = None


class Seat:
    """One thread at a time may use it. Agents work in threads of their own."""

    def __init__(self, run: Run, crew: Crew) -> None:
        self.run = run
        self.at_work: dict[str, PlannedTask] = {}  # by agent
        self.crew = crew  # as it is written, with the tasks that nobody has assigned
        self._desk, self._journal = run.desk, run.desk.journal

    def assign(self, wish: Wish) -> tuple[Future[Delivery], Handling] | None:
        """None: the task waits for a human's input. Else pass what it delivers to `hold`."""
        desk, journal, name = self._desk, self._journal, named(wish.task, "task id")
        details = self._details(name, wish)
        desk.order.crew.tasks[name] = details
        task = planned_task(
            desk.order.crew, name, details.agent or "", desk.policy, desk.order.workflow
        )
        require_reproducible([task], desk.order, desk.policy)
        desk.workshop.require_ready(task, journal)
        self._leave_the_gate()
        earlier = [each.task for each in self.run.plan]
        place = earlier.index(name) if name in earlier else len(earlier)
        self.run.plan[place : place + 1] = [task.model_copy(update={"assigned_by": ORCHESTRATOR})]
        feedback = journal.todo.setdefault(name, [])
        feedback += [checked_reason(wish.feedback, "feedback")] if wish.feedback else []
        self.run.save()
        if self.run.production.is_held_back(task):
            return None
        handling = Handling(journal.synthesis, task.dependencies, feedback)
        if not self.at_work:
            desk.graph = graph_breaker(desk.order.crew)
            if desk.graph:  # a run is reopened for each move, so its counts are in the journal
                desk.graph.resume(journal.graph_visits, journal.graph_seconds)
        self.at_work[task.agent] = task
        return self.run.production.start(task, handling), handling

    def hold(self, delivery: Delivery, handling: Handling) -> None:
        """Put it on its agent's branch, and not yet in the synthesis."""
        journal = self._journal
        journal.held.append(handling.summed_up(delivery))
        if delivery.commit:
            journal.heads[delivery.agent] = delivery.commit
        if graph := self._desk.graph:
            journal.graph_visits, journal.graph_seconds = graph.spent
        if handling.dispute:
            journal.held_disputes[delivery.task] = handling.dispute
        self.run.save()

    def assume(self, text: str) -> None:
        text = safe(checked_reason(text, "assumption"))
        self._leave_the_gate()
        who = {"task": _NO_TASK, "agent": ORCHESTRATOR, "round": self._journal.round}
        own = {**who, "outcome": Outcome.NOTHING_TO_DO, "assumptions": [text]}
        self._journal.deliveries.append(Delivery.model_validate(own))
        self.run.save()

    def declare(self, positions: Sequence[Position], paths: Sequence[str] = ()) -> None:
        """One position is a question, and more are a dispute. Only a human closes either."""
        if self._desk.policy.settings.statuses.get("CONFLICT") == "OFF":
            raise CrewgateError("the policy turns CONFLICT off, so no question can reach a human")
        held = [
            Position(
                agent=self._member(each.agent, ORCHESTRATOR),
                text=safe(checked_reason(each.text, "position")),
            )
            for each in positions
        ]
        conflict = Conflict(
            kind="dispute" if len(held) > 1 else "question",
            positions=held,
            paths=[safe(path) for path in paths],
        )
        if conflict not in self._journal.conflicts:
            self._leave_the_gate()
            self._journal.conflicts.append(conflict)
            self.run.save()

    def pass_gate(self) -> tuple[Recorded, dict[str, list[str]]]:
        self.require_rest()
        if waiting := list(self._journal.todo):
            raise CrewgateError(f"assign these tasks again first: {', '.join(waiting)}")
        if not (self.run.plan or self._journal.conflicts):
            raise CrewgateError("there is nothing to judge: assign a task first")
        return self.run.pass_gate()

    def require_rest(self) -> None:
        if self.at_work:
            raise CrewgateError(
                f"still at work: {', '.join(self.at_work)}. Collect deliveries first"
            )
        if self._journal.held:
            raise CrewgateError("some deliveries are not merged yet: synthesise first")

    def _details(self, name: str, wish: Wish) -> Task:
        known = self._desk.order.crew.tasks.get(name) or self.crew.tasks.get(name)
        if known is None and wish.description is None:
            raise CrewgateError(f"the task {name} is new: give its description")
        details = known or Task(description=name, expected_output="What the task asks for")
        changes: dict[str, object] = {"agent": self._free_agent(name, wish.agent or details.agent)}
        for earlier in (each for each in self.run.plan if each.task == name):
            kept = earlier.model_dump(include={"description", "dependencies"})
            details = details.model_copy(update=kept)
        if wish.description is not None:
            changes["description"] = safe(checked_reason(wish.description, "description"))
        needs = details.dependencies if wish.depends_on is None else list(wish.depends_on)
        if lacking := [each for each in needs if not self._journal.can_be_built_on(each)]:
            problem = (
                f"{name} depends on '{one_line(lacking[0], 60)}', which is not in the synthesis"
            )
            raise CrewgateError(f"{problem}: have it delivered, and synthesise")
        order = [each.task for each in self.run.plan]
        if name in order and (late := set(needs) & set(order[order.index(name) :])):
            raise CrewgateError(
                f"{name} cannot depend on {min(late)}, which does not come before it"
            )
        return details.model_copy(update={**changes, "dependencies": needs})

    def _free_agent(self, task: str, wanted: str | None) -> str:
        agent, journal = self._member(wanted or ""), self._journal
        if (holder := journal.holder_of(task)) not in (None, agent):
            raise CrewgateError(f"{task} stays with {holder}, who wrote its files")
        busy: list[PlannedTask | Delivery] = [*self.at_work.values(), *journal.held]
        for other in busy:
            if other.agent == agent or other.task == task:
                problem = f"{other.agent} has the task {other.task}"
                raise CrewgateError(f"{problem}: collect its delivery, and synthesise first")
        return agent

    def _member(self, agent: str, *others: str) -> str:
        known = [*self._desk.order.crew.agents, *others]
        if agent not in known:
            raise CrewgateError(
                f"unknown agent '{one_line(agent, 60)}'; {suggestion(agent, known)}"
            )
        return agent

    def _leave_the_gate(self) -> None:
        """Anything new after a verdict opens the next round, with the rework that is due."""
        recorded = self.run.recorded_for_this_round()
        if recorded is None:
            return
        todo: dict[str, list[str]] = {}
        if recorded.verdict.status is Status.NON_CONFORME:
            recorded, todo = self.run.pass_gate()
        if recorded.verdict.status is Status.ESCALADE:
            raise CrewgateError(
                f"{self._desk.order.workflow} waits for a human's `crewgate resolve`"
            )
        self.run.open_round(recorded.verdict, todo)
