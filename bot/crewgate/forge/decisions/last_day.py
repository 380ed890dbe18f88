"""Reads `until DATE` in an approval. A slip must not make it last for ever."""

import datetime
import re

from crewgate.gate.cases import today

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
_WRITTEN = re.compile(rf"{_UNTIL}({_DATE})\b[.,:]?\s*", re.IGNORECASE)
_LIMIT = re.compile(
    rf"{_UNTIL}(?:{_DATE}|{_TIME})\b|\bfor (?:the next |an? |one |two |three |\d+ ?){_PERIOD}\b"
    rf"|\bexpires?(?: on| in)? (?:{_DATE}|{_TIME})\b",
    re.IGNORECASE,
)


def split_off(text: str) -> tuple[datetime.date | None, str]:
    """The last day, if the text starts with one, and the rest."""
    written = _WRITTEN.match(text)
    return (_day(written[1]), text[written.end() :]) if written else (None, text)


def limit_in(prose: str) -> str | None:
    """Words that could be meant as the approval's end."""
    days_to_come = (day for day in re.findall(r"\b\d{4}-\d\d-\d\d\b", prose) if day >= str(today()))
    return found[0] if (found := _LIMIT.search(prose)) else next(days_to_come, None)


def _day(text: str) -> datetime.date:
    try:
        day = datetime.date.fromisoformat(text)
    except ValueError:
        example = f"write the last day like `until {today()}`"
        raise ValueError(f"'{text}' is no date that crewgate reads: {example}") from None
    if day < today():
        raise ValueError(f"{day} has passed, so the decision would cover nothing")
    return day
