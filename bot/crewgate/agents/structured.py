"""Asks a model for JSON of a given shape, and validates what comes back."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from crewgate.agents.conversation import Conversation
from crewgate.agents.loop import NoAnswer, take_turns
from crewgate.agents.reply.actions import Refused
from crewgate.agents.reply.parser import without_thinking
from crewgate.base.text import one_line
from crewgate.llm.model import Message, PromptTooLong

F = TypeVar("F", bound=BaseModel)

_MAX_TOKENS = 1536
_RETRY_TEMPERATURE = 0.7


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
