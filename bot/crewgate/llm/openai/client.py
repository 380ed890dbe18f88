"""One model on a server that speaks OpenAI's chat protocol."""

import json
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from crewgate.llm.client import ChatRequest, ModelClient
from crewgate.llm.hosts import OPENAI
from crewgate.llm.model import Message, ToolCall
from crewgate.llm.streams import AT_LIMIT, BROKEN_CALL, Piece, Usage
from crewgate.llm.transport import ServerError

_UNFINISHED = {
    "length": AT_LIMIT,
    "content_filter": "the server's content filter stopped it",
    "abort": "the server ended it early",
    "error": "the server ended it early",
}


class _CallPart(BaseModel):
    index: int | None = None
    name: str | None = Field(None, validation_alias=AliasPath("function", "name"))
    arguments: str | dict[str, Any] | None = Field(
        None, validation_alias=AliasPath("function", "arguments")
    )


class _Delta(BaseModel):
    content: str | None = None
    thought: str | None = Field(
        None, validation_alias=AliasChoices("reasoning_content", "reasoning")
    )
    tool_calls: list[_CallPart] | None = None


class _Choice(BaseModel):
    delta: _Delta = _Delta()
    finish_reason: str | None = None


class _Counts(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int | None = Field(
        None, validation_alias=AliasPath("prompt_tokens_details", "cached_tokens")
    )


class _Timings(BaseModel):
    """The timings that llama.cpp adds to a reply."""

    cache_n: int = 0
    prompt_n: int = 0  # without the cached ones
    prompt_ms: float = 0
    predicted_n: int = 0
    predicted_ms: float = 0


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Counts | None = None
    timings: _Timings | None = None

    def told(self) -> Usage | None:
        if (timed := self.timings) and timed.prompt_n > 0:
            seconds = timed.prompt_ms / 1000, timed.predicted_ms / 1000
            return Usage(timed.cache_n + timed.prompt_n, timed.predicted_n, *seconds, timed.cache_n)
        if counts := self.usage:
            cached = counts.cached_tokens
            return Usage(counts.prompt_tokens, counts.completion_tokens, cached_tokens=cached)
        return None


@dataclass(frozen=True)
class OpenAiClient(ModelClient):
    kind = OPENAI

    is_llama_cpp: bool = False
    refused_keys: set[str] = field(default_factory=set)

    def _stream(self, request: ChatRequest) -> Generator[Piece]:
        while True:
            extras = {k: v for k, v in self._extras(request).items() if k not in self.refused_keys}
            body = self._body(request) | extras
            try:
                with closing(self.transport.lines("/chat/completions", body)) as lines:
                    yield from _pieces(self._chunks(lines))
                return
            except ServerError as error:
                named = {key for key in extras if key in str(error)}
                if error.status not in (400, 422) or not named:
                    raise
                self.refused_keys.update(named)

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.tag,
            "messages": list(_on_the_wire(request.messages)),
            "stream": True,
            "temperature": request.temperature,
        }
        if self.tuning.top_p is not None:
            body["top_p"] = self.tuning.top_p
        if request.schema:
            schema = {"name": "reply", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
        return body

    def _extras(self, request: ChatRequest) -> dict[str, Any]:
        """Optional request keys. One that the server refuses by name is not sent again."""
        extras: dict[str, Any] = {
            "stream_options": {"include_usage": True},
            "max_tokens": request.max_tokens,  # it may be over a limit that the server never told
        }
        if request.think is not None:
            extras["chat_template_kwargs"] = {"enable_thinking": bool(request.think)}
        if isinstance(request.think, str):
            extras["reasoning_effort"] = request.think
        if self.is_llama_cpp:  # llama.cpp continues a last assistant message by itself
            extras["timings_per_token"] = True  # so that a reply that we cut has its counts too
        elif request.prefill:
            extras |= {"continue_final_message": True, "add_generation_prompt": False}
        return extras

    def _chunks(self, lines: Iterable[bytes]) -> Iterator[_Chunk]:
        for line in lines:
            name, _, data = (part.strip() for part in line.partition(b":"))
            if data == b"[DONE]":
                return
            if name == b"data":
                yield _Chunk.model_validate(self.transport.parse(data))
            elif name == b"error":
                self.transport.parse(b'{"error": %s}' % data)
            elif name not in (b"", b"event", b"id", b"retry"):
                self.transport.parse(line)
                raise json.JSONDecodeError("Expecting an event", "", 0)


def _on_the_wire(messages: Sequence[Message]) -> Iterator[dict[str, Any]]:
    call_id = ""
    for number, message in enumerate(messages):
        sent: dict[str, Any] = {"role": message.role, "content": message.content}
        if call := message.tool_call:
            call_id = f"call{number:05}"  # Mistral's templates want nine letters or digits
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            sent["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
        elif message.role == "tool":
            sent["tool_call_id"] = call_id
        yield sent


def _pieces(chunks: Iterable[_Chunk]) -> Iterator[Piece]:
    """Turns chunks into pieces.

    Token counts arrive after the last text, and tool calls in parts.
    """
    parts: list[_CallPart] = []
    usage = reason = None
    for chunk in chunks:
        usage = chunk.told() or usage
        for choice in (chunk.choices or [])[:1]:
            delta, reason = choice.delta, choice.finish_reason or reason
            parts += delta.tool_calls or ()
            if delta.content or delta.thought or delta.tool_calls:
                yield Piece(delta.content or "", delta.thought or "", usage=usage)
    if reason is None:
        return
    calls = _calls(parts)
    unfinished = _UNFINISHED.get(reason, BROKEN_CALL if calls is None else None)
    yield Piece(calls=calls or (), usage=usage, is_end=True, unfinished=unfinished)


def _calls(parts: Sequence[_CallPart]) -> list[ToolCall] | None:
    """The assembled tool calls, or None if one is malformed."""
    names: dict[int, str] = defaultdict(str)
    texts: dict[int, str] = defaultdict(str)
    for part in parts:
        index = len(names) - (not part.name) if part.index is None else part.index
        names[index] = names[index] or part.name or ""
        given = part.arguments or ""
        texts[index] += given if isinstance(given, str) else json.dumps(given)
    try:
        calls = [ToolCall(name, json.loads(texts[index] or "{}")) for index, name in names.items()]
    except ValueError:
        return None
    return calls if all(call.name and isinstance(call.arguments, dict) for call in calls) else None
