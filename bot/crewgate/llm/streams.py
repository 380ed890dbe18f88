"""Collects a streamed reply, and cuts it off when it is complete or goes wrong."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from crewgate.llm.model import OnTokens, ToolCall, Trim

AT_LIMIT = "it reached the limit on a reply's length"
BROKEN_CALL = "it held a broken tool call"

_MAX_BLANK = 600
_WINDOW = 2000
_MAX_PERIOD = 400


@dataclass(frozen=True)
class Usage:
    """The counts that the server reported. Zero means that it reported none."""

    prompt_tokens: int = 0  # cached tokens included
    reply_tokens: int = 0
    read_seconds: float = 0
    write_seconds: float = 0
    cached_tokens: int | None = None


@dataclass(frozen=True)
class Piece:
    """About one token of a reply, or its end."""

    text: str = ""
    thought: str = ""
    calls: Sequence[ToolCall] = ()
    usage: Usage | None = None
    is_end: bool = False
    unfinished: str | None = None


@dataclass
class Collected:
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    unfinished: str | None = None
    usage: Usage = field(default_factory=Usage)
    tokens: int = 0
    thought_tokens: int = 0
    wait_seconds: float = 0  # until the first token
    write_seconds: float = 0  # from the first token to the last


def collect(
    stream: Generator[Piece],
    max_tokens: int,
    prefill: str,
    on_tokens: OnTokens | None,
    trim: Trim | None,
) -> Collected:
    """`max_tokens` counts the answer, without the thinking before it."""
    got, said, thought, asked = Collected(), "", "", time.monotonic()
    with closing(stream):  # closing the connection makes the server stop generating
        for piece in stream:
            said, thought = said + piece.text, thought + piece.thought
            # Some servers send the prefill back, and some models write it again.
            got.text = said.removeprefix(prefill) if prefill.strip() else said
            got.calls += piece.calls
            got.usage = piece.usage or got.usage
            if piece.is_end:
                got.unfinished = piece.unfinished
                return got
            elapsed = time.monotonic() - asked
            got.tokens += 1
            got.wait_seconds = got.wait_seconds or elapsed
            got.write_seconds = elapsed - got.wait_seconds
            if on_tokens:
                on_tokens(got.tokens, (got.tokens - 1) / max(got.write_seconds, 1e-3))
            if (piece.thought and not piece.text) or _is_thinking(got.text):
                got.thought_tokens += 1
            elif trim and not prefill.startswith(said) and (wanted := trim(got.text)) is not None:
                got.text = wanted
                return got
            is_over = got.tokens - got.thought_tokens > max_tokens
            if fault := (AT_LIMIT if is_over else runaway(got.text or thought)):
                got.unfinished = fault
                break
        else:
            got.unfinished = "the server ended it early"
    got.calls = []
    return got


def _is_thinking(text: str) -> bool:
    return text.lstrip().startswith("<think>") and "</think>" not in text


def runaway(text: str) -> str | None:
    """What is wrong with the end of a reply that is still coming, if anything."""
    if len(text) >= _MAX_BLANK and text[-_MAX_BLANK:].isspace():
        return "it ran into endless whitespace"
    tail = text[-_WINDOW:]
    # Text that equals itself shifted by a short offset is one fragment, repeated.
    if len(tail) == _WINDOW and tail.find(tail[:-_MAX_PERIOD], 1) != -1:
        return "it kept repeating itself"
    return None
