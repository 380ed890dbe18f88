"""Runs a Python agent on one message, with its tools bound to a workspace."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crewgate.agents.sdk.call_log import CallLog
from crewgate.agents.sdk.context import (
    AgentMemory,
    Ctx,
    Datasources,
    ModelAccess,
    Tools,
    logger_for,
)
from crewgate.agents.sdk.engine import Engine, PlanCache
from crewgate.agents.sdk.errors import AgentError, NeedHumanInput
from crewgate.agents.sdk.loader import LoadedAgent, fault_in
from crewgate.agents.sdk.skills import skill_for, use_skill
from crewgate.agents.task.conversation import Conversation
from crewgate.agents.task.workspace import Workspace
from crewgate.agents.tools.calls import toolbox_for
from crewgate.base.errors import CrewgateError
from crewgate.llm.model import Halted
from crewgate.memory.memories import Memories


@dataclass(frozen=True)
class AgentCall:
    agent: LoadedAgent
    plans: Path  # the folder of the plan cache
    skill: str | None = None
    named: Mapping[str, Any] = field(default_factory=dict)  # for a skill's parameters


@dataclass(frozen=True)
class Ending:
    answer: str = ""  # after a fault, the texts of the steps that were finished
    fault: str | None = None
    question: NeedHumanInput | None = None
    keeps_files: bool = True


def run_agent(
    call: AgentCall, conversation: Conversation, workspace: Workspace, log: CallLog
) -> Ending:
    """Runs the agent. Its writes stay staged in `workspace`.

    Raises CrewgateError only when the environment, not the agent, is at fault.
    """
    agent, job = call.agent, conversation.assignment
    workspace.stage(log.files)
    # Unlike a model, code may replace a file that it has not read.
    workspace.read_whole.update(workspace.files)
    toolbox = toolbox_for(job, workspace)
    toolbox.tools |= agent.tools
    toolbox.tools = {
        name: tool for name, tool in toolbox.tools.items() if job.resources.permits(name)
    }
    tools = Tools(toolbox, agent.manifest.tools_requiring_approval, conversation, log)
    with ExitStack() as cleanup:
        memory = job.resources.memory or cleanup.enter_context(
            Memories("InMemory", call.plans, "")
        ).of(job.agent)
        sources, logger = Datasources(agent.datasources), logger_for(conversation)
        ctx = Ctx(ModelAccess(conversation), tools, AgentMemory(memory), sources, logger)
        prompt, cache = agent.manifest.system_prompt or "", PlanCache(call.plans)
        engine = Engine(prompt, log.message, agent.datasources, ctx, cache)
        ending = _ending_of(lambda: asyncio.run(_enter(call, engine)), engine, agent.path)
    asked = (NeedHumanInput(text) for text in toolbox.context.questions)
    question = tools.awaited or ending.question or next(asked, None)
    return Ending(question=question) if question else ending


async def _enter(call: AgentCall, engine: Engine) -> str:
    manifest, message, ctx = call.agent.manifest, engine.task, engine.ctx
    instance = manifest.cls()
    if skill := skill_for(manifest, call.skill):
        return await use_skill(skill, instance, message, call.named, ctx)
    if manifest.on_message is None:
        return await engine.answer(instance)
    answer = await manifest.on_message(instance, message, [], ctx)
    if not isinstance(answer, str):
        raise AgentError(f"@on_message must return a string, not {type(answer).__name__}")
    return answer


def _ending_of(run: Callable[[], str], engine: Engine, path: str) -> Ending:
    try:
        return Ending(run())
    except NeedHumanInput as question:
        return Ending(question=question)
    except Halted as halt:
        return Ending(engine.so_far, str(halt), keeps_files=halt.keeps_partial_work)
    except (Exception, SystemExit) as error:
        if isinstance(error, CrewgateError) and not isinstance(error, AgentError):
            raise
        return Ending(engine.so_far, fault_in(path, error))
