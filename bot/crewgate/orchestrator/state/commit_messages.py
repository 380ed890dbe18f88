"""Commit messages, in which text from a story or a model cannot act on a forge."""

import re
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from crewgate.analysis.secrets import redact
from crewgate.base.text import one_line, printable
from crewgate.records.base import Record
from crewgate.records.dossier import Delivery

R = TypeVar("R", bound=Record)

# After these a forge closes an issue, notifies a person or skips CI.
_TRIGGERS = re.compile(
    r"[#@!](?=\w)|\bGH-(?=\d)|/(?=(?:issues|pulls?)/\d)"
    r"|\[(?=skip[ -]|no ci|ci skip|actions skip)",
    re.IGNORECASE,
)
_WORD_JOINER = "\u2060"


def safe(text: str) -> str:
    """A model's text, made safe to record in the dossier."""
    return printable(redact(text))


def safe_record(record: R) -> R:
    """Likewise, for every text in a record."""

    def made_safe(value: object) -> object:
        if isinstance(value, dict):
            return {key: made_safe(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(made_safe, value))
        return safe(value) if isinstance(value, str) else value

    return msgspec.convert(made_safe(record.document()), type(record))


def inert(text: str, limit: int) -> str:
    return _without_triggers(one_line(redact(text), limit))


def _without_triggers(text: str) -> str:
    return _TRIGGERS.sub(rf"\g<0>{_WORD_JOINER}", text)


def agent_message(workflow: str, title: str, deliveries: Sequence[Delivery]) -> str:
    """The message of the commit that holds these deliveries of one agent."""
    last = deliveries[-1]
    trailers = [f"Agent: {last.agent}", f"Workflow: {workflow}"]
    trailers += [f"Task: {delivery.task}" for delivery in deliveries]
    trailers += [f"Model: {inert(each.model, 500)}" for each in deliveries if each.model]
    trailers += [f"Assumption: {inert(text, 500)}" for d in deliveries for text in d.assumptions]
    subject = f"{_without_triggers(f'{workflow} {last.task}')}, round {last.round}: "
    subject += inert(title, 60)
    return "\n".join([subject, "", *dict.fromkeys(trailers), ""])


def merge_message(workflow: str, branch: str) -> str:
    return f"Merge {_without_triggers(branch)}\n\nWorkflow: {workflow}\n"
