"""Calls that declare tests, groups and hooks, or skip them: `it`, `describe`, `beforeEach`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from crewgate.analysis.demands import folding
from crewgate.analysis.demands.calls import Calls
from crewgate.analysis.demands.folding import UNKNOWN
from crewgate.analysis.demands.objects import (
    Class,
    Function,
    Keyword,
    Leave,
    Mark,
    Scope,
    is_handle,
    positional,
)
from crewgate.analysis.demands.terms import Term, Value, name, plain, rows_of, term, truth
from crewgate.analysis.files.packs import TestRules

_SKIPPING = re.compile(r"\b(?:skip|todo|fail|fails|failing|fixme|pending|[xXP][a-zA-Z]+)\b")
_FOCUSING = re.compile(r"\b(?:only|focus|fit|fdescribe|fcontext|F[A-Z]\w+)\b")
_TAKES_MORE = ("each", "for", "skipIf", "runIf")


@dataclass
class TestGroup:
    """A `describe`, or the file itself."""

    title: str
    kind: Class  # holds what RSpec's `let` defines
    skips: list[Value] = field(default_factory=list)  # their conditions
    set_up: list[Function] = field(default_factory=list)
    tear_down: list[Function] = field(default_factory=list)
    is_focused: bool = False


@dataclass
class Declared:
    """A test that is yet to be worked through."""

    groups: list[TestGroup]  # the outermost first, and its own last
    line: int
    function: Function | None
    rows: list[list[Value]] | None = None
    marks: list[Mark] | None = None  # None if a call declares it


def _rows(table: Value) -> list[list[Value]]:
    """A string is a table as Jest writes one, with its headings first."""
    if isinstance(table, str):
        lines = [[e.strip() for e in line.split("|")] for line in table.strip().splitlines()]
        return [[dict(zip(lines[0], line, strict=False))] for line in lines[1:]]
    rows = rows_of(table)
    if rows is None:
        return [[Term("index", Term("each", table), number) for number in range(8)]]
    return [row if isinstance(row, list) else [row] for row in rows]


class Declarations(Calls):
    def __init__(self, rules: TestRules, grammar: str) -> None:
        super().__init__(rules, grammar)
        self.groups = [TestGroup("", Class("", [], Scope(None)))]
        self.declared: list[Declared] = []
        self.meanings: dict[str, str] = {}  # by the shape of a call

    def _do_skip(self, callee: Term, arguments: list[Value]) -> None:
        self._skip(True)

    def _do_skip_if(self, callee: Term, arguments: list[Value]) -> Value:
        first = next(iter(positional(arguments)), True)
        is_a_probe = "import" in callee.path or "cy." in callee.path or is_handle(first)
        whole = Term("call", callee, *positional(arguments))
        self._skip(whole if is_a_probe else True if isinstance(first, str) else first)
        return whole

    def _do_skip_unless(self, callee: Term, arguments: list[Value]) -> None:
        self._skip(folding.negated(next(iter(arguments), None)))

    def _do_skip_last(self, callee: Term, arguments: list[Value]) -> None:
        for test in self.declared[-1:]:
            first = next(iter(arguments), True)
            test.groups[-1].skips.append(True if isinstance(first, str) else first)

    def _skip(self, condition: Value) -> None:
        if self.is_in_test:
            self.skip(condition)
        else:
            self.groups[-1].skips.append(self.all_of([*self.run.guards, condition]))

    def _do_test(self, callee: Term, arguments: list[Value]) -> Value:
        if self.is_in_test:
            return self._do_subtest(callee, arguments)
        if not (declared := self._declared(callee, arguments)):
            return UNKNOWN
        self.declared.append(declared)
        return Term("call", callee)

    def _do_group(self, callee: Term, arguments: list[Value]) -> Value:
        if not (declared := self._declared(callee, arguments)) or not declared.function:
            return UNKNOWN
        outer, self.groups = self.groups, declared.groups
        try:
            for row in [[]] if declared.rows is None else declared.rows:
                self.invoke(declared.function, row)
        finally:
            self.groups = outer
        return None

    def _declared(self, callee: Term, arguments: list[Value]) -> Declared | None:
        if not arguments or callee.value in _TAKES_MORE:
            return None
        function = next((each for each in arguments if isinstance(each, Function)), None)
        options = {each.title: each.value for each in arguments if isinstance(each, Keyword)}
        for table in (each for each in arguments if isinstance(each, dict)):
            options |= {str(key): value for key, value in table.items()}
        words = " ".join([callee.path, *(key for key in options if truth(options[key]))])
        first = arguments[0]
        title = "" if first is function else first if isinstance(first, str) else str(term(first))
        kind = Class(title, [self.groups[-1].kind], Scope(None))
        own = TestGroup(title, kind, is_focused=bool(_FOCUSING.search(words)))
        own.skips += map(folding.negated, self.run.guards)
        own.skips += [True] if _SKIPPING.search(words) else []
        own.skips += [Term("only", options[key]) for key in ("browser",) if key in options]
        own.skips += [e for key, e in options.items() if key == "skip" and truth(e) is None]
        declared = Declared([*self.groups, own], self.run.line, function)
        if function is None:  # a wrapper, as in `it("...", withServer(async () => {}))`
            declared.function = (
                self.last_function if any(type(e) is Term for e in arguments[1:]) else None
            )
        link = callee
        while link.op in ("call", "member"):
            modifier, given = link.parts[0].value, [plain(each) for each in link.parts[1:2]]
            if link.op == "call" and given and modifier in ("each", "for"):
                declared.rows = _rows(given[0])
            elif link.op == "call" and given and modifier in ("skipIf", "runIf"):
                own.skips.append(given[0] if modifier == "skipIf" else folding.negated(given[0]))
            link = link.parts[0]
        return declared

    def _do_subtest(self, callee: Term, arguments: list[Value]) -> Value:
        """One that is skipped loses its checks, and the test goes on."""
        function = next((each for each in arguments if isinstance(each, Function)), None)
        if function is None:
            return UNKNOWN
        exits, skips = len(self.run.exits), len(self.run.skips)
        try:
            self.invoke(function, [name("t")])
        except Leave as jump:
            if jump.how != "test":
                raise
        del self.run.exits[exits:], self.run.skips[skips:]
        return None

    def _do_set_up(self, callee: Term, arguments: list[Value]) -> None:
        self.groups[-1].set_up += [each for each in arguments if isinstance(each, Function)]

    def _do_tear_down(self, callee: Term, arguments: list[Value]) -> None:
        self.groups[-1].tear_down += [each for each in arguments if isinstance(each, Function)]

    def _do_define(self, callee: Term, arguments: list[Value]) -> None:
        titles = [each for each in arguments if isinstance(each, str)]
        for title in [*titles, *["subject"] * callee.path.startswith("subject")]:
            self.groups[-1].kind.scope.names[title] = arguments[-1]
