"""Keys and tokens in text: finding them, and masking them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from crewgate.analysis.files.roles import is_lock_file, is_test_code
from crewgate.analysis.files.source import Source
from crewgate.analysis.secrets.formats import formatted, is_harmless
from crewgate.analysis.secrets.looks import Span, is_random
from crewgate.analysis.secrets.named import named

MAX_SEARCHED = 10 * 2**20  # in a longer text, only a secret's own shape gives it away
MASK = "[redacted]"
_PIECE = 16  # so many characters of a known value are masked wherever they stand
_SHORTEST_VALUE = 8  # shorter ones, such as `1` or `true`, stand in any text
_ARGUMENT = r"""(?P<value>"[^"\n]+"|'[^'\n]+'|[^\s"'`$<\[-][^\s"'`]*)"""
_SAME_LINE = r"[^\n]{0,200}?"
# Each with a text, in lower case, that the log must hold.
_PLACES = (
    ("cookie", r"""(?i:cookie)["']?: ?["']?(?P<value>[^\s="']+=[^\n"'`]+)"""),
    ("authorization", rf"""(?i:authorization["']?: ?["']?(?:bearer|basic|token)) {_ARGUMENT}"""),
    ("mysql", rf"\bmysql\w*{_SAME_LINE} -p{_ARGUMENT}"),
    ("mariadb", rf"\bmariadb{_SAME_LINE} -p{_ARGUMENT}"),
    ("sshpass", rf"\bsshpass -p ?{_ARGUMENT}"),
    ("login", rf"\b(?:docker|podman|az) login{_SAME_LINE} -p {_ARGUMENT}"),
    ("redis-cli", rf"\bredis-cli{_SAME_LINE} -a {_ARGUMENT}"),
    ("curl", rf"""\bcurl{_SAME_LINE} (?:-u ?|--user[= ])["']?[^\s:]+:{_ARGUMENT}"""),
    ("--", rf" --(?:[a-z]+-)*(?:password|passwd|secret|token|api-key)={_ARGUMENT}"),
    ("machine ", rf"\bmachine \S+\s+login \S+\s+password {_ARGUMENT}"),
)


class Secret(NamedTuple):
    kind: str  # as a message shows it: "a GitHub token"
    line: int
    value: str

    def __repr__(self) -> str:
        return f"Secret({self.kind!r}, {self.line})"


def secrets_in(source: Source) -> list[Secret]:
    return find_secrets(source.path, source.plain)


def find_secrets(path: str, text: str) -> list[Secret]:
    """In order of line. Obvious fakes, checksums, public keys and ciphertext are none."""
    secrets, line, position = [], 1, 0
    spans = [span for span in _spans(path, text) if not span.is_fake]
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
    if not is_lock_file(path) and len(text) <= MAX_SEARCHED:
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


def logins(text: str) -> Iterator[Span]:
    lower = text.lower()
    for hint, place in _PLACES:
        for match in re.finditer(place, text) if hint in lower else ():
            yield Span(*match.span("value"), "a login")
