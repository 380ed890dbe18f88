"""One round of work: starts each task when it is ready, and merges what comes back."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from msgspec import structs

from crewgate.llm.model import Halted
from crewgate.orchestrator.limits.breaker import graph_breaker
from crewgate.orchestrator.limits.metering import in_background
from crewgate.orchestrator.planning.plan import reassigned
from crewgate.orchestrator.planning.refactorings import refactored
from crewgate.orchestrator.processes import PROCESSES
from crewgate.orchestrator.rounds.routing import Routing
from crewgate.orchestrator.search.regression import regression_test
from crewgate.orchestrator.tasks.attempts import TaskRun
from crewgate.orchestrator.tasks.conditions import Conditions
from crewgate.orchestrator.tasks.deliveries import merge_delivery
from crewgate.orchestrator.team.context import Run
from crewgate.records.dossier import Conflict, Delivery, Outcome, PlannedTask, Position


def produce(run: Run, only: str | None = None) -> None:
    """Runs the round's tasks in threads. Only the calling thread merges and saves the journal."""
    journal = run.journal
    wanted = [_with_its_author(run, task) for task in journal.tasks if only in (None, task.task)]

    def pending() -> list[PlannedTask]:
        return [task for task in wanted if task.task in journal.todo]

    journal.open_needs(())
    for waiting in pending():
        run.agents.require_ready(waiting)
    graph = graph_breaker(run.crew)
    running: dict[Future[Delivery], tuple[PlannedTask, TaskRun]] = {}
    failure: BaseException | None = None
    while running or (pending() and not failure):
        busy = [task for task, _ in running.values()]
        if not failure and (task := _next_task(run, pending(), busy)):
            if not _ends_without_an_agent(run, task):
                start, handed_by = _start_of(run, task), _handed_by(run, task)
                task_run = TaskRun(run, start, handed_by, journal.todo[task.task], graph)
                running[start_task(task_run, task)] = task, task_run
            continue
        ended = wait(running, return_when=FIRST_COMPLETED).done
        for future in [each for each in running if each in ended]:
            _, task_run = running.pop(future)
            if error := future.exception():
                failure = failure or error  # raised later, once the other tasks have ended
            else:
                _merge(run, task_run.with_totals(future.result()), task_run.dispute)
        journal.open_needs([task.task for task, _ in running.values()])
    if failure:
        raise failure
    if only is None and (unfinished := Routing(run).tasks_for_renames()):
        journal.add_todo(unfinished)
        produce(run)


def start_task(task_run: TaskRun, task: PlannedTask) -> Future[Delivery]:
    run = task_run.run
    run.progress.started(task, run.journal.round)
    for callback in run.crew.callbacks.task_started:
        callback(task)

    def follow_the_process() -> Delivery:
        try:
            return PROCESSES[run.crew.process](task_run, task)
        except Halted as halt:  # outside an attempt, such as in a vote
            return task.ended(run.journal.round, Outcome.FAILED, str(halt))

    return in_background(follow_the_process)


def ends_as_blocked(run: Run, task: PlannedTask) -> bool:
    """Ends a task that lacks a dependency or a human's input. Its delivery says which."""
    journal, question = run.journal, None
    lacking = [name for name in task.dependencies if not journal.can_be_built_on(name)]
    ends = {name: last.outcome for name in lacking if (last := journal.latest(name))}
    is_answered = task.task in journal.answers or run.config.advice
    if failed := [name for name in lacking if ends.get(name) is not Outcome.WAITING]:
        outcome, note = Outcome.SKIPPED, f"it depends on {failed[0]}, which was not done"
    elif lacking:
        outcome, note = Outcome.WAITING, f"it depends on {lacking[0]}"
    elif run.crew.tasks[task.task].human_input and not is_answered:
        outcome, note = Outcome.WAITING, "it needs a human's input"
        text = f"What should the task {task.task} know before it starts? {task.description}"
        asked = [Position(agent=task.agent, text=text)]
        question = Conflict(kind="input", positions=asked, task=task.task)
    else:
        return False
    merge_delivery(run, task.ended(journal.round, outcome, note), question)
    return True


def _ends_without_an_agent(run: Run, task: PlannedTask) -> bool:
    """Ends a task that needs no model, even if the budget is spent. Returns whether it did."""
    if not run.budget.is_spent:
        return ends_as_blocked(run, task) or _ends_without_a_model(run, task)
    is_ready = all(map(run.journal.can_be_built_on, task.dependencies))
    if not (is_ready and _ends_without_a_model(run, task)):
        _merge(run, task.ended(run.journal.round, Outcome.FAILED, run.budget.reason))
    return True


def _ends_without_a_model(run: Run, task: PlannedTask) -> bool:
    by_program = refactored(run, task) or Conditions(run).left_out(task)
    if delivery := by_program or regression_test(run, task):
        merge_delivery(run, delivery)
    return delivery is not None


def _merge(run: Run, delivery: Delivery, dispute: Conflict | None = None) -> None:
    """Merges a delivery. A task that the budget cut off is kept for the next command instead."""
    is_unfinished = delivery.outcome in (Outcome.FAILED, Outcome.DEGRADED)
    if is_unfinished and not delivery.questions and run.budget.is_spent:
        reason = run.budget.reason
        run.journal.stop_task(delivery.task, reason)
        if reason not in (delivery.note or ""):
            note = "; ".join(filter(None, [reason, delivery.note]))
            delivery = structs.replace(delivery, note=note)
    merge_delivery(run, delivery, dispute)


def _next_task(run: Run, pending: list[PlannedTask], busy: list[PlannedTask]) -> PlannedTask | None:
    if busy and run.crew.process != "parallel":
        return None
    agents, load = {task.agent for task in busy}, Counter(map(run.agents.host_of, busy))
    ready = (
        task
        for task in pending
        if task.agent not in agents
        and run.journal.todo.keys().isdisjoint(task.dependencies)
        and load[run.agents.host_of(task)] < run.config.connection.jobs
    )
    return next(ready, None)


def _with_its_author(run: Run, task: PlannedTask) -> PlannedTask:
    """A task that was delegated, or won in a vote, stays with the agent who wrote its files."""
    author = run.journal.author_of(task.task) or task.agent
    return task if author == task.agent else reassigned(task, author, run.config, run.policy)


def _start_of(run: Run, task: PlannedTask) -> str:
    journal = run.journal
    is_independent = run.crew.process == "parallel" and not task.dependencies
    is_first_try = journal.round == journal.first_round and not journal.confronted
    if is_independent and is_first_try and not journal.is_finished(task.task):
        return journal.heads.get(task.agent, journal.base)
    return journal.synthesis


def _handed_by(run: Run, task: PlannedTask) -> Sequence[str]:
    """The tasks whose work this one is shown: its dependencies, or else the one before it."""
    names = [task.task for task in run.journal.tasks]
    position = names.index(task.task)
    if task.dependencies or run.crew.process == "parallel" or not position:
        return task.dependencies
    return [names[position - 1]]
