"""An agent's tool calls and their results, as the messages that follow its prompt."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from crewgate.agents.reply.fences import fenced
from crewgate.llm.model import Message, ToolCall
from crewgate.text import counted, shorten
from crewgate.tools.definition import ToolError

_MAX_ARGUMENT = 1500
_SMALLEST_RESULT = 200
_FRAME = 100  # a result's heading and fence, and the mark of a cut


@dataclass(frozen=True)
class ToolStep:
    call: ToolCall
    result: str
    read_whole: Sequence[str] = ()  # files that the result shows from start to end


def result_of(call: ToolCall, run: Callable[[str, Mapping[str, Any]], str]) -> str:
    """Runs a call. A tool's error becomes its result, so that the model can try again."""
    try:
        return run(call.name, call.arguments)
    except ToolError as error:
        return f"Error: {error}"


def fitting(steps: Sequence[ToolStep], size: int) -> list[ToolStep]:
    """The latest steps that fit in `size` characters. The last is always kept, cut if need be."""
    kept: list[ToolStep] = []
    for step in reversed(steps):
        size -= len(_written_out(step.call)) + _FRAME
        if len(step.result) > size:
            if size >= _SMALLEST_RESULT or not kept:
                cut = shorten(step.result, max(size, _SMALLEST_RESULT))
                kept.append(replace(step, result=cut, read_whole=()))
            break
        kept.append(step)
        size -= len(step.result)
    return kept[::-1]


def as_messages(steps: Sequence[ToolStep], left_out: int, native: bool) -> list[Message]:
    messages = []
    if left_out:
        messages.append(Message("user", f"[… {counted(left_out, 'earlier call')} left out …]"))
    for step in steps:
        name = step.call.name
        if native:
            messages.append(Message("assistant", "", tool_call=_brief(step.call)))
            messages.append(Message("tool", step.result, tool_name=name))
        else:
            messages.append(Message("assistant", _written_out(step.call)))
            messages.append(Message("user", f"Result of {name}:\n{fenced(step.result)}"))
    return messages


def size_of(messages: Sequence[Message]) -> int:
    calls = (_written_out(each.tool_call) for each in messages if each.tool_call)
    return sum(len(each.content) for each in messages) + sum(map(len, calls))


def _brief(call: ToolCall) -> ToolCall:
    arguments = {
        key: shorten(value, _MAX_ARGUMENT) if isinstance(value, str) else value
        for key, value in call.arguments.items()
    }
    return ToolCall(call.name, arguments)


def _written_out(call: ToolCall) -> str:
    text = json.dumps({"name": call.name, "arguments": _brief(call).arguments}, ensure_ascii=False)
    return text.encode(errors="replace").decode()
