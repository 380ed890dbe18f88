"""Asks a model to split a goal into steps, and to choose an agent or a tool for each."""

from collections.abc import Collection, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import count, islice
from typing import Any

from pydantic import BaseModel

from crewgate.agents.reply.actions import Refused
from crewgate.agents.task.asking import ask_structured, in_own_words
from crewgate.agents.task.conversation import Conversation
from crewgate.base.text import one_line
from crewgate.llm.model import Message

MOST_STEPS = 8
_TRIES = 4  # the first, and three retries


class Step(BaseModel):
    step_id: str
    description: str
    tool_hint: str | None = None
    depends_on: list[str] = []


class Plan(BaseModel):
    steps: list[Step]


def plan_steps(
    conversation: Conversation,
    messages: Sequence[Message],
    hints: Sequence[str],
    settled: Collection[str] = (),
    hint_is_required: bool = False,
) -> list[Step]:
    """New steps, in an order that can run. They may depend on the `settled` ones.

    Raises NoAnswer.
    """
    check = partial(_check, hints=hints, settled=settled, hint_is_required=hint_is_required)
    schema = _schema(hints, settled, hint_is_required)
    steps = ask_structured(
        conversation, messages, Plan, tries=_TRIES, schema=schema, check=check
    ).steps
    by_id = {step.step_id: step for step in steps}
    return [by_id[name] for name in _sorter(steps).static_order() if name in by_id]


def free_step_ids(settled: Collection[str]) -> list[str]:
    """The step ids that a new plan may use."""
    return list(islice((str(n) for n in count(1) if str(n) not in settled), MOST_STEPS))


def _schema(
    hints: Sequence[str], settled: Collection[str], hint_is_required: bool
) -> dict[str, Any]:
    """A schema of numbered steps that depend only on earlier ones.

    Left free, small models invent step names and write cycles.
    """
    numbers = free_step_ids(settled)
    choices = [*hints] if hint_is_required else [*hints, None]
    shapes = [
        _step_schema(number, choices, [*settled, *numbers[:place]])
        for place, number in enumerate(numbers)
    ]
    bounds = {"minItems": 0 if settled else 1, "maxItems": MOST_STEPS}
    return {
        "title": "Plan",
        "type": "object",
        "properties": {"steps": {"type": "array", "items": {"anyOf": shapes}, **bounds}},
        "required": ["steps"],
    }


def _step_schema(number: str, hints: Sequence[str | None], earlier: list[str]) -> dict[str, Any]:
    needs = {"type": "array", "items": {"enum": earlier}, "maxItems": len(earlier)}
    keys = {
        "step_id": {"const": number},
        "description": {"type": "string", "minLength": 1, "maxLength": 600},
        "tool_hint": {"enum": hints},
        "depends_on": needs if earlier else {"const": []},
    }
    return {"type": "object", "properties": keys, "required": list(keys)}


def _check(
    plan: Plan, hints: Sequence[str], settled: Collection[str], hint_is_required: bool
) -> None:
    if len(plan.steps) > MOST_STEPS or not (plan.steps or settled):
        raise Refused(f"a plan has from 1 to {MOST_STEPS} steps")
    names = [*settled, *(step.step_id for step in plan.steps)]
    for step in plan.steps:
        which = f"the step '{one_line(step.step_id, 60)}'"
        if names.count(step.step_id) > 1 or not step.description.strip():
            raise Refused(f"{which} needs a step_id of its own, and a description")
        in_own_words(step.description)
        if step.tool_hint not in hints and (step.tool_hint or hint_is_required):
            given = one_line(step.tool_hint or "", 60)
            raise Refused(f"{which} names '{given}', which is none of: {', '.join(hints)}")
        if unknown := [name for name in step.depends_on if name not in names]:
            raise Refused(f"{which} depends on '{one_line(unknown[0], 60)}', which is no step_id")
    try:
        _sorter(plan.steps).prepare()
    except CycleError as error:
        raise Refused(f"dependency cycle: {one_line(' -> '.join(error.args[1]), 200)}") from None


def _sorter(steps: Sequence[Step]) -> TopologicalSorter[str]:
    return TopologicalSorter({step.step_id: step.depends_on for step in steps})
