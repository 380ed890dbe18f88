"""A run that an external orchestrator directs step by step, as over MCP."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from msgspec import structs

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line, suggestion
from crewgate.crews.models import Crew, Task
from crewgate.gate.cases import named
from crewgate.gate.decisions import checked_reason
from crewgate.orchestrator.limits.breaker import Breaker, graph_breaker
from crewgate.orchestrator.planning.plan import planned_task
from crewgate.orchestrator.planning.planner import with_planned_tasks
from crewgate.orchestrator.planning.refactorings import refactored
from crewgate.orchestrator.planning.validation import faults_of
from crewgate.orchestrator.rounds import judging
from crewgate.orchestrator.rounds.judging import start_next_round
from crewgate.orchestrator.rounds.scheduler import ends_as_blocked, start_task
from crewgate.orchestrator.rounds.story_plan import record_plan, settle_plan
from crewgate.orchestrator.state.commit_messages import safe
from crewgate.orchestrator.state.journal import Todo
from crewgate.orchestrator.tasks.attempts import TaskRun
from crewgate.orchestrator.tasks.deliveries import merge_delivery
from crewgate.orchestrator.tasks.reproduction import require_reproducible
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.questions import ORCHESTRATOR
from crewgate.records.base import Status
from crewgate.records.dossier import Conflict, Delivery, Outcome, PlannedTask, Position
from crewgate.records.plan import StoryPlan
from crewgate.repository.ledger import Recorded

_NO_TASK = "(orchestration)"  # no task can have this id


@dataclass(frozen=True)
class TaskRequest:
    """An assignment. Missing fields come from the task's last one, or from the crew's file."""

    task: str
    agent: str | None = None
    description: str | None = None
    depends_on: Sequence[str] | None = None
    feedback: str | None = None


class DirectedRun:
    """One thread at a time may use it. Agents work in threads of their own."""

    def __init__(self, run: Run, crew: Crew) -> None:
        self.run = run
        self.at_work: dict[str, PlannedTask] = {}  # by agent
        self.crew = crew  # as it is written, with the tasks that nobody has assigned
        self._journal = run.journal
        self._graph: Breaker | None = None

    def plan(self, plan: StoryPlan) -> Recorded | None:
        """Records the plan, with a task for each part. Returns the verdict if a human is asked."""
        run, journal = self.run, self._journal
        if journal.deliveries or journal.held or self.at_work:
            raise CrewgateError("the work has started: open the workflow with `fresh` to plan anew")
        if faults := list(faults_of(plan, run)):
            raise CrewgateError(f"the plan is not valid: {one_line('; '.join(faults), 3000)}")
        tasks = [
            PlannedTask(task=f"{part.agent}-part", agent=part.agent, description="Do your part.")
            for part in plan.parts
        ]
        journal.set_plan(tasks, (), {})
        record_plan(run, plan)
        return self._settle_plan()

    def _settle_plan(self) -> Recorded | None:
        """Once no human is awaited, the plan's moves and renames are done."""
        run, journal = self.run, self._journal
        if asked := settle_plan(run):
            return asked
        run.crew.tasks.update(with_planned_tasks(run.config, journal.tasks).crew.tasks)
        for task in journal.tasks:
            if task.task in journal.todo and (delivery := refactored(run, task)):
                merge_delivery(run, delivery)
        return None

    def assign(self, request: TaskRequest) -> tuple[Future[Delivery], TaskRun] | None:
        """Starts a task, or returns None if it waits for a human. Pass its delivery to `hold`."""
        run, journal, name = self.run, self._journal, named(request.task, "task id")
        if asked := self._settle_plan():
            canonical = asked.verdict.pmo_verdict
            raise CrewgateError(
                f"the plan is not settled, as {canonical.status}: {canonical.reason}"
            )
        details = self._details(name, request)
        run.crew.tasks[name] = details
        task = planned_task(run.crew, name, details.agent or "", run.policy, run.workflow)
        require_reproducible(run, [task])
        run.agents.require_ready(task)
        self._start_round_if_judged()
        feedback = [checked_reason(request.feedback, "feedback")] if request.feedback else []
        journal.add_to_plan(structs.replace(task, assigned_by=ORCHESTRATOR), feedback)
        run.synthesis.save()
        if ends_as_blocked(run, task):
            return None
        if not self.at_work:
            self._graph = graph_breaker(run.crew)
            if self._graph:  # the run is reopened for each step, so the counts are in the journal
                self._graph.resume(journal.graph_visits, journal.graph_seconds)
        task_run = TaskRun(
            run, journal.synthesis, task.dependencies, journal.todo[name], self._graph
        )
        self.at_work[task.agent] = task
        return start_task(task_run, task), task_run

    def hold(self, delivery: Delivery, task_run: TaskRun) -> None:
        """Puts a delivery on its agent's branch, without merging it into the synthesis yet."""
        self._journal.hold(task_run.with_totals(delivery), task_run.dispute)
        if self._graph:
            self._journal.count_graph(*self._graph.spent)
        self.run.synthesis.save()

    def assume(self, text: str) -> None:
        text = safe(checked_reason(text, "assumption"))
        self._start_round_if_judged()
        own = Delivery(
            task=_NO_TASK,
            agent=ORCHESTRATOR,
            round=self._journal.round,
            outcome=Outcome.NOTHING_TO_DO,
            assumptions=[text],
        )
        self._journal.add_delivery(own)
        self.run.synthesis.save()

    def declare(self, positions: Sequence[Position], paths: Sequence[str] = ()) -> None:
        """Records a question (one position) or a dispute (several). Only a human can close it."""
        if self.run.policy.settings.statuses.get("CONFLICT") == "OFF":
            raise CrewgateError("the policy turns CONFLICT off, so no question can reach a human")
        held = [
            Position(
                agent=self._member(position.agent, ORCHESTRATOR),
                text=safe(checked_reason(position.text, "position")),
            )
            for position in positions
        ]
        conflict = Conflict(
            kind="dispute" if len(held) > 1 else "question",
            positions=held,
            paths=[safe(path) for path in paths],
        )
        if conflict not in self._journal.conflicts:
            self._start_round_if_judged()
            self._journal.add_conflict(conflict)
            self.run.synthesis.save()

    def pass_gate(self) -> tuple[Recorded, Todo]:
        self.require_idle()
        if asked := self._settle_plan():
            return asked, {}
        if waiting := list(self._journal.todo):
            raise CrewgateError(f"assign these tasks again first: {', '.join(waiting)}")
        if not (self._journal.tasks or self._journal.conflicts):
            raise CrewgateError("there is nothing to judge: assign a task first")
        return judging.check_and_judge(self.run)

    def require_idle(self) -> None:
        if self.at_work:
            raise CrewgateError(
                f"still at work: {', '.join(self.at_work)}. Collect deliveries first"
            )
        if self._journal.held:
            raise CrewgateError("some deliveries are not merged yet: synthesise first")

    def _details(self, name: str, request: TaskRequest) -> Task:
        known = self.run.crew.tasks.get(name) or self.crew.tasks.get(name)
        if known is None and request.description is None:
            raise CrewgateError(f"the task {name} is new: give its description")
        details = known or Task(description=name, expected_output="What the task asks for")
        changes: dict[str, object] = {
            "agent": self._free_agent(name, request.agent or details.agent)
        }
        for earlier in (task for task in self._journal.tasks if task.task == name):
            kept = earlier.view({"description", "dependencies"})
            details = details.model_copy(update=kept)
        if request.description is not None:
            changes["description"] = safe(checked_reason(request.description, "description"))
        needs = details.dependencies if request.depends_on is None else list(request.depends_on)
        if lacking := [each for each in needs if not self._journal.can_be_built_on(each)]:
            problem = (
                f"{name} depends on '{one_line(lacking[0], 60)}', which is not in the synthesis"
            )
            raise CrewgateError(f"{problem}: have it delivered, and synthesise")
        order = [task.task for task in self._journal.tasks]
        if name in order and (late := set(needs) & set(order[order.index(name) :])):
            raise CrewgateError(
                f"{name} cannot depend on {min(late)}, which does not come before it"
            )
        return details.model_copy(update={**changes, "dependencies": needs})

    def _free_agent(self, task: str, wanted: str | None) -> str:
        agent, journal = self._member(wanted or ""), self._journal
        if (author := journal.author_of(task)) not in (None, agent):
            raise CrewgateError(f"{task} stays with {author}, who wrote its files")
        busy: list[PlannedTask | Delivery] = [*self.at_work.values(), *journal.held]
        for other in busy:
            if other.agent == agent or other.task == task:
                problem = f"{other.agent} has the task {other.task}"
                raise CrewgateError(f"{problem}: collect its delivery, and synthesise first")
        return agent

    def _member(self, agent: str, *others: str) -> str:
        known = [*self.run.crew.agents, *others]
        if agent not in known:
            raise CrewgateError(
                f"unknown agent '{one_line(agent, 60)}'; {suggestion(agent, known)}"
            )
        return agent

    def _start_round_if_judged(self) -> None:
        """Opens the next round, with its rework, if the current one already has a verdict."""
        recorded = judging.current_verdict(self.run)
        if recorded is None:
            return
        todo: Todo = {}
        if recorded.verdict.status is Status.NON_CONFORME:
            recorded, todo = judging.check_and_judge(self.run)
        if recorded.verdict.status is Status.ESCALADE:
            raise CrewgateError(f"{self.run.workflow} waits for a human's `crewgate resolve`")
        start_next_round(self._journal, recorded.verdict, todo)
