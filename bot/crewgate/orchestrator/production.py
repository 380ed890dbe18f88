"""One round of work: starts each task when it may, and takes in what comes back."""

from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial

from crewgate.agents.model import Halted
from crewgate.orchestrator.breaker import graph_breaker
from crewgate.orchestrator.desk import Desk, Handling
from crewgate.orchestrator.journal import RunFolder, Stop
from crewgate.orchestrator.parts import Parts
from crewgate.orchestrator.processes import PROCESSES
from crewgate.orchestrator.renames import unfinished_renames
from crewgate.orchestrator.rework import Rework
from crewgate.orchestrator.search.regression import regression_test
from crewgate.orchestrator.supervision import in_background
from crewgate.records.dossier import Conflict, Delivery, Outcome, PlannedTask, Position
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.text import printable


@dataclass
class Production:
    desk: Desk
    plan: list[PlannedTask]
    folder: RunFolder

    def __post_init__(self) -> None:
        self._order, self._journal = self.desk.order, self.desk.journal
        self._crew, self._budget = self._order.crew, self.desk.workshop.budget

    def finish_round(self, only: str | None = None) -> None:
        """Tasks run in threads. Only this thread merges, moves branches or writes the journal."""
        wanted = [self._with_its_holder(task) for task in self.plan if only in (None, task.task)]
        for task in self._pending(wanted):
            self.desk.workshop.require_ready(task, self._journal)
        self.desk.graph = graph_breaker(self._crew)
        running: dict[Future[Delivery], tuple[PlannedTask, Handling]] = {}
        fault: BaseException | None = None
        while running or (self._pending(wanted) and not fault):
            busy = [task for task, _ in running.values()]
            if not fault and (ready := self._next_task(wanted, busy)):
                if not self._ends_at_once(ready):
                    feedback = self._journal.todo[ready.task]
                    handling = Handling(self._start_of(ready), self._handed_by(ready), feedback)
                    running[self.start(ready, handling)] = ready, handling
                continue
            ended = wait(running, return_when=FIRST_COMPLETED).done
            for future in [each for each in running if each in ended]:
                _, handling = running.pop(future)
                if error := future.exception():
                    fault = fault or error  # the others may still deliver
                else:
                    self._take_in_own(handling.summed_up(future.result()), handling.dispute)
        if fault:
            raise fault
        if only is None and self._follow_renames():
            self.finish_round()

    def _ends_at_once(self, task: PlannedTask) -> bool:
        """What needs no model is done even when the budget is spent."""
        if not self._budget.is_spent:
            return self.is_held_back(task) or self._ends_with_no_model(task)
        is_ready = all(map(self._journal.can_be_built_on, task.dependencies))
        if not (is_ready and self._ends_with_no_model(task)):
            self._take_in_own(self._failure(task, self._budget.reason))
        return True

    def _ends_with_no_model(self, task: PlannedTask) -> bool:
        parts = Parts(self.desk.repository, self._order, self.desk.policy, self._journal)
        if delivery := parts.left_out(task) or regression_test(self.desk, task):
            self.take_in(delivery)
        return delivery is not None

    def _follow_renames(self) -> bool:
        repository, journal = self.desk.repository, self._journal
        renames = unfinished_renames(repository, journal.base, journal.synthesis)
        tree = CommitSnapshot(repository, journal.synthesis)
        todo = Rework(self.plan, journal, self.desk.policy, tree, renames).follow_ups()
        journal.todo.update(todo)
        return bool(todo)

    def take_in(self, delivery: Delivery, dispute: Conflict | None = None) -> None:
        """Merge a delivery, and count its task as done for this round."""
        journal, synthesis = self._journal, self.desk.synthesis
        if delivery.commit:  # new work, which was voted on afresh
            journal.conflicts = [c for c in journal.conflicts if not _is_vote_on(c, delivery.task)]
        if delivery.commit and (paths := synthesis.merge(delivery.agent, delivery.commit)):
            journal.conflicts.append(self._merge_conflict(delivery, paths))
            note = f"its branch conflicts with the synthesis in {printable(', '.join(paths))}"
            delivery = delivery.model_copy(update={"outcome": Outcome.FAILED, "note": note})
        questions = (
            Conflict(kind="question", positions=[position], task=delivery.task)
            for position in (Position(agent=delivery.agent, text=q) for q in delivery.questions)
        )
        for conflict in filter(None, [*questions, dispute]):
            if conflict not in journal.conflicts:
                journal.conflicts.append(conflict)
        journal.deliveries.append(delivery)
        del journal.todo[delivery.task]
        self.folder.save(journal)
        synthesis.move_branches(keep_old=not journal.must_rebuild)
        self.desk.progress.ended(delivery)
        for callback in self._crew.callbacks.task_ended:
            callback(delivery)

    def start(self, task: PlannedTask, handling: Handling) -> Future[Delivery]:
        self.desk.progress.started(task, self._journal.round)
        for callback in self._crew.callbacks.task_started:
            callback(task)
        return in_background(partial(self._see_through, task, handling))

    def _see_through(self, task: PlannedTask, handling: Handling) -> Delivery:
        try:
            return PROCESSES[self._crew.process](self.desk, task, handling)
        except Halted as halt:  # in a review or a vote
            return self._failure(task, str(halt))

    def _failure(self, task: PlannedTask, note: str) -> Delivery:
        round = self._journal.round
        return Delivery(
            task=task.task, agent=task.agent, round=round, outcome=Outcome.FAILED, note=note
        )

    def _take_in_own(self, delivery: Delivery, dispute: Conflict | None = None) -> None:
        """A task that fails once the budget is spent is kept for the next command."""
        journal = self._journal
        is_unfinished = delivery.outcome in (Outcome.FAILED, Outcome.DEGRADED)
        if is_unfinished and not delivery.questions and self._budget.is_spent:
            reason = self._budget.reason
            journal.stop = journal.stop or Stop(reason=reason)
            journal.stop.todo[delivery.task] = journal.todo[delivery.task]
            if reason not in (delivery.note or ""):
                note = "; ".join(filter(None, [reason, delivery.note]))
                delivery = delivery.model_copy(update={"note": note})
        self.take_in(delivery, dispute)

    def _with_its_holder(self, task: PlannedTask) -> PlannedTask:
        """A task that was delegated, or won in a vote, stays with the agent who wrote its files."""
        holder = self._journal.holder_of(task.task) or task.agent
        return task if holder == task.agent else self.desk.handed_to(holder, task)

    def _start_of(self, task: PlannedTask) -> str:
        journal = self._journal
        is_independent = self._crew.process == "parallel" and not task.dependencies
        is_independent = is_independent and not journal.is_finished(task.task)
        if is_independent and journal.round == journal.first_round and not journal.confronted:
            return journal.heads.get(task.agent, journal.base)
        return journal.synthesis

    def _pending(self, wanted: list[PlannedTask]) -> list[PlannedTask]:
        return [task for task in wanted if task.task in self._journal.todo]

    def _next_task(self, wanted: list[PlannedTask], busy: list[PlannedTask]) -> PlannedTask | None:
        if busy and self._crew.process != "parallel":
            return None
        agents, load = {task.agent for task in busy}, Counter(map(self._host_of, busy))
        ready = (
            task
            for task in self._pending(wanted)
            if task.agent not in agents
            and self._journal.todo.keys().isdisjoint(task.dependencies)
            and load[self._host_of(task)] < self._order.connection.jobs
        )
        return next(ready, None)

    def _host_of(self, task: PlannedTask) -> str:
        return self.desk.workshop.host_of(task.agent, task.task)

    def _handed_by(self, task: PlannedTask) -> list[str]:
        position = [each.task for each in self.plan].index(task.task)
        if task.dependencies or self._crew.process == "parallel" or not position:
            return task.dependencies
        return [self.plan[position - 1].task]

    def is_held_back(self, task: PlannedTask) -> bool:
        """If so, its delivery says why."""
        journal, question = self._journal, None
        lacking = [name for name in task.dependencies if not journal.can_be_built_on(name)]
        ends = {name: last.outcome for name in lacking if (last := journal.latest(name))}
        is_answered = task.task in journal.answers or self._order.advice
        if failed := [name for name in lacking if ends.get(name) is not Outcome.WAITING]:
            outcome, note = Outcome.SKIPPED, f"it depends on {failed[0]}, which was not done"
        elif lacking:
            outcome, note = Outcome.WAITING, f"it depends on {lacking[0]}"
        elif self._crew.tasks[task.task].human_input and not is_answered:
            outcome, note = Outcome.WAITING, "it needs a human's input"
            text = f"What should the task {task.task} know before it starts? {task.description}"
            asked = [Position(agent=task.agent, text=text)]
            question = Conflict(kind="input", positions=asked, task=task.task)
        else:
            return False
        held = Delivery(
            task=task.task, agent=task.agent, round=journal.round, outcome=outcome, note=note
        )
        self.take_in(held, question)
        return True

    def _merge_conflict(self, delivery: Delivery, paths: list[str]) -> Conflict:
        rivals = [each for each in self._journal.deliveries if set(each.files) & set(paths)]
        positions = [
            Position(agent=each.agent, text=f"its version is commit {each.commit} ({each.task})")
            for each in [delivery, *rivals]
        ]
        paths = [printable(path) for path in paths]
        return Conflict(kind="merge", positions=positions, paths=paths, task=delivery.task)


def _is_vote_on(conflict: Conflict, task: str) -> bool:
    return conflict.kind == "dispute" and conflict.task == task and not conflict.paths
