"""Lets the model pick its files, where the perimeter is big and the story names none."""

from collections.abc import Sequence

from pydantic import BaseModel, ValidationError

from crewgate.agents.conversation import Conversation
from crewgate.agents.model import Message, PromptTooLong
from crewgate.agents.prompts import render
from crewgate.agents.replies import without_thinking

_MOST_CANDIDATES = 80
_MOST_CHOSEN = 4
_MAX_TOKENS = 512
_TEMPERATURES = (0.0, 0.5)  # one for each attempt


class _Choice(BaseModel):
    files: list[str]


def chosen_files(conversation: Conversation, ranked: Sequence[str]) -> list[str]:
    """Empty if the model gives no valid choice: relevance then decides alone."""
    job, candidates = conversation.assignment, list(ranked[:_MOST_CANDIDATES])
    messages = [
        Message("system", f"You are {job.agent}, {job.role}."),
        Message("user", render("choice", job=job, candidates=candidates, most=_MOST_CHOSEN)),
    ]
    files = {"type": "array", "items": {"enum": candidates}, "maxItems": _MOST_CHOSEN}
    schema = {"type": "object", "properties": {"files": files}, "required": ["files"]}
    for temperature in _TEMPERATURES:
        try:
            reply = conversation.ask(messages, _MAX_TOKENS, temperature, schema)
            chosen = _Choice.model_validate_json(without_thinking(reply.text)).files
        except PromptTooLong:
            break
        except ValidationError:
            continue
        if set(chosen) <= set(candidates):
            return list(dict.fromkeys(chosen))[:_MOST_CHOSEN]
    return []
