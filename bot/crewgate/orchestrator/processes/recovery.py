"""What the graph and autonomous processes do about a task that fails."""

from crewgate.orchestrator.planning.plan import reassigned
from crewgate.orchestrator.planning.planner import able_agents, named_files
from crewgate.orchestrator.tasks.attempts import TaskRun
from crewgate.orchestrator.team.context import Run
from crewgate.records.dossier import Delivery, Exchange, Outcome, PlannedTask


def with_retries(task_run: TaskRun, task: PlannedTask) -> Delivery:
    """Retries a failed task. Each try counts as a transition of the graph. Raises Halted."""
    run = task_run.run
    feedback: list[str] = []
    tries_left = run.crew.graph_config.max_retry_cycles
    while True:
        if task_run.graph:
            task_run.graph.enter(task.task)
            task_run.graph.check()
        delivery = task_run.attempt(task, feedback)
        if not _may_try_again(run, delivery) or not tries_left:
            return delivery
        tries_left -= 1
        run.progress.say(f"{task.task} failed, and is tried again")
        feedback = [task_run.note_retry(task, delivery.note)]


def with_delegation(task_run: TaskRun, task: PlannedTask) -> Delivery:
    run = task_run.run
    delivery = task_run.attempt(task)
    may_delegate = run.crew.agents[task.agent].allow_delegation
    # Once an agent has written a file, no other may: rework stays with it.
    is_free = _may_try_again(run, delivery) and not run.journal.files_of(task.task)
    peer = _peer(run, task) if is_free and may_delegate else None
    if peer is None:
        return delivery
    run.progress.say(f"{task.agent} failed at {task.task}, which goes to {peer}")
    text = f"It failed, so the task goes to {peer}: {delivery.note}"
    task_run.exchanges.append(Exchange(kind="delegation", agent=task.agent, text=text))
    return task_run.attempt(reassigned(task, peer, run.config, run.policy))


def _may_try_again(run: Run, delivery: Delivery) -> bool:
    has_failed = delivery.outcome is Outcome.FAILED and not delivery.questions
    return has_failed and not run.budget.is_spent


def _peer(run: Run, task: PlannedTask) -> str | None:
    """An agent to delegate to. For code, its perimeter must hold the task's files or modules."""
    policy, workflow, details = run.policy, run.workflow, run.crew.tasks[task.task]
    peers = [agent for agent in run.crew.agents if agent != task.agent]
    if task.advisory:
        return next(iter(peers), None)
    files = named_files(details, policy)
    if not files:
        own = policy.perimeter(task.agent, workflow)
        files = [path for path in run.agents.worktree(task.agent).files() if path in own]
    return next(iter(able_agents(files, peers, policy, workflow)), None) if files else None
