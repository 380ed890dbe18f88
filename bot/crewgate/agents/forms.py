"""Has a model fill in a form: JSON of a given shape, which is checked and never trusted."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from crewgate.agents.actions import Refused
from crewgate.agents.conversation import Conversation
from crewgate.agents.model import Message, PromptTooLong
from crewgate.agents.replies import without_thinking
from crewgate.text import one_line

F = TypeVar("F", bound=BaseModel)

_MAX_TOKENS = 1536
_RETRY_TEMPERATURE = 0.7


class NoAnswer(Exception):
    """No try gave a valid form. The message says what was wrong with the last."""


def in_own_words(text: str) -> str:
    """Raises Refused. A small model may copy the dots that stand for text in an example."""
    if text.strip() and not text.replace("…", "").replace(".", "").strip():
        raise Refused("write your own words where the example has dots")
    return text


def fill_in(
    conversation: Conversation,
    messages: Sequence[Message],
    form: type[F],
    *,
    tries: int = 2,
    schema: Mapping[str, Any] | None = None,
    check: Callable[[F], None] = lambda _: None,
) -> F:
    """`schema` may narrow the form's own, and `check` raises Refused. Raises NoAnswer."""
    job, (*opening, question) = conversation.assignment, messages
    max_tokens = min(job.max_tokens or _MAX_TOKENS, conversation.model.context_tokens // 3)
    fault = ""
    for _ in range(tries):
        hint = f"\n\nYour last reply was refused: {fault}" if fault else ""
        asked = [*opening, Message(question.role, question.content + hint)]
        temperature = _RETRY_TEMPERATURE if fault else job.temperature or 0.0
        try:
            reply = conversation.ask(
                asked, max_tokens, temperature, schema or form.model_json_schema()
            )
            if reply.unfinished:
                raise Refused(f"it is unfinished: {reply.unfinished}")
            filled = form.model_validate_json(without_thinking(reply.text))
            check(filled)
            return filled
        except PromptTooLong:
            raise NoAnswer(f"the question does not fit {conversation.model.name}") from None
        except ValidationError as error:
            first = error.errors()[0]
            fault = one_line(f"{'.'.join(map(str, first['loc']))} {first['msg']}", 200)
        except Refused as refusal:
            fault = str(refusal)
        conversation.record("Refused", fault)
    raise NoAnswer(fault)
