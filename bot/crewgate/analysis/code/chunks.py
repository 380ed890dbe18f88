"""A file's top-level definitions at a glance, by its margin alone, in any language."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from crewgate.analysis.code.parts import inline_tests
from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.source import Source

_START = re.compile(
    r"(?m)^(?:(?:@|#\[).*\n)*(?![\s)\]{}>#/*]|where\b|end\b|else|elif|except|finally)(.+)"
)
_IMPORT = re.compile(r"(?:import|from|use|using|package|require)\b|['\"]")
_DEFINES = re.compile(
    r"(?:\w+(?:\(\w+\))? +)*?(?:def|class|function\*?|fn|func|fun|type|struct|enum|trait|interface"
    r"|const|let|var|val|static|impl\b.*?)(?: \(\w+ \*?(\w+).*?\))? +(\w+)(?: *\{| *[(<:=\[]| \w|$)"
    r"|(\w+) *(?::[^=]+)?=(?!=)"
)


class Chunk(NamedTuple):
    names: frozenset[str]  # its own, and its type's. Without any, it runs when the file loads
    text: str

    @property
    def words(self) -> frozenset[str]:
        return _words_in(self.text)


@lru_cache(maxsize=4096)
def _words_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


def own_code(source: Source) -> str:
    """Less the tests that it holds."""
    lines = source.plain.split("\n")
    with suppress(Unreadable):
        for first, last in inline_tests(source):
            lines[first - 1 : last] = [""] * (last - first + 1)
    return "\n".join(lines)


def chunks(source: Source) -> set[Chunk]:
    """Less its imports, the lines that are only comments, and its own tests."""
    return chunks_in(own_code(source).split("\n"))


def chunks_in(lines: Iterable[str]) -> set[Chunk]:
    text = "\n".join(e for e in lines if not re.match(r"\s*(?:$|#(?![\[\w])|//|/?\*[ */])", e))
    starts = list(_START.finditer(text))
    found = set()
    for start, stop in zip(starts, [*(each.start() for each in starts[1:]), None], strict=False):
        if not _IMPORT.match(start[1]):
            named = _DEFINES.match(start[1])
            names = frozenset(filter(None, named.groups())) if named else frozenset()
            found.add(Chunk(names, text[start.start() : stop].strip()))
    return found


def reached_from(names: Iterable[str], among: set[Chunk]) -> set[Chunk]:
    """Those that define one of the names, and in turn those that they name."""
    by_name: dict[str, list[Chunk]] = {}
    for chunk in among:
        for name in chunk.names:
            by_name.setdefault(name, []).append(chunk)
    found, waiting = set(), list(names)
    while waiting:
        for chunk in by_name.pop(waiting.pop(), ()):
            found.add(chunk)
            waiting += chunk.words & by_name.keys()
    return found


def depending_on(changed: set[Chunk], among: set[Chunk]) -> set[Chunk]:
    """The changed ones, and in turn those that name one."""
    found, fresh = set(changed), changed
    while names := {name for chunk in fresh for name in chunk.names}:
        fresh = {chunk for chunk in among - found if not names.isdisjoint(chunk.words)}
        found |= fresh
    return found
