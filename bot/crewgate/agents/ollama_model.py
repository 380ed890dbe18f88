"""One model on an Ollama server."""

import re
import threading
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import ollama

from crewgate.agents.faults import reported_faults
from crewgate.agents.model import (
    Message,
    OnTokens,
    PromptTooLong,
    Reply,
    Speed,
    ToolCall,
    Trim,
    Tuning,
)
from crewgate.agents.runaway import runaway

BACK_OFF_SECONDS = (0.25, 1.0, 4.0, 15.0, 30.0)
_BUSY = (429, 503)
_TOO_LONG = re.compile(r"context (length|size|window)|too long", re.IGNORECASE)
_AT_LIMIT = "it reached the limit on a reply's length"


@dataclass(frozen=True)
class OllamaModel:
    name: str
    context_tokens: int
    tag: str  # the server's name for it
    host: str
    client: ollama.Client
    slots: threading.Semaphore  # shared by the server's models
    back_off: Sequence[float] = BACK_OFF_SECONDS
    tuning: Tuning = field(default_factory=Tuning)
    calls_tools: bool = False
    speed: Speed | None = None

    def chat(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        temperature: float,
        schema: Mapping[str, Any] | None = None,
        tools: Sequence[Mapping[str, Any]] = (),
        on_tokens: OnTokens | None = None,
        trim: Trim | None = None,
    ) -> Reply:
        body: dict[str, Any] = {
            "model": self.tag,
            "messages": [_on_the_wire(message) for message in messages],
            "stream": True,
            # Without these two, the server drops the start of a long prompt and says nothing.
            "truncate": False,
            "shift": False,
            "options": {
                "num_ctx": self.context_tokens,
                "num_predict": max_tokens,
                "temperature": temperature,
                **({} if self.tuning.top_p is None else {"top_p": self.tuning.top_p}),
            },
            **({} if self.tuning.think is None else {"think": self.tuning.think}),
            **({"format": schema} if schema else {}),
            **({"tools": [{"type": "function", "function": t} for t in tools]} if tools else {}),
        }
        pauses = iter(self.back_off)
        with self.slots, reported_faults(self.host, f"running {self.name}"):
            while True:
                try:
                    reply = _collect(self._stream(body), max_tokens, on_tokens, trim)
                    if trim and not (reply.prompt_tokens or reply.unfinished):
                        return replace(reply, prompt_tokens=self._prompt_tokens(body))
                    return reply
                except ollama.ResponseError as error:
                    if error.status_code == 400 and _TOO_LONG.search(error.error):
                        raise PromptTooLong from None
                    if "error parsing tool call" in str(error.error):
                        return Reply("", unfinished="it held a broken tool call")
                    if error.status_code not in _BUSY or (pause := next(pauses, None)) is None:
                        raise
                    time.sleep(pause)

    def _prompt_tokens(self, body: Mapping[str, Any]) -> int:
        """Told only at a reply's end. The prompt is cached by now, so asking costs one token."""
        one_token = {**body, "options": {**body["options"], "num_predict": 1}}
        return sum(part.prompt_eval_count or 0 for part in self._stream(one_token))

    def _stream(self, body: Mapping[str, Any]) -> Generator[ollama.ChatResponse]:
        # The client's chat() cannot send `truncate` and `shift`.
        yield from self.client._request(
            ollama.ChatResponse, "POST", "/api/chat", json=body, stream=True
        )


def _on_the_wire(message: Message) -> dict[str, Any]:
    return {
        "role": message.role,
        "content": message.content,
        **({"tool_calls": [{"function": asdict(message.tool_call)}]} if message.tool_call else {}),
        **({"tool_name": message.tool_name} if message.tool_name else {}),
    }


def _collect(
    stream: Generator[ollama.ChatResponse],
    max_tokens: int,
    on_tokens: OnTokens | None,
    trim: Trim | None,
) -> Reply:
    text, tokens, started = "", 0, 0.0
    calls: list[ToolCall] = []
    with closing(stream):  # hanging up is what stops the server
        for part in stream:
            text += part.message.content or ""
            for call in part.message.tool_calls or ():
                calls.append(ToolCall(call.function.name, call.function.arguments))
            if part.done:
                unfinished = _AT_LIMIT if part.done_reason == "length" else None
                prompt_tokens = part.prompt_eval_count or 0
                return Reply(text, calls, unfinished, prompt_tokens, part.eval_count or tokens)
            tokens += 1
            started = started or time.monotonic()
            if on_tokens:
                on_tokens(tokens, (tokens - 1) / max(time.monotonic() - started, 1e-3))
            if trim and (wanted := trim(text)) is not None:
                return Reply(wanted, calls, reply_tokens=tokens)
            if fault := (_AT_LIMIT if tokens > max_tokens else runaway(text)):
                return Reply(text, unfinished=fault, reply_tokens=tokens)
    return Reply(text, unfinished="the server ended it early", reply_tokens=tokens)
