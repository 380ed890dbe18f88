"""An agent's exchanges with its model: counted, and kept for audit."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from crewgate.agents.reply.fences import fenced
from crewgate.agents.task.assignment import Assignment
from crewgate.base.text import printable
from crewgate.llm.model import Message, Model, OnTokens, Reply, Trim


@dataclass
class Conversation:
    assignment: Assignment
    model: Model
    audit: Path
    on_tokens: OnTokens
    prompt_tokens: int = 0
    reply_tokens: int = 0
    sent: list[Message] = field(default_factory=list)  # in the last request

    def ask(
        self,
        messages: Sequence[Message],
        max_tokens: int,
        temperature: float,
        schema: Mapping[str, Any] | None = None,
        tools: Sequence[Mapping[str, Any]] = (),
        trim: Trim | None = None,
    ) -> Reply:
        known = 0
        if self.sent and list(messages[: len(self.sent)]) == self.sent != list(messages):
            known = len(self.sent) + 1  # a conversation that goes on, after the reply
        for message in messages[known:]:
            self.record(f"Prompt, {message.role}", message.content)
        self.sent = list(messages)
        reply = self.model.chat(
            messages,
            max_tokens=max_tokens,
            temperature=temperature,
            schema=schema,
            tools=tools,
            on_tokens=lambda tokens, rate: self.on_tokens(self.reply_tokens + tokens, rate),
            **({"trim": trim} if trim else {}),
        )
        self.prompt_tokens += reply.prompt_tokens
        self.reply_tokens += reply.reply_tokens
        self.record(f"Reply of {self.model.name}, at temperature {temperature}", reply.text)
        for call in reply.tool_calls:
            self.record("Tool call", json.dumps(asdict(call)))
        return reply

    def record(self, title: str, text: str) -> None:
        append_to_transcript(self.audit, title, text)


def append_to_transcript(audit: Path, title: str, text: str) -> None:
    """Appends a Markdown section, with the text fenced and its control characters escaped."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    audit.parent.mkdir(parents=True, exist_ok=True)
    with audit.open("a", encoding="utf-8") as file:
        file.write(printable(f"## {title} ({now})\n\n{fenced(text)}\n\n"))
