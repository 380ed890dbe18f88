"""Keys and tokens in text: finding them, and masking them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from crewgate.analysis.roles import is_lock_file, is_test_code
from crewgate.analysis.secrets.formats import formatted
from crewgate.analysis.secrets.logins import logins
from crewgate.analysis.secrets.looks import Span, is_random
from crewgate.analysis.secrets.named import named

MASK = "[redacted]"
_PIECE = 16  # so many characters of a known value are masked wherever they stand
_SHORTEST_VALUE = 8  # shorter ones, such as `1` or `true`, stand in any text


@dataclass(frozen=True)
class Secret:
    kind: str  # as a message shows it: "a GitHub token"
    line: int
    value: str = field(repr=False)


def find_secrets(path: str, text: str) -> list[Secret]:
    """In order of line. Obvious fakes, checksums, public keys and ciphertext are none."""
    secrets, line, position = [], 1, 0
    spans = [span for span in _spans(path, text) if not span.is_fake]
    if spans:
        from crewgate.analysis.secrets.harmless import is_harmless

        spans = [span for span in spans if not is_harmless(path, text, span)]
    for span in _apart(spans):
        line += text.count("\n", position, span.start)
        position = span.start
        secrets.append(Secret(span.kind, line, text[span.start : span.end]))
    return secrets


def redact(text: str, known: Iterable[str] = ()) -> str:
    """Mask whatever looks like a secret, and the `known` values even bare or cut short."""
    spans = list(_spans("", text))
    values = {*known, *(text[span.start : span.end] for span in spans if not span.is_fake)}
    kept, position = [], 0
    for span in _apart([*spans, *logins(text), *_occurrences(text, values)]):
        kept += [text[position : span.start], MASK]
        position = span.end
    return "".join(kept) + text[position:]


def without_values(text: str, variables: Mapping[str, str]) -> str:
    """With `$NAME` for each variable's value, and for any part of one that could be a token."""
    names = {}
    for name, value in variables.items():
        parts = filter(is_random, re.findall(r"[\w+=~-]+", value))
        for piece in (value.rstrip("/"), *(word.rstrip("/") for word in value.split()), *parts):
            if len(piece) >= _SHORTEST_VALUE:
                names[piece] = f"${name}"
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(longest_first, lambda found: names[found[0]], text) if names else text


def _spans(path: str, text: str) -> Iterator[Span]:
    in_test = is_test_code(path)
    yield from formatted(text, in_test)
    if not is_lock_file(path):
        yield from named(path, text, in_test)


def _occurrences(text: str, values: set[str]) -> Iterator[Span]:
    pieces = {
        value[start : start + _PIECE]
        for value in filter(None, values)
        for start in range(max(len(value) - _PIECE, 0) + 1)
    }
    for size in set(map(len, pieces)):
        for start in range(len(text) - size + 1):
            if text[start : start + size] in pieces:
                yield Span(start, start + size, "a secret")


def _apart(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap joined under the kind of the first."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        else:
            joined.append(span)
    return joined
