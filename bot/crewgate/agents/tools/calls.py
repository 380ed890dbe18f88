"""Runs the tools that a crew gave an agent, on its workspace."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from crewgate.agents.edits.acceptance import accepted_changes
from crewgate.agents.prompt.builder import Prompt
from crewgate.agents.reply.actions import Answer, Edit, Refused, Replace, Write
from crewgate.agents.task.asking import render
from crewgate.agents.task.assignment import Assignment
from crewgate.agents.task.conversation import Conversation
from crewgate.agents.task.history import Turn
from crewgate.agents.task.workspace import Workspace
from crewgate.llm.model import ToolCall
from crewgate.tools.context import Changes, ToolContext
from crewgate.tools.definition import ToolError
from crewgate.tools.toolbox import Toolbox

_NO_PROMPT = Prompt(messages=(), shown=(), focus=None)
_CALLS_A_REPLY = 8


@dataclass
class ToolFiles:
    assignment: Assignment
    workspace: Workspace
    on_read: Callable[[str], None]
    prompt: Prompt = _NO_PROMPT  # the prompt of the current turn
    assumptions: list[str] = field(default_factory=list)

    @property
    def changes(self) -> Changes:
        return self.workspace.pending

    def paths(self) -> list[str]:
        return sorted(self.workspace.files)

    def text(self, path: str) -> str | None:
        return self.workspace.text(path)

    def data(self, path: str) -> bytes | None:
        return self.workspace.data(path)

    def mark_as_read(self, path: str) -> None:
        self.on_read(path)

    def write(self, path: str, text: str) -> None:
        self.workspace.written_whole.update(self._stage(Write(path, text)))

    def replace(self, path: str, search: str, replacement: str) -> None:
        self._stage(Replace(path, search, replacement))

    def _stage(self, edit: Edit) -> Changes:
        answer = Answer(edits=[edit], assumptions=self.assumptions)
        try:
            changes = accepted_changes(answer, self.prompt, self.assignment, self.workspace)
        except Refused as refusal:
            raise ToolError(str(refusal)) from None
        if not changes:
            raise ToolError("The file holds that text already.")
        self.workspace.stage(changes)
        return changes

    def toolbox(self) -> Toolbox:
        resources, hosts = self.assignment.resources, self.assignment.policy.settings.hosts
        context = ToolContext(self, hosts, resources.shell, resources.knowledge)
        return Toolbox(resources.tools, context)


def toolbox_for(assignment: Assignment, workspace: Workspace) -> Toolbox:
    """For Python code that calls tools itself. `workspace.land({})` delivers what they wrote."""
    return ToolFiles(assignment, workspace, on_read=workspace.read_whole.add).toolbox()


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
