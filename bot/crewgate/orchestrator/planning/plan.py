"""Who builds what, behind which interfaces, and in which order."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from crewgate.base.text import printable
from crewgate.contracts.advice import misspelt_owners
from crewgate.contracts.policy import Policy
from crewgate.crews import Crew
from crewgate.crews.models import PRIORITIES
from crewgate.orchestrator.state.config import RunConfig
from crewgate.orchestrator.team.wording import output_of
from crewgate.records.dossier import PlannedTask


def make_plan(crew: Crew, policy: Policy, workflow: str) -> list[PlannedTask]:
    """Orders the tasks: after their dependencies, then by priority, then as in the crew's file."""
    waiting = sorted(crew.tasks, key=lambda name: PRIORITIES.index(crew.tasks[name].priority))
    plan: dict[str, PlannedTask] = {}
    while waiting:
        name = next(each for each in waiting if plan.keys() >= set(crew.tasks[each].dependencies))
        waiting.remove(name)
        plan[name] = planned_task(crew, name, crew.tasks[name].agent or "", policy, workflow)
    return list(plan.values())


def planned_task(crew: Crew, name: str, agent: str, policy: Policy, workflow: str) -> PlannedTask:
    task, perimeter = crew.tasks[name], policy.perimeter(agent, workflow)
    is_manager = crew.process == "hierarchical" and agent == crew.manager_agent
    reports = perimeter.is_advisory or task.report_only or is_manager
    output = output_of(crew, name, agent, perimeter, reports)
    reports = reports or bool(
        output and output.is_reply and output.path.startswith(perimeter.reports)
    )
    modules = [] if reports else policy.owned_by(agent)
    return PlannedTask(
        task=name,
        agent=agent,
        description=printable(task.description),
        dependencies=task.dependencies,
        modules=[module.name for module in modules],
        interfaces=[interface for module in modules for interface in module.interfaces],
        advisory=reports,
    )


def reassigned(task: PlannedTask, agent: str, config: RunConfig, policy: Policy) -> PlannedTask:
    """The same task for another agent. A report-only task stays report-only."""
    other = planned_task(config.crew, task.task, agent, policy, config.workflow)
    advisory = task.advisory or other.advisory
    return structs.replace(other, advisory=advisory, steps=task.steps)


def independent_tasks(crew: Crew) -> list[str]:
    """The tasks that need only the starting commit, and so can run on separate machines."""
    if crew.process != "parallel" or crew.planning or crew.is_led_by_claude:
        return []
    free = [
        name for name, task in crew.tasks.items() if not (task.dependencies or task.human_input)
    ]
    return sorted({crew.tasks[name].agent: name for name in reversed(free)}.values())


def plan_warnings(
    plan: Sequence[PlannedTask], crew: Crew, policy: Policy, workflow: str
) -> Iterator[str]:
    perimeters = {task.agent: policy.perimeter(task.agent, workflow) for task in plan}
    is_meant = all(task.report_only for task in crew.tasks.values())
    if all(each.is_advisory for each in perimeters.values()) and not is_meant:
        yield (
            f"no committed contract has an `owner` among {', '.join(perimeters)}, so the whole "
            "crew is advisory and delivers only reports; `crewgate init` drafts contracts"
        )
    yield from misspelt_owners(policy, crew.agents)
    for name, agent in crew.agents.items():
        path = (agent.python_class or "").rpartition(":")[0]
        if path and not policy.is_policy_file(path):
            yield f"{path}, the code of {name}, can change with no approval: move it to crews/"
    for task in plan:
        wanted, llm = crew.tasks[task.task].deliverable, crew.llm_for(task.task, task.agent)
        output = output_of(crew, task.task, task.agent, perimeters[task.agent], task.advisory)
        if output and wanted and wanted.path and not wanted.path.endswith(output.path):
            yield f"{task.agent} may not write {wanted.path}, so it goes to {output.path}"
        if llm.json_schema and not (output and output.reply_schema):
            yield f"a JSON response format has no effect on the task {task.task}, which sends files"


def upstream(plan: Sequence[PlannedTask], name: str) -> set[str]:
    """The tasks that `name` depends on, directly or not."""
    found = {name}
    for task in reversed(plan):
        if task.task in found:
            found.update(task.dependencies)
    return found - {name}
