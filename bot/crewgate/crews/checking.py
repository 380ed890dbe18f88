"""Checks a crew beyond its schema, such as references between its agents and tasks."""

from collections.abc import Callable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import cycle

from crewgate.base.errors import CrewgateError
from crewgate.base.structs import Location
from crewgate.base.text import suggestion
from crewgate.crews.advice import doubts
from crewgate.crews.models import Agent, Crew, Task
from crewgate.memory.stores import VECTOR_PROVIDERS
from crewgate.tools.registry import tool_names

Warn = Callable[[str], None]
Fault = Callable[[Location, str], CrewgateError]


def checked_crew(crew: Crew, fault: Fault, warn: Warn, strict_tools: bool) -> Crew:
    """The validated crew. Each task gets an agent, unless the process assigns them itself."""
    if not crew.agents:
        raise fault(["agents"], "a crew needs at least one agent")
    if not crew.tasks and crew.process != "autonomous":
        raise fault(["tasks"], "a crew needs at least one task")
    _check_manager(crew, fault)
    _check_embeddings(crew, fault)
    _check_tasks(crew, fault)
    _check_knowledge(crew, fault)
    crew = _with_known_tools(crew, fault, warn, strict_tools)
    for location, problem in doubts(crew):
        warn(str(fault(location, problem)))
    if crew.process in ("hierarchical", "autonomous"):
        return crew
    turns, tasks = cycle(crew.agents), dict(crew.tasks)
    for name, task in crew.tasks.items():
        if task.agent is None:
            tasks[name] = task.model_copy(update={"agent": next(turns)})
            problem = f"the task {name} names no agent, so it goes to {tasks[name].agent}"
            warn(str(fault(["tasks", name], problem)))
    return crew.model_copy(update={"tasks": tasks})


def sent_off_the_machine(crew: Crew, is_directed: bool = False) -> Iterator[str]:
    """Warnings for the keys that send data off this machine without --allow-remote."""
    if crew.is_led_by_claude and not is_directed:
        yield (
            "`orchestrator: claude-code` sends the story and the code that it reads off "
            "this machine, to the service behind `claude`; remove that line to keep them here"
        )
    if crew.memory and crew.memory_provider == "Pinecone":
        yield (
            "`memoryProvider: Pinecone` sends the agents' notes off this machine; "
            "take another provider to keep them here"
        )


def _check_embeddings(crew: Crew, fault: Fault) -> None:
    if not (crew.memory and crew.embedding_model):
        return
    if crew.memory_provider not in VECTOR_PROVIDERS:
        providers = ", ".join(VECTOR_PROVIDERS)
        raise fault(["embeddingModel"], f"embeddings need one of the memoryProviders {providers}")
    if crew.embedding_model.startswith(("openai:", "hf:")):
        raise fault(["embeddingModel"], "give the name of an Ollama model, such as all-minilm")


def _check_manager(crew: Crew, fault: Fault) -> None:
    manager = crew.manager_agent
    if manager and manager not in crew.agents:
        problem = f"unknown agent '{manager}'; {suggestion(manager, crew.agents)}"
        raise fault(["managerAgent"], problem)
    if crew.process == "hierarchical" and not manager:
        raise fault(["process"], "a hierarchical crew needs `managerAgent`, one of its agents")
    if crew.process == "hierarchical" and len(crew.agents) < 2:
        raise fault(["managerAgent"], "the manager has nobody to manage; add an agent")


def _check_tasks(crew: Crew, fault: Fault) -> None:
    for name, task in crew.tasks.items():
        if task.agent and task.agent not in crew.agents:
            problem = f"unknown agent '{task.agent}'; {suggestion(task.agent, crew.agents)}"
            raise fault(["tasks", name, "agent"], problem)
        for index, needed in enumerate(task.dependencies):
            if needed not in crew.tasks:
                problem = f"unknown task '{needed}'; {suggestion(needed, crew.tasks)}"
                raise fault(["tasks", name, "dependencies", index], problem)
        if task.must_fail and task.report_only:
            raise fault(["tasks", name, "mustFail"], "a report is no test; drop `reportOnly`")
    for name, agent in crew.agents.items():
        if crew.llm_of(name).response_format == "json_schema" and not any(
            crew.llm_for(task, name).response_schema or crew.tasks[task].output_schema
            for task in crew.tasks
        ):
            where = ["agents", name, "llm"] if agent.llm.response_format else ["llm"]
            raise fault([*where, "responseFormat"], "json_schema needs a `responseSchema`")
    try:
        TopologicalSorter({name: task.dependencies for name, task in crew.tasks.items()}).prepare()
    except CycleError as error:
        loop = error.args[1][::-1]
        problem = f"dependency cycle: {' -> '.join(loop)}; remove one of these dependencies"
        raise fault(["tasks", loop[0], "dependencies"], problem) from None


def _check_knowledge(crew: Crew, fault: Fault) -> None:
    known = crew.rag.collections
    for name, agent in crew.agents.items():
        for index, wanted in enumerate(agent.knowledge):
            if wanted.collection not in known:
                fix = suggestion(wanted.collection, known) if known else "add it to rag.collections"
                problem = f"unknown collection '{wanted.collection}'; {fix}"
                raise fault(["agents", name, "knowledge", index], problem)


def _with_known_tools(crew: Crew, fault: Fault, warn: Warn, is_strict: bool) -> Crew:
    groups: dict[str, Mapping[str, Agent | Task]] = {"agents": crew.agents, "tasks": crew.tasks}
    wanted = {
        (group, name, "tools", index): tool
        for group, members in groups.items()
        for name, member in members.items()
        for index, tool in enumerate(member.tools)
    }
    if not wanted:  # listing the installed packages' tools takes time
        return crew
    known = sorted(tool_names())
    unknown = {location: tool for location, tool in wanted.items() if tool not in known}
    if unknown and is_strict:
        raise fault(
            next(iter(unknown)),
            f"Crew configuration references unknown tool(s): "
            f"{', '.join(dict.fromkeys(unknown.values()))}. Available tools: {', '.join(known)}. "
            "Remove them, or install a package that registers them",
        )
    for location, tool in unknown.items():
        warn(str(fault(location, f"unknown tool '{tool}' is skipped; {suggestion(tool, known)}")))
    kept = {
        group: {
            name: member.model_copy(update={"tools": [t for t in member.tools if t in known]})
            for name, member in members.items()
        }
        for group, members in groups.items()
    }
    return crew.model_copy(update=kept)
