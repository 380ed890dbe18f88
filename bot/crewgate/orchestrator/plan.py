"""Who builds what, behind which interfaces, and in which order."""

from collections.abc import Iterator

from crewgate.contracts.policy import Policy
from crewgate.crews import Crew
from crewgate.records.dossier import PlannedTask
from crewgate.text import printable


def make_plan(crew: Crew, policy: Policy, workflow: str) -> list[PlannedTask]:
    """In the crew's own order, except that a task comes after its dependencies."""
    plan: dict[str, PlannedTask] = {}
    while len(plan) < len(crew.tasks):
        name, task = next(
            (name, task)
            for name, task in crew.tasks.items()
            if name not in plan and all(needed in plan for needed in task.dependencies)
        )
        agent = task.agent or ""
        modules = policy.owned_by(agent)
        plan[name] = PlannedTask(
            task=name,
            agent=agent,
            description=printable(task.description),
            dependencies=task.dependencies,
            modules=[module.name for module in modules],
            interfaces=[interface for module in modules for interface in module.interfaces],
            advisory=policy.perimeter(agent, workflow).is_advisory,
        )
    return list(plan.values())


def independent_tasks(crew: Crew) -> list[str]:
    """The tasks that need only the starting commit, and so can each have a machine."""
    free = [name for name, task in crew.tasks.items() if not task.dependencies]
    first_of_each_agent = {crew.tasks[name].agent: name for name in reversed(free)}
    return sorted(first_of_each_agent.values()) if crew.process == "parallel" else []


def plan_warnings(plan: list[PlannedTask]) -> Iterator[str]:
    if all(task.advisory for task in plan):
        agents = ", ".join(dict.fromkeys(task.agent for task in plan))
        yield (
            f"no committed contract has an `owner` among {agents}, so the whole crew is advisory "
            "and delivers only reports; `crewgate init` drafts contracts"
        )


def upstream(plan: list[PlannedTask], name: str) -> set[str]:
    """The tasks that `name` depends on, however remotely."""
    found = {name}
    for task in reversed(plan):
        if task.task in found:
            found.update(task.dependencies)
    return found - {name}
