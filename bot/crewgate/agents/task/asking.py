"""Puts a question to a model from a template, until its reply can be read."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import jinja2
from pydantic import BaseModel, ValidationError

from crewgate.agents.reply.actions import Refused
from crewgate.agents.reply.fences import fenced
from crewgate.agents.reply.parser import without_thinking
from crewgate.agents.task.conversation import Conversation
from crewgate.analysis import language_of
from crewgate.base.text import one_line, shorten
from crewgate.llm.model import Message, PromptTooLong

T = TypeVar("T")
_REFUSALS_KEPT = 3
F = TypeVar("F", bound=BaseModel)
_MAX_TOKENS = 1536
_RETRY_TEMPERATURE = 0.7


@cache
def templates_of(package: str) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        fenced=fenced, shorten=shorten, language=lambda path: language_of(path) or ""
    )
    return templates


def render(template: str, **values: object) -> str:
    """Renders a template from agents/templates/."""
    return templates_of("crewgate.agents").get_template(f"{template}.j2").render(values).strip()


class NoAnswer(Exception):
    """The model gave no usable reply. The message says what was wrong with its last ones."""


def take_turns(
    conversation: Conversation,
    most: int,
    turn: Callable[[list[str], bool], T | None],
) -> T:
    """Calls `turn` until it returns a result. Raises NoAnswer after `most` turns.

    `turn` asks the model once and acts on the reply. It is given the latest refusals, which it
    may clear, and whether this is the last turn. It raises Refused to refuse the reply.
    """
    refusals: list[str] = []
    for number in range(1, most + 1):
        try:
            if (result := turn(refusals, number == most)) is not None:
                return result
        except Refused as refusal:
            why = str(refusal)
            conversation.record("Refused", why)
            refusals = [*(old for old in refusals if old != why), why][-_REFUSALS_KEPT:]
    raise NoAnswer(" ".join(refusals))


def in_own_words(text: str) -> str:
    """Refuses the "..." placeholder of the prompt's example, which a small model may copy."""
    if text.strip() and not text.replace("…", "").replace(".", "").strip():
        raise Refused("write your own words where the example has dots")
    return text


def ask_structured(
    conversation: Conversation,
    messages: Sequence[Message],
    form: type[F],
    *,
    tries: int = 2,
    schema: Mapping[str, Any] | None = None,
    check: Callable[[F], None] = lambda _: None,
) -> F:
    """Asks until the reply validates as `form`. Raises NoAnswer.

    `schema` may be stricter than the form's own. `check` may raise Refused to ask again.
    """
    settings, (*opening, question) = conversation.assignment.settings, messages
    max_tokens = min(settings.max_tokens or _MAX_TOKENS, conversation.model.context_tokens // 3)

    def turn(refusals: list[str], is_last: bool) -> F:
        hint = f"\n\nYour last reply was refused: {refusals.pop()}" if refusals else ""
        asked = [*opening, Message(question.role, question.content + hint)]
        temperature = _RETRY_TEMPERATURE if hint else settings.temperature or 0.0
        reply = conversation.ask(asked, max_tokens, temperature, schema or form.model_json_schema())
        if reply.unfinished:
            raise Refused(f"it is unfinished: {reply.unfinished}")
        try:
            filled = form.model_validate_json(without_thinking(reply.text))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise Refused(one_line(f"{place} {first['msg']}", 200)) from None
        check(filled)
        return filled

    try:
        return take_turns(conversation, tries, turn)
    except PromptTooLong:
        raise NoAnswer(f"the question does not fit {conversation.model.name}") from None
