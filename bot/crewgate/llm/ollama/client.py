"""One model on an Ollama server."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

import ollama

from crewgate.llm.client import ChatRequest, ModelClient
from crewgate.llm.hosts import OLLAMA
from crewgate.llm.model import Message, ToolCall
from crewgate.llm.streams import AT_LIMIT, Piece, Usage

_NANOSECOND = 1e-9


@dataclass(frozen=True)
class OllamaClient(ModelClient):
    kind = OLLAMA

    can_think: bool = False

    def _stream(self, request: ChatRequest) -> Generator[Piece]:
        tools = [{"type": "function", "function": tool} for tool in request.tools]
        body = {
            "model": self.tag,
            "messages": [_on_the_wire(message) for message in request.messages],
            "stream": True,
            # Without these two, the server drops the start of a long prompt and says nothing.
            # The client's chat() cannot send them.
            "truncate": False,
            "shift": False,
            "options": {
                "num_ctx": self.context_tokens,
                "num_predict": request.max_tokens,
                "temperature": request.temperature,
                **({} if self.tuning.top_p is None else {"top_p": self.tuning.top_p}),
            },
            **({"think": request.think} if self.can_think and request.think is not None else {}),
            **({"format": request.schema} if request.schema else {}),
            **({"tools": tools} if tools else {}),
        }
        with closing(self.transport.lines("/api/chat", body)) as lines:
            for line in lines:
                yield _piece(ollama.ChatResponse.model_validate(self.transport.parse(line)))


def _on_the_wire(message: Message) -> dict[str, Any]:
    return {
        "role": message.role,
        "content": message.content,
        **({"tool_calls": [{"function": asdict(message.tool_call)}]} if message.tool_call else {}),
        **({"tool_name": message.tool_name} if message.tool_name else {}),
    }


def _piece(part: ollama.ChatResponse) -> Piece:
    said = part.message
    calls = [
        ToolCall(each.function.name, each.function.arguments) for each in said.tool_calls or ()
    ]
    usage = Usage(
        part.prompt_eval_count or 0,
        part.eval_count or 0,
        (part.prompt_eval_duration or 0) * _NANOSECOND,
        (part.eval_duration or 0) * _NANOSECOND,
    )
    unfinished = AT_LIMIT if part.done_reason == "length" else None
    return Piece(said.content or "", said.thinking or "", calls, usage, bool(part.done), unfinished)
