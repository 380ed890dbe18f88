"""Tests, with nothing left of their layout."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from crewgate.base.lazy import lazy_regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

ALWAYS = "always"  # the condition of a skip that has none

_TOKEN = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`$\n]*`|[\w$]+|\S"""
_TOKENS = {
    "python": lazy_regex(rf"(?:#.*|\\\n)|({_TOKEN})"),
    "script": lazy_regex(rf"(?://.*|/\*[\s\S]*?\*/|;|\bawait\b)|({_TOKEN})"),
}
_STATEMENT = lazy_regex(r"(?m)(?:^|[{;]|=>)[ \t]*(?:await +)?(?:\w+(?:\.|::))?(\w+)(?:<.*?>)?\(")


class Assertion(NamedTuple):
    """One that can fail its test."""

    code: str
    line: int
    weight: int = 1  # how many checks it makes. 0: it only calls a helper, whose own are listed
    helper: str | None = None  # a function of another file that may hold any number


class Test(NamedTuple):
    name: str  # with its classes, or its `describe` titles
    title: str  # without them
    line: int
    assertions: tuple[Assertion, ...]
    skips: tuple[str, ...]  # their conditions
    cases: tuple[str, ...]  # the rows of its tables and literal loops
    runs: int  # how many times its table runs it
    is_open_ended: bool  # it runs over something that cannot be counted
    marks: frozenset[str]  # pytest's
    words: frozenset[str]  # of its body, to know it under another name
    calls: frozenset[str]  # the names of the functions that it calls as statements


class Suite(NamedTuple):
    tests: list[Test]
    helpers: dict[str, Test]
    throwing: frozenset[str]  # the helpers that raise an error of their own


@dataclass
class BodyTrace:
    """What a walk through one body has met so far."""

    assertions: list[Assertion] = field(default_factory=list)
    skips: list[str] = field(default_factory=list)
    cases: list[str] = field(default_factory=list)
    runs: int = 1
    is_open_ended: bool = False
    marks: frozenset[str] = frozenset()

    def copy(self) -> BodyTrace:
        return BodyTrace(
            [], [*self.skips], [*self.cases], self.runs, self.is_open_ended, self.marks
        )

    def add_body(self, body: BodyTrace) -> None:
        self.assertions += body.assertions
        self.skips += body.skips
        self.cases += body.cases
        self.is_open_ended |= body.is_open_ended

    def add_loop(self, rows: list[str] | None, body: BodyTrace) -> None:
        """A loop that asserts nothing only sets the scene."""
        times = 1 if rows is None else len(rows)
        self.skips += body.skips
        if body.assertions and times:
            self.assertions += [it._replace(weight=it.weight * times) for it in body.assertions]
            self.cases += [*(rows or ()), *body.cases]
            self.is_open_ended |= rows is None or body.is_open_ended

    def add_table(self, rows: list[str] | None) -> None:
        self.cases += rows or ()
        self.runs *= 1 if rows is None else len(rows)
        self.is_open_ended |= rows is None

    def add_call(self, helper: BodyTrace, call: Assertion) -> None:
        if helper.assertions:
            self.assertions.append(call._replace(weight=0))
        # One of each: helpers that call helpers would otherwise multiply without bound.
        weights: dict[str, int] = {}
        for it in helper.assertions:
            weights[it.code] = weights.get(it.code, 0) + it.weight
        inner = {it.code: it for it in helper.assertions}
        self.assertions += [inner[code]._replace(weight=n) for code, n in weights.items()]
        self.skips += dict.fromkeys(helper.skips)
        self.cases += dict.fromkeys(helper.cases)
        self.is_open_ended |= helper.is_open_ended

    def as_test(self, name: str, title: str, line: int, body: str) -> Test:
        facts = (tuple(self.assertions), tuple(dict.fromkeys(self.skips)), tuple(self.cases))
        words = frozenset(re.findall(r"\w+", body))
        calls = frozenset(_STATEMENT.findall(body))
        return Test(
            name, title, line, *facts, self.runs, self.is_open_ended, self.marks, words, calls
        )


def throwing(functions: Mapping[str, SgNode]) -> frozenset[str]:
    raises = re.compile(r"\b(?:throw|raise) +\w|\bpanic!?\(")
    return frozenset(name for name, node in functions.items() if raises.search(node.text()))


def spelling(code: str, family: str) -> str:
    """The same for code that a formatter has been over."""
    tokens = filter(None, _TOKENS[family].findall(code))
    text = "".join(f'"{it[1:-1]}"' if it[0] in "'`" and len(it) > 1 else it for it in tokens)
    return re.sub(r",(?=[)\]}])", "", text)
