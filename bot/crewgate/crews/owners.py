"""Gives each owner of code a task, so that a story can reach all of the code."""

from collections.abc import Iterator

from crewgate.analysis.coding_agents import known_agents
from crewgate.contracts.policy import Policy
from crewgate.crews.models import Agent, Crew, Task
from crewgate.crews.sections import When


def with_every_owner(crew: Crew, policy: Policy) -> Crew:
    """The crew, with a task for each owner that has none. It runs only where it has a part.

    Whatever waits for the crew's first code also waits for these tasks.
    """
    if crew.recruit_owners:
        recruits = {owner: _developer(owner, policy) for owner in _absent_owners(crew, policy)}
        crew = crew.model_copy(update={"agents": crew.agents | recruits})
    tasks = crew.tasks
    first = {
        name for name, task in tasks.items() if _is_code(task, policy) and not task.dependencies
    }
    # An autonomous crew, or one with a manager, deals its tasks out by itself.
    is_dealt = crew.process == "autonomous" or not all(task.agent for task in tasks.values())
    if is_dealt or not first:
        return crew
    busy = {crew.manager_agent, *(task.agent for task in tasks.values())}
    idle = (agent for agent in crew.agents if agent not in busy and policy.owned_by(agent))
    added = {f"{agent}-part": _part(agent) for agent in idle if f"{agent}-part" not in tasks}
    waiting = {
        name: task.model_copy(update={"dependencies": [*task.dependencies, *added]})
        for name, task in tasks.items()
        if first.intersection(task.dependencies)
    }
    return crew.model_copy(update={"tasks": added | tasks | waiting})


def owners_out_of_reach(crew: Crew, policy: Policy) -> Iterator[str]:
    """A warning for each owner of which a crew that writes code can ask nothing."""
    writes_code = any(_is_code(task, policy) for task in crew.tasks.values())
    for owner in _absent_owners(crew, policy) if writes_code and not crew.recruit_owners else ():
        yield (
            f"{owner} owns {policy.owned_by(owner)[0].name} and is no agent of {crew.name}, so no "
            "story can change that module: add the agent, or `recruitOwners: true`"
        )


def _absent_owners(crew: Crew, policy: Policy) -> list[str]:
    """Less the outside agents, which a crew does not run."""
    owners = dict.fromkeys(module.owner for module in policy.modules)
    present = {*crew.agents, *policy.settings.agents, *known_agents()}
    return [owner for owner in owners if owner and owner not in present]


def _is_code(task: Task, policy: Policy) -> bool:
    return bool(task.agent and policy.owned_by(task.agent)) and not task.report_only


def _developer(owner: str, policy: Policy) -> Agent:
    modules = ", ".join(module.name for module in policy.owned_by(owner))
    return Agent(role=f"Developer of {modules}", goal="Make the story work in your own files")


def _part(agent: str) -> Task:
    return Task(
        agent=agent,
        description="Do the part of the story that lies in your files.",
        expected_output="The changed files",
        when=When(),
    )
