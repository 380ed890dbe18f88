"""Chat and embedding models on an Ollama server."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

import ollama
from pydantic import BaseModel, FiniteFloat

from crewgate.llm.client import ChatRequest, ModelClient
from crewgate.llm.hosts import OLLAMA
from crewgate.llm.model import Message, ModelUnavailable, ToolCall
from crewgate.llm.streams import AT_LIMIT, Piece, Usage
from crewgate.llm.transport import Transport, reported_faults, retried_while_busy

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


class _Answer(BaseModel):
    embeddings: list[list[FiniteFloat]]


@dataclass(frozen=True)
class OllamaEmbeddings:
    name: str
    transport: Transport

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One vector for each text. The server cuts a text to the model's context."""
        request = {"model": self.name, "input": list(texts), "truncate": True}
        with reported_faults(OLLAMA, self.transport.url, f"embedding with {self.name}"):
            answer = retried_while_busy(lambda: self.transport.call("/api/embed", request))
            vectors = _Answer.model_validate(answer).embeddings
        if len(vectors) != len(texts) or not all(map(any, vectors)):
            raise ModelUnavailable(
                f"{self.name} did not give a vector for each text; choose another embeddingModel"
            )
        return vectors
