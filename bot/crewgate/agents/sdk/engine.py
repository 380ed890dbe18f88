"""Runs an @orchestrated agent: it observes the task, reasons out a plan, and acts on each step."""

import inspect
import json
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import RootModel, ValidationError

from crewgate.agents.planner import Plan, Step, free_step_ids, plan_steps
from crewgate.agents.reply.actions import Refused
from crewgate.agents.sdk.context import Ctx
from crewgate.agents.sdk.errors import AgentError, NeedHumanInput
from crewgate.agents.sdk.manifest import HOOK, accepts
from crewgate.agents.task.asking import NoAnswer, ask_structured, render
from crewgate.base.files import write_file
from crewgate.base.text import digest, one_line
from crewgate.llm.model import Message
from crewgate.tools.definition import Tool, ToolError

MOST_REPLANS = 2
_INPUT_TRIES = 3
_ToolInput = RootModel[dict[str, Any]]


@dataclass(frozen=True)
class PlanCache:
    folder: Path

    def get(self, key: str) -> list[Step] | None:
        with suppress(FileNotFoundError, ValidationError):
            return Plan.model_validate_json((self.folder / f"{key}.json").read_bytes()).steps
        return None

    def put(self, key: str, steps: list[Step]) -> None:
        write_file(self.folder / f"{key}.json", Plan(steps=steps).model_dump_json())

    def drop(self, key: str) -> None:
        (self.folder / f"{key}.json").unlink(missing_ok=True)


@dataclass(frozen=True)
class Observation:
    step: Step
    text: str
    input: Mapping[str, Any] | None = None

    @property
    def result(self) -> dict[str, Any]:
        """The step's result for `on_plan_complete`.

        If its text is a JSON object, its keys are added.
        """
        result = {"description": self.step.description, "tool": self.step.tool_hint}
        result |= {"action": self.step.tool_hint}
        with suppress(ValueError):
            result |= _ToolInput.model_validate_json(self.text).root
        return {"input": self.input, **result, "text": self.text}


@dataclass
class Engine:
    system_prompt: str
    task: str
    datasources: Mapping[str, Any]
    ctx: Ctx
    cache: PlanCache
    done: dict[str, Observation] = field(default_factory=dict)
    failures: list[Observation] = field(default_factory=list)

    async def answer(self, instance: object) -> str:
        """Raises AgentError."""
        key = self._cache_key()
        cached = self.ctx.tools.log.play("cached plan", lambda _: self._cached(key))
        steps = [Step.model_validate(each) for each in cached] or self._plan()
        while failure := await self._act(steps):
            self.cache.drop(key)
            self.failures.append(failure)
            why = f"the step '{failure.step.step_id}' failed: {one_line(failure.text, 300)}"
            if len(self.failures) > MOST_REPLANS:
                raise AgentError(f"after {MOST_REPLANS} new plans, {why}")
            if not (steps := self._plan()):
                raise AgentError(f"{why}; the model has no other plan")
        if not self.failures:
            self.cache.put(key, steps)
        return await self._conclude(instance)

    @property
    def so_far(self) -> str:
        return "\n\n".join(each.text for each in self.done.values())

    def _cache_key(self) -> str:
        offers = [tool.offer for tool in self.ctx.tools.held.values()]
        facts = (self.system_prompt, self.task, repr(self.datasources), offers)
        return digest(*facts, self.ctx.llm.conversation.model.name)

    def _cached(self, key: str) -> list[dict[str, Any]]:
        return [step.model_dump() for step in self.cache.get(key) or ()]

    def _observe(self, template: str, **values: object) -> list[Message]:
        # Used as characters, so about a third of the context.
        room = self.ctx.llm.conversation.model.context_tokens
        sources = {name: _as_text(value) for name, value in self.datasources.items()}
        question = render(template, task=self.task, datasources=sources, room=room, **values)
        system = textwrap.dedent(self.system_prompt).strip()
        return [Message("system", system), Message("user", question)]

    def _plan(self) -> list[Step]:
        tools, seen = self.ctx.tools.held, list(self.done.values())
        past = {"seen": seen, "failures": self.failures, "ids": free_step_ids(self.done)}
        messages = self._observe("plan", tools=tools.values(), **past)
        try:
            return plan_steps(self.ctx.llm.conversation, messages, list(tools), self.done)
        except NoAnswer as fault:
            raise AgentError(f"the model gave no usable plan: {fault}") from None

    async def _act(self, steps: list[Step]) -> Observation | None:
        """Runs the steps in order. Returns the first that fails, if any."""
        for step in steps:
            try:
                self.done[step.step_id] = observation = await self._take(step)
            except NeedHumanInput:
                raise
            except (ToolError, NoAnswer, AgentError) as error:
                self.ctx.llm.conversation.record(f"Step {step.step_id!r} failed", str(error))
                return Observation(step, str(error))
            self.ctx.llm.conversation.record(f"Observation of {step.step_id!r}", observation.text)
        return None

    async def _take(self, step: Step) -> Observation:
        tool = self.ctx.tools.held[step.tool_hint] if step.tool_hint else None
        seen = [self.done[name] for name in step.depends_on] or list(self.done.values())
        messages = self._observe("step", step=step, tool=tool, seen=seen)
        if tool is None:
            said = await self.ctx.llm.chat(*(message.content for message in messages))
            return Observation(step, said.content)
        given = self._input_for(tool, messages) if tool.input.model_fields else {}
        return Observation(step, await self.ctx.tools.call(tool.name, given), given)

    def _input_for(self, tool: Tool, messages: list[Message]) -> dict[str, Any]:
        conversation, check = self.ctx.llm.conversation, partial(_check_input, tool)
        options: dict[str, Any] = {"tries": _INPUT_TRIES, "schema": tool.parameters, "check": check}
        return ask_structured(conversation, messages, _ToolInput, **options).root

    async def _conclude(self, instance: object) -> str:
        hook = getattr(instance, HOOK, None)
        if hook is None:
            return self.so_far
        if accepts(hook, "step_results"):
            answer = hook({name: each.result for name, each in self.done.items()})
        else:
            answer = hook({name: each.text for name, each in self.done.items()}, self.ctx)
        answer = await answer if inspect.isawaitable(answer) else answer
        if not isinstance(answer, str):
            raise AgentError(f"{HOOK} must return a string, not {type(answer).__name__}")
        return answer


def _check_input(tool: Tool, given: _ToolInput) -> None:
    try:
        tool.checked(given.root)
    except ToolError as error:
        raise Refused(str(error)) from None


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
