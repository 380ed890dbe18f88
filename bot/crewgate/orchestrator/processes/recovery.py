"""What the graph and autonomous processes do about a task that fails."""

from crewgate.agents.model import Halted
from crewgate.orchestrator.arranging import able_agents, named_files
from crewgate.orchestrator.desk import Desk, Handling, retry
from crewgate.records.dossier import Delivery, Exchange, Outcome, PlannedTask


def with_retries(desk: Desk, task: PlannedTask, handling: Handling) -> Delivery:
    """Each try is one move of the graph, into the state that bears the task's name."""
    feedback: list[str] = []
    tries_left = desk.order.crew.graph_config.max_retry_cycles
    while True:
        try:
            if desk.graph:
                desk.graph.enter(task.task)
                desk.graph.check()
        except Halted as halt:
            who = {"task": task.task, "agent": task.agent, "round": desk.journal.round}
            return Delivery.model_validate({**who, "outcome": Outcome.FAILED, "note": str(halt)})
        delivery = desk.attempt(task, handling, feedback)
        if not _may_try_again(desk, delivery) or not tries_left:
            return delivery
        tries_left -= 1
        desk.progress.say(f"{task.task} failed, and is tried again")
        feedback = [retry(task, delivery.note, handling)]


def with_delegation(desk: Desk, task: PlannedTask, handling: Handling) -> Delivery:
    delivery = desk.attempt(task, handling)
    may_delegate = desk.order.crew.agents[task.agent].allow_delegation
    # Once an agent has written a file, no other may: rework stays with it.
    is_free = _may_try_again(desk, delivery) and not desk.journal.files_of(task.task)
    peer = _peer(desk, task) if is_free and may_delegate else None
    if peer is None:
        return delivery
    desk.progress.say(f"{task.agent} failed at {task.task}, which goes to {peer}")
    text = f"It failed, so the task goes to {peer}: {delivery.note}"
    handling.exchanges.append(Exchange(kind="delegation", agent=task.agent, text=text))
    return desk.attempt(desk.handed_to(peer, task), handling)


def _may_try_again(desk: Desk, delivery: Delivery) -> bool:
    has_failed = delivery.outcome is Outcome.FAILED and not delivery.questions
    return has_failed and not desk.workshop.budget.is_spent


def _peer(desk: Desk, task: PlannedTask) -> str | None:
    """Anyone can report. Code needs a perimeter with the task's files, or else with its modules."""
    policy, workflow, details = desk.policy, desk.order.workflow, desk.order.crew.tasks[task.task]
    peers = [agent for agent in desk.order.crew.agents if agent != task.agent]
    if task.advisory:
        return next(iter(peers), None)
    files = named_files(details, policy)
    if not files:
        own = policy.perimeter(task.agent, workflow)
        files = [path for path in desk.workshop.worktree(task.agent).files() if path in own]
    return next(iter(able_agents(files, peers, policy, workflow)), None) if files else None
