"""Reads `/pmo` commands out of comments."""

import datetime
import re
from dataclasses import dataclass

from crewgate.errors import CrewgateError
from crewgate.gate.cases import today
from crewgate.text import one_line, suggestion

USAGE = {
    "approve": "/pmo approve <reason>",
    "reject": "/pmo reject <reason>",
    "exception": "/pmo exception <rule> <reason>",
    "judge": "/pmo judge",
    "run": "/pmo run",
}
_COMMAND = re.compile(r"(?:[ \t]*\n)* {0,3}/pmo(?!\S)\s*(\S*)\s*(.*)", re.DOTALL | re.IGNORECASE)
_MISPLACED = re.compile(r"^/pmo(?!\S)", re.MULTILINE)
_FENCED = re.compile(r"^(```|~~~).*?(^\1|\Z)", re.MULTILINE | re.DOTALL)
# A reply by e-mail quotes the whole conversation below it.
_QUOTATION = re.compile(r"\n(On .{0,200}wrote:\s*)?>.*", re.DOTALL)
# Whatever is written like a date must be one: a slip must not make a waiver last for ever.
_UNTIL = re.compile(r"(?:^|\s)until\s+(\d+[-/.]\d+(?:[-/.]\d+)?)\b[.,:]?", re.IGNORECASE)


class CommandRefused(CrewgateError):
    """Its message is the reply."""


@dataclass(frozen=True)
class Command:
    verb: str
    text: str = ""  # the reason, or advice for the crew
    rule: str | None = None
    until: datetime.date | None = None


def addresses_the_pmo(body: str) -> bool:
    return bool(_COMMAND.match(body) or _MISPLACED.search(_FENCED.sub("", body)))


def parse_command(body: str) -> Command:
    match = _COMMAND.match(body)
    if match is None:
        raise CommandRefused("a command must be the first line of its comment")
    verb, text = match[1].lower().rstrip(":,"), _QUOTATION.sub("", f"\n{match[2]}").strip()
    if verb not in USAGE:
        raise CommandRefused(f"'{one_line(verb, 40)}' is no command; {suggestion(verb, USAGE)}")
    if verb in ("judge", "run"):
        return Command(verb, text)
    rule, until = None, None
    if verb == "exception":
        rule, text = [*text.split(maxsplit=1), "", ""][:2]
    elif limit := _UNTIL.search(text):
        until, text = _day(limit[1]), _UNTIL.sub("", text, count=1).strip()
    if not text or text == "<reason>":
        raise CommandRefused(f"say why, for whoever reads the ledger later: `{USAGE[verb]}`")
    return Command(verb, text, rule, until)


def _day(text: str) -> datetime.date:
    try:
        day = datetime.date.fromisoformat(text)
    except ValueError:
        raise CommandRefused(f"'{text}' is no date: write it like `until {today()}`") from None
    if day < today():
        raise CommandRefused(f"{day} has passed, so the decision would cover nothing")
    return day
