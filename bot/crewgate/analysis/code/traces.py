"""Walks through a test's body, and what they have met."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

from ast_grep_py import SgNode

from crewgate.analysis.files.model import Assertion, Test
from crewgate.analysis.files.nodes import spelling
from crewgate.base.lazy import lazy_regex

_STATEMENT = lazy_regex(r"(?m)(?:^|[{;]|=>)[ \t]*(?:await +)?(?:\w+(?:\.|::))?(\w+)(?:<.*?>)?\(")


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
            self.assertions += [
                assertion._replace(weight=assertion.weight * times) for assertion in body.assertions
            ]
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
        for assertion in helper.assertions:
            weights[assertion.code] = weights.get(assertion.code, 0) + assertion.weight
        inner = {assertion.code: assertion for assertion in helper.assertions}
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


class BodyTracer(ABC):
    def __init__(self) -> None:
        self._traces: dict[SgNode, BodyTrace] = {}

    def trace(self, function: SgNode) -> BodyTrace:
        if function not in self._traces:
            self._traces[function] = BodyTrace()  # a helper may call itself
            trace = BodyTrace()
            self._walk(function.field("body"), trace, "")
            self._traces[function] = trace
        return self._traces[function]

    @abstractmethod
    def _walk(self, node: SgNode | None, trace: BodyTrace, guard: str, /) -> None:
        """Adds to `trace` what can run, and whose failure the runner would see."""


def fixed_truth(condition: SgNode | None) -> bool | None:
    """The value that a condition in the manner of C has, whatever the code does."""
    text = spelling(condition.text()).strip("()") if condition else ""
    if "||" not in text and (text.startswith("false&&") or text.endswith("&&false")):
        return False
    left, differs, right = text.partition("!=")
    if differs and left == right:
        return False
    return {"true": True, "1": True, "false": False, "0": False}.get(text)
