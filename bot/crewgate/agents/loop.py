"""Puts a question to a model, and tells it why its reply was refused, until it answers."""

from collections.abc import Callable
from typing import TypeVar

from crewgate.agents.conversation import Conversation
from crewgate.agents.reply.actions import Refused

T = TypeVar("T")

_REFUSALS_KEPT = 3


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
