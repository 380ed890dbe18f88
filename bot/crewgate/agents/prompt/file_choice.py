"""Lets the model pick its files, where the perimeter is big and the story names none."""

from collections.abc import Sequence

from pydantic import BaseModel

from crewgate.agents.conversation import Conversation
from crewgate.agents.loop import NoAnswer
from crewgate.agents.prompt.templates import render
from crewgate.agents.reply.actions import Refused
from crewgate.agents.structured import ask_structured
from crewgate.llm.model import Message

_MOST_CANDIDATES = 80
_MOST_CHOSEN = 4


class _Choice(BaseModel):
    files: list[str]


def chosen_files(conversation: Conversation, ranked: Sequence[str]) -> list[str]:
    """The files that the model picks from `ranked`. Empty if it gives no valid choice."""
    job, candidates = conversation.assignment, list(ranked[:_MOST_CANDIDATES])
    messages = [
        Message("system", f"You are {job.agent}, {job.persona.role}."),
        Message("user", render("choice", job=job, candidates=candidates, most=_MOST_CHOSEN)),
    ]
    files = {"type": "array", "items": {"enum": candidates}, "maxItems": _MOST_CHOSEN}
    schema = {"type": "object", "properties": {"files": files}, "required": ["files"]}

    def check(choice: _Choice) -> None:
        if not set(choice.files) <= set(candidates):
            raise Refused("choose only among the listed files")

    try:
        chosen = ask_structured(conversation, messages, _Choice, schema=schema, check=check).files
    except NoAnswer:
        return []
    return list(dict.fromkeys(chosen))[:_MOST_CHOSEN]
