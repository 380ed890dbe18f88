"""Warnings about a crew: keys that have no effect, and cloud models that crewgate cannot call."""

import re
from collections.abc import Iterator

from pydantic.alias_generators import to_camel

from crewgate.base.structs import Location
from crewgate.crews.models import Agent, Crew, Task
from crewgate.crews.sections import Llm

Doubt = tuple[Location, str]

_CLOUD_MODEL = re.compile(
    r"(openai|azure|anthropic|bedrock|gemini|google|vertex_ai|groq|openrouter|mistral|deepseek"
    r"|cerebras|sambanova|together_ai|xai|watsonx|nvidia_nim)/"
    r"|gpt-[3-9]|o[1-9]($|-)|claude-|gemini-[1-9]|grok-|deepseek-(chat|reasoner)$",
    re.IGNORECASE,
)
_ONLY_IN = {
    "manager_agent": "hierarchical",
    "graph_config": "graph",
    "max_dynamic_agents": "autonomous",
}
_NOT_FOR_CLASSES = {"knowledge", "max_iter", "token_budget", "system_template"}
_NOT_FOR_PROGRAMS = {*_NOT_FOR_CLASSES, "tools", "tool_policy", "max_rpm"}


def is_cloud_model(name: str) -> bool:
    return bool(_CLOUD_MODEL.match(name))


def doubts(crew: Crew) -> Iterator[Doubt]:
    if crew.links is not None:
        yield ["links"], "'links' has no effect: crews and agents never talk to each other"
    for key, process in _ONLY_IN.items():
        if key in crew.model_fields_set and crew.process != process:
            yield [key], f"'{to_camel(key)}' has no effect, as the process is not {process}"
    if crew.process == "consensual" and len(crew.agents) < 3:
        yield ["process"], "nobody votes for their own report, so a majority takes three agents"
    if crew.memory_provider and not crew.memory:
        yield ["memoryProvider"], "'memoryProvider' has no effect without `memory: true`"
    if crew.embedding_model and not crew.memory:
        yield ["embeddingModel"], "'embeddingModel' has no effect without `memory: true`"
    yield from _about_collections(crew)
    yield from _about_llm(crew.llm, ["llm"])
    yield from _about_agents(crew)
    yield from _about_tasks(crew)


def _about_collections(crew: Crew) -> Iterator[Doubt]:
    holders: list[Agent | Task] = [*crew.agents.values(), *crew.tasks.values()]
    if any("rag_search" in each.tools for each in holders):
        return
    wanted = {each.collection for agent in crew.agents.values() for each in agent.knowledge}
    for name in sorted(crew.rag.collections.keys() - wanted):
        problem = f"the collection '{name}' has no effect: name it in an agent's `knowledge`"
        yield ["rag", "collections", name], problem


def _about_agents(crew: Crew) -> Iterator[Doubt]:
    for name, agent in crew.agents.items():
        yield from _about_llm(agent.llm, ["agents", name, "llm"])
        is_asked = "allow_delegation" in agent.model_fields_set and agent.allow_delegation
        if is_asked and crew.process != "autonomous":
            problem = "'allowDelegation' has no effect, as the process is not autonomous"
            yield ["agents", name, "allowDelegation"], problem
        if agent.command or agent.python_class:
            unused = _NOT_FOR_PROGRAMS if agent.command else _NOT_FOR_CLASSES
            for key in map(to_camel, sorted(agent.model_fields_set & unused)):
                yield ["agents", name, key], f"'{key}' has no effect, as {name} runs its own code"
            continue
        held = {*agent.tools, *(tool for task in crew.tasks.values() for tool in task.tools)}
        for tool in [*(agent.tool_policy.allow or ()), *agent.tool_policy.deny]:
            if tool not in held:
                problem = f"'{tool}' has no effect here, as no `tools` list gives it to {name}"
                yield ["agents", name, "toolPolicy"], problem
        for tool in agent.guardrails.tool_rules if agent.guardrails else ():
            if tool not in held:
                location = ["agents", name, "guardrails", "toolRules", tool]
                yield location, f"the rules for '{tool}' have no effect, as {name} lacks that tool"


def _about_tasks(crew: Crew) -> Iterator[Doubt]:
    for name, task in crew.tasks.items():
        yield from _about_llm(task.llm_override, ["tasks", name, "llmOverride"])
        if task.async_execution:
            problem = "'asyncExecution' has no effect; use `process: parallel`"
            yield ["tasks", name, "asyncExecution"], problem
        holder = crew.agents.get(task.agent or "")
        if task.skill and holder and not holder.python_class:
            yield ["tasks", name, "skill"], f"'skill' has no effect, as {task.agent} has no `class`"
        if task.tools and holder and holder.command:
            yield ["tasks", name, "tools"], f"'tools' has no effect, as {task.agent} is a program"
        if task.samples > 1 and (task.must_fail or task.report_only):
            problem = "'samples' has no effect on a report, or on a test that must fail"
            yield ["tasks", name, "samples"], problem
        if task.deliverable and task.deliverable.source == "none":
            for key in sorted(task.deliverable.model_fields_set - {"source"}):
                problem = f"'{key}' has no effect, as the source is none"
                yield ["tasks", name, "deliverable", key], problem
        for tool in task.guardrails.tool_rules if task.guardrails and task.agent else ():
            if tool not in crew.tools_for(name):
                location = ["tasks", name, "guardrails", "toolRules", tool]
                yield location, f"the rules for '{tool}' have no effect, as {task.agent} lacks it"


def _about_llm(llm: Llm, location: Location) -> Iterator[Doubt]:
    if llm.cache is not None:
        yield [*location, "cache"], "'cache' has no effect: the server caches prompts by itself"
    if llm.model and is_cloud_model(llm.model):
        problem = f"{llm.model} is a cloud provider's model, and crewgate would ask Ollama for it"
        fix = "name an Ollama model here, or openai:NAME for an OpenAI-compatible server"
        yield [*location, "model"], f"{problem}; {fix}, or pass --model"
    if llm.model and llm.model.strip() == "openai:":
        yield [*location, "model"], "'openai:' names no model; write openai:NAME"
