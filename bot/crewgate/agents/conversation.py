"""An agent's exchanges with its model: counted, and kept for audit."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from crewgate.agents.assignment import Assignment
from crewgate.agents.model import Message, Model, OnTokens, Reply


@dataclass
class Conversation:
    assignment: Assignment
    model: Model
    audit: Path
    on_tokens: OnTokens
    prompt_tokens: int = 0
    reply_tokens: int = 0

    def ask(
        self,
        messages: Sequence[Message],
        max_tokens: int,
        temperature: float,
        schema: Mapping[str, Any] | None = None,
    ) -> Reply:
        self.record("prompt", messages=list(map(asdict, messages)), temperature=temperature)
        reply = self.model.chat(
            messages,
            max_tokens=max_tokens,
            temperature=temperature,
            schema=schema,
            on_tokens=lambda tokens, rate: self.on_tokens(self.reply_tokens + tokens, rate),
        )
        self.prompt_tokens += reply.prompt_tokens
        self.reply_tokens += reply.reply_tokens
        self.record("reply", **asdict(reply))
        return reply

    def record(self, event: str, **details: object) -> None:
        """One line of JSON, in ASCII, so that nothing in it can steer a terminal."""
        entry = {
            "event": event,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "agent": self.assignment.agent,
            "task": self.assignment.task,
            "round": self.assignment.round,
            "model": self.model.name,
            **details,
        }
        self.audit.parent.mkdir(parents=True, exist_ok=True)
        with self.audit.open("ab", buffering=0) as file:
            file.write(json.dumps(entry).encode() + b"\n")
