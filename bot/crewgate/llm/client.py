"""What the clients of all model servers share: limits, retries and measurements."""

import json
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

from crewgate.llm.hosts import ServerKind
from crewgate.llm.measurements import Measurements
from crewgate.llm.model import Message, OnTokens, PromptTooLong, Reply, Speed, Trim, Tuning
from crewgate.llm.streams import AT_LIMIT, BROKEN_CALL, Collected, Piece, collect
from crewgate.llm.transport import (
    BACK_OFF_SECONDS,
    ServerError,
    Transport,
    reported_faults,
    retried_while_busy,
)

SMALL_CONTEXT_TOKENS = 16384
SMALL_PARAMETERS = 10**10
_SLOW_WRITER = 8  # tokens a second
_SMALL_REPLY_TOKENS = 4096
_THINKING_TOKENS = 4096
_SHORT_REPLY_TOKENS = 1024  # below this, thinking is turned off: it would cost more than the reply
_TOO_LONG = re.compile(r"context (length|size|window)|too long|maximum model length", re.IGNORECASE)
_BROKEN_CALL = re.compile(r"(error parsing|failed to parse) tool call", re.IGNORECASE)


class Slots:
    def __init__(self, jobs: int) -> None:
        self._free = threading.Semaphore(max(jobs, 1))
        self._lock = threading.Lock()
        self._started = self._ended = 0

    @contextmanager
    def taken(self) -> Iterator[Callable[[], bool]]:
        """Yields a function that says whether this request has been the only one so far."""
        with self._free:
            with self._lock:
                was_idle = self._started == self._ended
                self._started += 1
                number = self._started
            try:
                yield lambda: was_idle and self._started == number
            finally:
                with self._lock:
                    self._ended += 1


@dataclass(frozen=True)
class ChatRequest:
    messages: Sequence[Message]
    max_tokens: int  # thinking included
    temperature: float
    schema: Mapping[str, Any] | None
    tools: Sequence[Mapping[str, Any]]
    think: bool | str | None

    @property
    def prefill(self) -> str:
        """The start of the reply, for the model to continue."""
        return "".join(each.content for each in self.messages[-1:] if each.role == "assistant")

    @property
    def text(self) -> str:
        """An approximation of the prompt, for counting. Only the server can build the real one."""
        parts = [json.dumps(tool) for tool in self.tools]
        for message in self.messages:
            call = json.dumps(asdict(message.tool_call)) if message.tool_call else ""
            parts.append(f"{message.role}\n{message.content}{call}")
        return "\n".join(parts)


@dataclass(frozen=True)
class ModelClient(ABC):
    kind: ClassVar[ServerKind]

    name: str
    context_tokens: int
    tag: str  # the server's name for it
    transport: Transport
    slots: Slots  # shared by the server's models
    measurements: Measurements
    tuning: Tuning = field(default_factory=Tuning)
    calls_tools: bool = False
    back_off: Sequence[float] = BACK_OFF_SECONDS
    parameters: int | None = None  # where the server tells them
    most_reply_tokens: int | None = None  # likewise

    @cached_property
    def is_small(self) -> bool:
        is_weak = (self.parameters or SMALL_PARAMETERS) < SMALL_PARAMETERS
        is_slow = self.speed is not None and self.speed.writes < _SLOW_WRITER
        return is_weak or is_slow or self.context_tokens <= SMALL_CONTEXT_TOKENS

    @property
    def reply_tokens(self) -> int:
        share = self.context_tokens // 3
        most = _SMALL_REPLY_TOKENS if self.is_small else self.most_reply_tokens
        return min(share, most or share)

    @property
    def speed(self) -> Speed | None:
        return self.measurements.speed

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
        request = ChatRequest(messages, max_tokens, temperature, schema, tools, self.tuning.think)
        is_small = schema is not None or max_tokens < _SHORT_REPLY_TOKENS
        if request.prefill or (request.think is None and is_small):
            request = replace(request, think=False)
        estimate = self.measurements.tokens_in(request.text)
        # The estimate may be low, and some servers refuse a limit that overflows the context.
        spare = min(self.context_tokens - max_tokens - estimate * 5 // 4, _THINKING_TOKENS)

        def ask(room: int) -> tuple[Collected, Reply]:
            sent = replace(request, max_tokens=max_tokens + room)
            got = retried_while_busy(
                lambda: self._collect(sent, max_tokens, on_tokens, trim), self.back_off
            )
            counts = got.usage.prompt_tokens or estimate, got.usage.reply_tokens or got.tokens
            return got, Reply(got.text, got.calls, got.unfinished, *counts)

        with reported_faults(self.kind, self.transport.url, f"running {self.name}"):
            room = max(spare, 0) if self.measurements.thinks else 0
            got, first = ask(room)
            if room or spare <= 0 or not (got.thought_tokens and got.unfinished == AT_LIMIT):
                return first
            # Not every server says that a model thinks, and not every model stops when told to.
            _, second = ask(spare)
            return replace(
                second,
                prompt_tokens=first.prompt_tokens + second.prompt_tokens,
                reply_tokens=first.reply_tokens + second.reply_tokens,
            )

    def _collect(
        self,
        request: ChatRequest,
        answer_tokens: int,
        on_tokens: OnTokens | None,
        trim: Trim | None,
    ) -> Collected:
        with self.slots.taken() as is_alone:
            try:
                stream = _bounded(self._stream(request), request.max_tokens)
                got = collect(stream, answer_tokens, request.prefill, on_tokens, trim)
            except ServerError as error:
                if error.status in (200, 400, 413) and _TOO_LONG.search(str(error)):
                    raise PromptTooLong from None
                if _BROKEN_CALL.search(str(error)):
                    return Collected(unfinished=BROKEN_CALL)
                raise
            self.measurements.add(request.text, got, is_alone())
        return got

    @abstractmethod
    def _stream(self, request: ChatRequest) -> Generator[Piece]: ...


def _bounded(stream: Generator[Piece], most: int) -> Generator[Piece]:
    """Cuts the stream at `most` tokens, in case the server ignores the limit."""
    with closing(stream):
        for count, piece in enumerate(stream):
            is_over = count > most and not piece.is_end
            yield Piece(is_end=True, unfinished=AT_LIMIT) if is_over else piece
