"""Reads a `/pmo` command out of a comment's text."""

import datetime
import re
from dataclasses import dataclass

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line, suggestion
from crewgate.gate.cases import today

USAGE = {
    "approve": "/pmo approve <reason>",
    "reject": "/pmo reject <reason>",
    "answer": "/pmo answer <answer>",
    "revoke": "/pmo revoke <reason>",
    "exception": "/pmo exception <rule> <reason>",
    "judge": "/pmo judge",
    "run": "/pmo run",
    "help": "/pmo help",
}
DECISIONS = ("approve", "reject", "answer", "revoke")
_VERBS = "|".join(USAGE)
_COMMAND = re.compile(r"(?:[ \t]*\n)* {0,3}/pmo:?(?!\S)\s*(\S*)\s*(.*)", re.DOTALL | re.IGNORECASE)
_ELSEWHERE = re.compile(
    r"^ {0,3}/pmo(?!\S)|^ {0,3}[^\s>].*\s/pmo (approve|reject)\b", re.MULTILINE | re.IGNORECASE
)
# The last is a command alone on its line, in the backticks that the manual puts around it.
_MISSPELT = re.compile(
    rf"\s{{0,3}}(?:/pom |/pmo|@?pmo:? |`+\s*/pmo (?=[^`]*`+[ \t]*$))({_VERBS})\b",
    re.IGNORECASE | re.MULTILINE,
)
_BARE = re.compile(rf"\s{{0,3}}/({_VERBS})\b", re.IGNORECASE)
_CODE = re.compile(r"^(```|~~~).*?(^\1|\Z)|`[^`\n]*`", re.MULTILINE | re.DOTALL)
# A reply by e-mail quotes the whole conversation below it, with the reader's own links.
_MAIL_HISTORY = re.compile(
    r"\n(?:On .{0,200}wrote|[^\n>].{0,200}\S@\S.{0,200}):[ \t]*(?:\n(?:>.*|[ \t]*))+\Z"
)
_QUOTED = re.compile(r"^ {0,3}>.*", re.MULTILINE)
_PLACEHOLDER = re.compile(r"<(reason|answer|rule|advice|finding)>|YYYY-MM-DD", re.IGNORECASE)
_ID = r"(?<![\w-])F-(?:[0-9a-f]+|\w*\d\w*)\b"
_FINDINGS = re.compile(rf"(?:`?{_ID}`?[\s,:]*(?:and\s+(?=`?F-))?)*", re.IGNORECASE)
_FINDING = re.compile(_ID, re.IGNORECASE)

_UNTIL = r"(?<![\w-])(?:until|untill|till?)[\s:]+"
# Unlike a version such as 2.0 or 3.12.10.
_DATE = r"\d{4}[-/.]\d\d?(?:[-/.]\d\d?)?|\d\d?[-/]\d\d?(?:[-/]\d+)?|\d\d?\.\d\d?\.\d{4}|20\d{6}"
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_PERIOD = r"(?:hour|day|week|weekend|fortnight|month|quarter|year|sprint)s?"
_TIME = (
    r"(?:(?:the|this|next|coming|early|mid|late|end|start|of)[\s-]+)*"
    r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|today|tonight|tomorrow"
    rf"|noon|midnight|christmas|eo[dwmqy]|q[1-4]|20\d\d|\d\d?(?:st|nd|rd|th|[ap]m|:\d\d)"
    rf"|(?:\d\d?\.? )?(?:{_MONTH})|(?:\w+ )?{_PERIOD})"
)
_LAST_DAY = re.compile(rf"{_UNTIL}({_DATE})\b[.,:]?\s*", re.IGNORECASE)
_LIMIT = re.compile(
    rf"{_UNTIL}(?:{_DATE}|{_TIME})\b|\bfor (?:the next |an? |one |two |three |\d+ ?){_PERIOD}\b"
    rf"|\bexpires?(?: on| in)? (?:{_DATE}|{_TIME})\b",
    re.IGNORECASE,
)


class CommandRefused(CrewgateError):
    """Its message is the reply."""


@dataclass(frozen=True)
class Command:
    verb: str
    text: str = ""  # the reason, or advice for the crew
    rule: str | None = None
    until: datetime.date | None = None
    findings: tuple[str, ...] = ()  # ids. None: all

    @property
    def own_words(self) -> str:
        return _QUOTED.sub("", self.text).strip()


def addresses_the_pmo(body: str, is_on_our_issue: bool = False) -> bool:
    """Elsewhere, `/approve` may well be another bot's command."""
    starts = (
        _COMMAND.match(body) or _MISSPELT.match(body) or (is_on_our_issue and _BARE.match(body))
    )
    return bool(starts or _ELSEWHERE.search(_CODE.sub("", body)))


def parse_command(body: str) -> Command:
    match = _COMMAND.match(body)
    if match is None:
        if slip := _MISSPELT.match(body) or _BARE.match(body):
            raise CommandRefused(
                f"a command starts with `/pmo`, in plain text: `{USAGE[slip[1].lower()]}`"
            )
        raise CommandRefused("a command must be the first line of its comment")
    verb = match[1].lower().rstrip(":,") or "help"
    text = _MAIL_HISTORY.sub("", "\n" + match[2].replace("\r\n", "\n")).strip()
    if verb not in USAGE:
        hint = f"{suggestion(verb, USAGE)} `/pmo help` lists them"
        raise CommandRefused(f"'{one_line(verb, 40)}' is no command; {hint}")
    if _ELSEWHERE.search(_CODE.sub("", text)):
        raise CommandRefused(
            "this comment holds several commands. Write only the one that you mean"
        )
    if left := _PLACEHOLDER.search(_QUOTED.sub("", text)):
        raise CommandRefused(f"`{left[0]}` is a placeholder: say why, or when, in its place")
    if verb in ("judge", "run", "help"):
        return Command(verb, text)
    command = _with_arguments(verb, text)
    if not command.own_words:
        what = (
            "the answer is missing" if verb == "answer" else "say why, for whoever reads this later"
        )
        raise CommandRefused(f"{what}: `{USAGE[verb]}`")
    return command


def _with_arguments(verb: str, text: str) -> Command:
    if verb == "exception":
        rule, text = [*text.split(maxsplit=1), "", ""][:2]
        return Command(verb, text, rule.strip("`'\":,;."))
    until, ids = None, []
    while True:  # the ids and the last day come first, in either order
        named = _FINDINGS.match(text)
        assert named
        ids += _FINDING.findall(named[0])
        text = text[named.end() :]
        if until or verb != "approve":
            break
        until, text = _split_last_day(text)
        if until is None:
            break
    command = Command(verb, text, None, until, tuple(ids))
    _require_one_meaning(command)
    return command


def _require_one_meaning(command: Command) -> None:
    """The reason decides nothing, so what looks as if it did is asked about."""
    meant = {finding.casefold() for finding in command.findings}
    for stray in _FINDING.findall(command.own_words):
        if stray.casefold() not in meant:
            raise unclear_scope(command, stray)
    is_for_good = command.verb == "approve" and not command.until
    if is_for_good and (limit := _limit_in(command.own_words)):
        raise CommandRefused(
            f"the reason says '{one_line(limit, 60)}', which may be meant as a last day. Put that "
            f"first, like `/pmo approve until {today()} <reason>`; or leave it out, to approve "
            "with no end"
        )


def unclear_scope(command: Command, name: str) -> CommandRefused:
    return CommandRefused(
        f"the reason names {one_line(name, 100)}, so it is not clear which findings you mean. Put "
        f"all their ids first, and no other id after: `/pmo {command.verb} F-… F-… <reason>`"
    )


def _split_last_day(text: str) -> tuple[datetime.date | None, str]:
    """The last day, if the text starts with one, and the rest."""
    written = _LAST_DAY.match(text)
    if written is None:
        return None, text
    try:
        day = datetime.date.fromisoformat(written[1])
    except ValueError:  # a slip must not make the approval last for ever
        example = f"write the last day like `until {today()}`"
        raise CommandRefused(f"'{written[1]}' is no date that crewgate reads: {example}") from None
    if day < today():
        raise CommandRefused(f"{day} has passed, so the decision would cover nothing")
    return day, text[written.end() :]


def _limit_in(prose: str) -> str | None:
    """Words that could be meant as the approval's end."""
    days_to_come = (day for day in re.findall(r"\b\d{4}-\d\d-\d\d\b", prose) if day >= str(today()))
    return found[0] if (found := _LIMIT.search(prose)) else next(days_to_come, None)
