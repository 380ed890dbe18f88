"""Tells a generated value from one that somebody made up."""

import re
from itertools import pairwise
from typing import NamedTuple

from crewgate.base.lazy import lazy_regex

_FAKE_WORDS = lazy_regex(
    r"example|sample|placeholder|dummy|redacted|change.?(?:me|this)|replace|not.?(?:a.?)?real"
    r"|deadbeef|foobar|qwerty|xxxxx|\*\*\*|\.\.\.|(?<![a-z0-9])(?:fake|your|mock)|(?:fake){2}"
)
_WORD = lazy_regex(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
_UNPRONOUNCEABLE = lazy_regex(r"[^aeiouy]{5}|^[^aeiouy]+$", re.IGNORECASE)
_HEX = lazy_regex(r"(?:0x)?[0-9a-fA-F-]+")
_COUNTING = 8  # characters in a row, as in 12345678 or aaaaaaaa


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    is_fake: bool = False


def is_made_up(value: str) -> bool:
    lower = value.lower()
    if _FAKE_WORDS.search(lower) or len(set(lower)) < 4:
        return True
    steps = "".join({0: "=", 1: "+"}.get(ord(b) - ord(a), " ") for a, b in pairwise(lower))
    counts = any(step * (_COUNTING - 1) in steps for step in "=+")
    return counts or steps.count(" ") < len(steps) * 0.45


def is_random(value: str) -> bool:
    """Whether the value is neither words nor a number."""
    if not (re.search(r"\d", value) and re.search(r"[A-Za-z]", value)):
        has_both_cases = value not in (value.lower(), value.upper())
        return has_both_cases and len(value) >= 24 and _share_of_words(value) < 0.5
    if _HEX.fullmatch(value):
        return True
    # Digits scattered among letters are rare in names, whatever the letters spell.
    return len(re.findall(r"[A-Za-z]\d+(?=[A-Za-z])", value)) >= 4 or _share_of_words(value) < 0.55


def _share_of_words(value: str) -> float:
    words = [word for word in _WORD.findall(value) if not _UNPRONOUNCEABLE.search(word)]
    return sum(map(len, words)) / max(sum(map(str.isalnum, value)), 1)
