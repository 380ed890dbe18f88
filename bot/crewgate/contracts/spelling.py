"""Reads values as people type them: several in one string, or in a word processor's quotes."""

import re
import unicodedata

from crewgate.base.lazy import lazy_regex

# YAML takes none of these for a quote or a space, so they stay in the value.
QUOTES = "\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb`"
_PADDING = f"{QUOTES} \t\r\xa0\u202f\u200b\ufeff"
_BETWEEN_NAMES = lazy_regex(r"[,;\n](?![^(\[<]*[)\]>])")
_BETWEEN_PATHS = lazy_regex(r"[,;\n](?![^\[]*\])|(?<=[*/\u201d]) +")
_QUOTED = lazy_regex(f"[\u201c\u201e\u2018]([^{QUOTES}]+)[\u201d\u201c\u2019]")


def composed(text: str) -> str:
    """macOS stores an accent apart from its letter, and most editors store the two as one."""
    return unicodedata.normalize("NFC", text)


def names_in(text: str) -> list[str]:
    return [name for part in _BETWEEN_NAMES.split(text) if (name := part.strip(_PADDING))]


def paths_in(text: str) -> list[str]:
    parts = (part.strip(_PADDING) for part in _BETWEEN_PATHS.split(composed(text)))
    return [f"!{part[1:].strip(_PADDING)}" if part[0] == "!" else part for part in parts if part]


def unquoted(text: str) -> str:
    return quoted[1] if (quoted := _QUOTED.fullmatch(text)) else text


def meant_regex(expression: str) -> str:
    """Undoes what YAML makes of `\\b` in double quotes, and of the end of a `|` block."""
    expression = composed(expression).replace("\b", r"\b")
    expression = expression.rstrip("\n") or expression
    inner = unquoted(expression)
    try:
        # What matches every line without its quotes is a search for the quotes themselves.
        return expression if inner == expression or re.search(inner, "") else inner
    except re.error:
        return expression
