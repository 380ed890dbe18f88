"""What follows an agent's prompt: its replies, and what came of each.

Turns are only added, so a server reads each once. The oldest go when the context is full.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from crewgate.agents.reply.fences import fenced
from crewgate.base.text import counted, shorten
from crewgate.llm.model import Message, ToolCall

_MAX_ARGUMENT = 1500
_SMALLEST_PART = 200
_FRAME = 100  # a result's heading and fence, and the mark of a cut
_FILL_AFTER_A_CUT = 0.7  # so that the next turns need none


@dataclass(frozen=True)
class Turn:
    said: str | ToolCall  # empty where the model is not shown its own reply
    result: str
    read_whole: Sequence[str] = ()  # files that the result shows from start to end

    @property
    def size(self) -> int:
        said = self.said if isinstance(self.said, str) else _written_out(self.said)
        return len(said) + len(self.result) + _FRAME


class TurnHistory:
    def __init__(self, has_native_calls: bool) -> None:
        self.turns: list[Turn] = []
        self._is_native = has_native_calls
        self._left_out = 0

    @property
    def size(self) -> int:
        """In characters."""
        return sum(turn.size for turn in self.turns)

    @property
    def read_whole(self) -> set[str]:
        return {path for turn in self.turns for path in turn.read_whole}

    def fit(self, size: int) -> None:
        """Drops the oldest turns, if all do not fit. The last is kept, and cut if need be."""
        if self.size <= size:
            return
        while len(self.turns) > 1 and self.size > size * _FILL_AFTER_A_CUT:
            del self.turns[0]
            self._left_out += 1
        if self.turns and self.size > size:
            last, share = self.turns[0], max((size - _FRAME) // 3, _SMALLEST_PART)
            said = shorten(last.said, share) if isinstance(last.said, str) else last.said
            room = max(size - Turn(said, "").size, _SMALLEST_PART)
            self.turns = [Turn(said, shorten(last.result, room))]

    def messages(self, opening: Sequence[Message], closing: str = "") -> list[Message]:
        messages = list(opening)
        if self._left_out:
            _tell(messages, f"[… {counted(self._left_out, 'earlier turn')} left out …]")
        for turn in self.turns:
            if isinstance(turn.said, str):
                messages += [Message("assistant", turn.said)] if turn.said else []
                _tell(messages, turn.result)
            elif self._is_native:
                messages.append(Message("assistant", "", tool_call=_brief(turn.said)))
                messages.append(Message("tool", turn.result, tool_name=turn.said.name))
            else:
                messages.append(Message("assistant", _written_out(turn.said)))
                _tell(messages, f"Result of {turn.said.name}:\n{fenced(turn.result)}")
        if closing:
            _tell(messages, closing)
        return messages


def _tell(messages: list[Message], text: str) -> None:
    """Some chat templates refuse two of the user's messages in a row."""
    if messages[-1].role == "user":
        messages[-1] = replace(messages[-1], content=f"{messages[-1].content}\n\n{text}")
    else:
        messages.append(Message("user", text))


def _brief(call: ToolCall) -> ToolCall:
    arguments = {
        key: shorten(value, _MAX_ARGUMENT) if isinstance(value, str) else value
        for key, value in call.arguments.items()
    }
    return ToolCall(call.name, arguments)


def _written_out(call: ToolCall) -> str:
    return json.dumps({"name": call.name, "arguments": _brief(call).arguments}, ensure_ascii=False)
