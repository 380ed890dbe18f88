"""Runs the calls of the tools that a crew gave an agent."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from crewgate.agents.conversation import Conversation
from crewgate.agents.history import Turn
from crewgate.agents.prompt.builder import Prompt
from crewgate.agents.prompt.templates import render
from crewgate.agents.tools.files import ToolFiles
from crewgate.agents.workspace import Workspace
from crewgate.llm.model import ToolCall
from crewgate.tools.definition import ToolError

_CALLS_A_REPLY = 8


def result_of(call: ToolCall, run: Callable[[str, Mapping[str, Any]], str]) -> str:
    """Runs a call. A tool's error becomes its result, so that the model can try again."""
    try:
        return run(call.name, call.arguments)
    except ToolError as error:
        return f"Error: {error}"


class ToolUse:
    def __init__(self, conversation: Conversation, workspace: Workspace) -> None:
        self._conversation = conversation
        self._just_read: list[str] = []
        self._files = ToolFiles(conversation.assignment, workspace, self._just_read.append)
        self._toolbox = self._files.toolbox()
        tools, is_native = self._toolbox.tools.values(), conversation.model.calls_tools
        self.guide = render("tools", tools=tools, native=is_native)
        self.offered = [tool.offer for tool in tools] if is_native else []
        self.questions = self._toolbox.context.questions

    def run(
        self, calls: Sequence[ToolCall], prompt: Prompt, assumptions: list[str]
    ) -> Iterator[Turn]:
        self._files.prompt, self._files.assumptions = prompt, assumptions
        for call in calls[:_CALLS_A_REPLY]:
            self._conversation.assignment.on_event("tool-call")
            self._just_read.clear()
            result = result_of(call, self._toolbox.call)
            self._conversation.record("Tool result", result)
            yield Turn(call, result, tuple(self._just_read))
        if len(calls) > _CALLS_A_REPLY:
            yield Turn("", f"Only the first {_CALLS_A_REPLY} calls of your last reply were run.")
