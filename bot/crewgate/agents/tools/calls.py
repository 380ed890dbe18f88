"""Offers a model its tools, and runs the calls that it makes."""

import json
from dataclasses import replace

from crewgate.agents.conversation import Conversation
from crewgate.agents.prompt.builder import Prompt, Prompter, Turn
from crewgate.agents.prompt.templates import render
from crewgate.agents.reply.actions import Answer
from crewgate.agents.reply.parser import read_calls
from crewgate.agents.tools.files import ToolFiles
from crewgate.agents.tools.history import ToolStep, as_messages, fitting, result_of, size_of
from crewgate.agents.workspace import Workspace
from crewgate.llm.model import Message, Reply, ToolCall
from crewgate.tools.registry import tool_names

_CALLS_A_REPLY = 8
_FILES_IGNORED = "The files in your last reply were not written: send them with no tool call."
_TOO_MANY = f"Only the first {_CALLS_A_REPLY} calls of your last reply were run."
_LAST_TURN = "You can call no more tools. Give your final reply now."


class ToolUse:
    def __init__(self, conversation: Conversation, workspace: Workspace) -> None:
        self._conversation = conversation
        self._workspace = workspace
        self._just_read: list[str] = []
        self._files = ToolFiles(conversation.assignment, workspace, self._just_read.append)
        self._toolbox = self._files.toolbox()
        self._steps: list[ToolStep] = []
        self._remarks: list[str] = []
        self._native = conversation.model.calls_tools
        tools = self._toolbox.tools.values()
        self._guide = render("tools", tools=tools, native=self._native)
        self.offered = [tool.offer for tool in tools] if self._native else []
        self.assumptions = self._files.assumptions
        self.questions = self._toolbox.context.questions

    def prompt(self, prompter: Prompter, size: int, turn: Turn) -> Prompt:
        """The usual prompt, with the tools before the task and the calls so far after it."""
        size -= len(self._guide) + len(json.dumps(self.offered))
        shown = fitting(self._steps, size // 2)
        history = as_messages(shown, len(self._steps) - len(shown), self._native)
        # Models pay most attention to the end of a prompt.
        closing = [*self._remarks, *turn.refusals[-1:], *([_LAST_TURN] if turn.is_last else [])]
        if closing and history:
            history.append(Message("user", "\n".join(closing)))
        prompt = prompter.prompt(size - size_of(history), turn)
        system, *task = prompt.messages
        system = replace(system, content=f"{system.content}\n\n{self._guide}")
        # A file that has left the prompt may no longer be replaced whole.
        self._workspace.read_whole = {path for step in shown for path in step.read_whole}
        # Once tools have written files, a fence with no path is an example, not a file.
        focus = None if self._workspace.pending else prompt.focus
        return replace(prompt, messages=[system, *task, *history], focus=focus)

    def run_calls(self, reply: Reply, prompt: Prompt) -> bool:
        """Runs the reply's tool calls. Returns False if it has none. Raises Refused."""
        self._remarks = []
        calls, beside = read_calls(reply, self._workspace.files, tool_names())
        if not calls:
            return False
        self._files.prompt = prompt
        self._keep(beside)
        if len(calls) > _CALLS_A_REPLY:
            self._remarks.append(_TOO_MANY)
        for call in calls[:_CALLS_A_REPLY]:
            self._conversation.assignment.on_event("tool-call")
            self._run(call)
        return True

    def _keep(self, beside: Answer) -> None:
        self.assumptions += [each for each in beside.assumptions if each not in self.assumptions]
        self.questions += beside.questions
        if beside.edits:
            self._remarks.append(_FILES_IGNORED)

    def _run(self, call: ToolCall) -> None:
        self._just_read.clear()
        result = result_of(call, self._toolbox.call)
        self._conversation.record("Tool result", result)
        self._steps.append(ToolStep(call, result, tuple(self._just_read)))
