"""Keeps text from users and models inert, wherever it is shown or stored."""

import hashlib
import json
from collections.abc import Iterable, Sequence

from crewgate.base.lazy import lazy_regex

_TERMINAL_SEQUENCE = lazy_regex(r"\x1b\[[0-9;?]*[A-Za-z]")
# Control characters, bidirectional overrides, and the surrogates that stand for undecodable bytes.
_UNPRINTABLE = lazy_regex(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Spell out every character that could steer a terminal. Tabs and newlines stay."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def plain_output(data: bytes) -> str:
    """A program's output as text, without its colours."""
    text = data.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    return printable(_TERMINAL_SEQUENCE.sub("", text))


def one_line(text: str, limit: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def shorten(text: str, limit: int) -> str:
    """Keep the start and the end of a long text, and say what was left out."""
    if len(text) <= limit:
        return text
    head, tail = limit // 3, limit - limit // 3
    return f"{text[:head]}\n[… {len(text) - limit} characters left out …]\n{text[-tail:]}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(names: Sequence[str], most: int = 3) -> str:
    """The first few names, each on one short line, and how many more there are."""
    shown = ", ".join(one_line(name, 120) for name in names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or all of them."""
    import difflib  # only a mistake needs it, so the judge starts without

    choices = sorted(known)
    if close := difflib.get_close_matches(word.lower(), choices, n=1):
        return f"did you mean '{close[0]}'?"
    return f"expected one of: {', '.join(choices)}"


def digest(*parts: object) -> str:
    """A stable SHA-256 of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
