"""`ctx`, a Python agent's access to its model, tools and data. Calls run one at a time."""

import copy
import json
import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel

from crewgate.agents.reply.parser import without_thinking
from crewgate.agents.sdk.call_log import CallLog
from crewgate.agents.sdk.errors import AgentError, ApprovalNeeded
from crewgate.agents.task.conversation import Conversation
from crewgate.base.text import shorten
from crewgate.llm.model import Message, PromptTooLong, Reply
from crewgate.memory.memories import Memory
from crewgate.tools.definition import Tool, ToolError
from crewgate.tools.toolbox import Toolbox

_MAX_REPLY_TOKENS = 4096
_TEMPERATURE = 0.2
_MAX_CALL_SHOWN = 8000


@dataclass(frozen=True)
class Completion:
    content: str


class _Said(BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    content: str


@dataclass(frozen=True)
class ModelAccess:
    conversation: Conversation

    async def chat(self, system: str, user: str) -> Completion:
        roles = {"system": system, "user": user}
        return await self.complete([{"role": key, "content": text} for key, text in roles.items()])

    async def complete(self, messages: Sequence[Mapping[str, str]]) -> Completion:
        """Each message has a `role` and a `content`."""
        said = map(_Said.model_validate, messages)
        reply = self.ask([Message(each.role, each.content) for each in said])
        return Completion(without_thinking(reply.text).strip())

    def ask(self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]] = ()) -> Reply:
        job, model = self.conversation.assignment, self.conversation.model
        most = job.settings.max_tokens or min(_MAX_REPLY_TOKENS, model.context_tokens // 3)
        temperature = _TEMPERATURE if job.settings.temperature is None else job.settings.temperature
        try:
            reply = self.conversation.ask(messages, most, temperature, tools=tools)
        except PromptTooLong:
            raise AgentError(f"the prompt does not fit the context of {model.name}") from None
        if reply.unfinished:
            raise AgentError(f"the model's reply is unfinished: {reply.unfinished}")
        return reply


@dataclass
class Tools:
    toolbox: Toolbox
    guarded: Collection[str]
    conversation: Conversation
    log: CallLog
    # Kept here in case the agent's code catches the exception.
    awaited: ApprovalNeeded | None = None

    @property
    def held(self) -> Mapping[str, Tool]:
        return self.toolbox.tools

    async def call(self, name: str, input: Mapping[str, Any] | None = None) -> str:
        """Raises ToolError."""
        return self.call_now(name, input)

    def call_now(self, name: str, input: Mapping[str, Any] | None) -> str:
        if self.awaited:
            raise self.awaited
        self.conversation.assignment.on_event("tool-call")
        given = json.dumps(dict(input or {}), sort_keys=True, ensure_ascii=False, default=str)
        self.conversation.record("Tool call", f"{name} {given}")
        failed, text = self.log.play([name, given], partial(self._run, name, given))
        self.conversation.record("Tool error" if failed else "Tool result", text)
        if failed:
            raise ToolError(text)
        return str(text)

    def _run(self, name: str, given: str, repeat: int) -> tuple[bool, str]:
        try:
            if name in self.guarded and name in self.held:
                self.held[name].checked(json.loads(given))  # validate before asking a human
                self._require_approval(name, given, repeat)
            return False, self.toolbox.call(name, json.loads(given))
        except ToolError as error:
            return True, str(error)
        finally:
            self.log.files.clear()
            self.log.files.update(self.toolbox.context.files.changes)

    def _require_approval(self, name: str, given: str, repeat: int) -> None:
        job = self.conversation.assignment
        again = f", for time number {repeat}" if repeat > 1 else ""
        question = f"May I call {name}{again}, with {shorten(given, _MAX_CALL_SHOWN)}?"
        needed = ApprovalNeeded(
            question, job.agent, job.task, self.log.occasion, name, given, repeat
        )
        if (consent := job.resources.consents.get(needed.key)) is None:
            self.awaited = needed
            raise needed
        if not consent.granted:
            raise ToolError(f"A human refused this call: {consent.reason}")


@dataclass(frozen=True)
class Datasources:
    _values: Mapping[str, Any]

    async def get(self, name: str) -> Any:
        if name not in self._values:
            raise AgentError(f"'{name}' is not among the `datasources` of @agent")
        return copy.deepcopy(self._values[name])

    def list(self) -> list[str]:
        return [*self._values]


@dataclass(frozen=True)
class AgentMemory:
    _memory: Memory

    async def remember(self, key: str, text: str) -> None:
        self._memory.remember(text, key)

    async def recall(self, key: str) -> str | None:
        return self._memory.get(key)

    async def search(self, query: str, limit: int = 5) -> Sequence[str]:
        return self._memory.recall(query, limit)

    async def forget(self, key: str) -> None:
        self._memory.forget(key)


@dataclass(frozen=True)
class Ctx:
    llm: ModelAccess
    tools: Tools
    memory: AgentMemory
    datasources: Datasources
    logger: logging.Logger


class _Transcript(logging.Handler):
    def __init__(self, conversation: Conversation) -> None:
        super().__init__()
        self._conversation = conversation

    def emit(self, record: logging.LogRecord) -> None:
        self._conversation.record(f"Log, {record.levelname}", self.format(record))


def logger_for(conversation: Conversation) -> logging.Logger:
    logger = logging.Logger(conversation.assignment.agent)
    logger.addHandler(_Transcript(conversation))
    return logger
