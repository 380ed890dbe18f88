"""Puts one question to one agent, or to the orchestrator's own model. Nothing is written."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import jinja2

from crewgate.agents.conversation import Conversation
from crewgate.agents.fences import fenced
from crewgate.agents.forms import fill_in
from crewgate.agents.model import Message
from crewgate.orchestrator.forms import Form
from crewgate.orchestrator.journal import Journal
from crewgate.orchestrator.workshop import Workshop
from crewgate.text import shorten

F = TypeVar("F", bound=Form)

ORCHESTRATOR = "orchestrator"
_CHARACTERS_A_TOKEN = 3


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("crewgate.orchestrator"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(fenced=fenced, shorten=shorten)
    return templates


@dataclass(frozen=True)
class Counsel:
    workshop: Workshop
    journal: Journal

    def ask(
        self,
        agent: str,
        form: type[F],
        choices: dict[str, Any] | None = None,
        check: Callable[[F], None] = lambda _: None,
        **values: object,
    ) -> F:
        """`choices` narrows the schema of some of the form's keys. Raises NoAnswer."""
        schema = form.model_json_schema()
        schema["properties"] |= choices or {}
        schema["required"] = list(schema["properties"])
        conversation, messages = self.open(agent, form.__name__.lower(), **values)
        return fill_in(conversation, messages, form, schema=schema, check=check)

    def open(self, agent: str, topic: str, **values: object) -> tuple[Conversation, list[Message]]:
        conversation = self.workshop.conversation(agent, topic, self.journal)
        job = conversation.assignment
        values = {"job": job, "story": job.story, "room": self.room(agent), **values}
        system, question = (
            _templates().get_template(f"{name}.j2").render(values).strip()
            for name in ("system", topic)
        )
        return conversation, [Message("system", system), Message("user", question)]

    def room(self, agent: str) -> int:
        """The characters of work that one question may quote: a third of the model's context."""
        return self.workshop.model_of(agent).context_tokens // 3 * _CHARACTERS_A_TOKEN
