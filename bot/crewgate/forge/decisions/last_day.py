"""Reads `until DATE` in a decision. A slip must not make an approval last for ever."""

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
_WRITTEN = re.compile(rf"\s*{_UNTIL}({_DATE})\b[.,:]?", re.IGNORECASE)
_SPOKEN = re.compile(
    rf"{_UNTIL}{_TIME}\b|^for (?:the next |an? |one |two |three |\d+ ?){_PERIOD}\b", re.IGNORECASE
)


def split_off(text: str, is_strict: bool) -> tuple[datetime.date | None, str]:
    """The last day, if any, and the rest of the text. If `is_strict`, a day in words is refused."""
    if written := _WRITTEN.search(text):
        return _day(written[1]), _WRITTEN.sub("", text, count=1).strip()
    if is_strict and (spoken := _SPOKEN.search(text)):
        raise ValueError(_no_date(spoken[0]))
    return None, text


def _day(text: str) -> datetime.date:
    try:
        day = datetime.date.fromisoformat(text)
    except ValueError:
        raise ValueError(_no_date(text)) from None
    if day < today():
        raise ValueError(f"{day} has passed, so the decision would cover nothing")
    return day


def _no_date(text: str) -> str:
    return f"'{text}' is no date that crewgate reads: write the last day like `until {today()}`"
