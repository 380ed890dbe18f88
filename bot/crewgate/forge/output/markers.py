"""The hidden first line by which crewgate knows its comment or issue, and what that shows."""

import datetime
import re
from contextlib import suppress

import msgspec
from msgspec import structs

from crewgate.base.text import digest
from crewgate.forge.api import Forge
from crewgate.forge.api.models import Issue
from crewgate.records.base import Record
from crewgate.records.verdict import Verdict

PREFIX = "<!-- crewgate"
HIDDEN = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)  # what a page does not show
_LINE = re.compile(rf"{PREFIX} (\{{.*?\}}) -->")


class ShownSince(Record):
    """Something that was on display, and from when."""

    what: str
    since: datetime.datetime

    def was_up(self, what: str | None, at: datetime.datetime) -> bool:
        return self.what == what and self.since <= at


class Marker(Record):
    pull: int
    head: ShownSince | None = None
    question: ShownSince | None = None

    @property
    def line(self) -> str:
        return f"{PREFIX} {msgspec.json.encode(self.document()).decode()} -->\n"

    def asked(self, question: str | None, at: datetime.datetime) -> bool:
        return self.question is not None and self.question.was_up(question, at)

    def after(self, old_body: str) -> "Marker":
        """What the old text showed too keeps its time."""
        old = read_marker(old_body)
        pairs = (
            {"head": (self.head, old.head), "question": (self.question, old.question)}
            if old
            else {}
        )
        kept = {
            key: was for key, (new, was) in pairs.items() if new and was and new.what == was.what
        }
        return structs.replace(self, **kept)


def mark(pull: int, head: str | None, question: str | None) -> Marker:
    now = datetime.datetime.now(datetime.UTC).replace(microsecond=0)  # as a forge tells the time
    shown = [ShownSince(what=what, since=now) if what else None for what in (head, question)]
    return Marker(pull=pull, head=shown[0], question=shown[1])


def read_marker(body: str) -> Marker | None:
    if match := _LINE.match(body):
        with suppress(ValueError):
            return msgspec.json.decode(match[1], type=Marker)
    return None


def own_marker(forge: Forge, issue: Issue) -> Marker | None:
    """None unless crewgate opened the issue."""
    return read_marker(issue.body) if issue.user.is_called(forge.login) else None


def question_of(verdict: Verdict) -> str | None:
    """The same for two verdicts if one decision would cover the same things in both."""
    bindings = sorted({finding.binding for finding in verdict.escalated})
    return digest(verdict.pmo_verdict.workflow, bindings)[:32] if bindings else None
