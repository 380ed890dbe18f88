"""Runs one test as its runner would: once for each row, with its set-up and its fixtures."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, product

from crewgate.analysis.demands import folding
from crewgate.analysis.demands.declarations import Declared
from crewgate.analysis.demands.expressions import forced
from crewgate.analysis.demands.folding import MOST_ROWS
from crewgate.analysis.demands.forms import bare
from crewgate.analysis.demands.frameworks import Frameworks
from crewgate.analysis.demands.objects import (
    SELF,
    Class,
    Function,
    Instance,
    Keyword,
    Lazy,
    Leave,
    Mark,
    Scope,
    TableRow,
    Walk,
    positional,
)
from crewgate.analysis.demands.terms import Term, Value, rows_of, term, truth
from crewgate.analysis.files.nodes import spelling
from crewgate.analysis.files.packs import TestRules

UNFOCUSED = "another test has .only"
_CHECKS = re.compile(r"assert|raise|fail|check|verify")


class Running(Frameworks):
    has_focus: bool
    _scope: Scope  # of the file
    _mocks: frozenset[str]  # that the file sets up

    def __init__(self, rules: TestRules, grammar: str) -> None:
        super().__init__(rules, grammar)
        self._own: Instance | None = None  # the running test's object
        self._autos: dict[Class, list[str]] = {}
        self._built: dict[object, tuple[Value, list[Term], frozenset[str]]] = {}

    @abstractmethod
    def _scopes(self, test: Declared) -> list[dict[str, Value]]: ...

    def _table(self, test: Declared, marks: list[Mark]) -> Iterator[TableRow]:
        self.run = Walk()
        if test.rows is not None:
            return (TableRow(row, None) for row in test.rows)
        tables = [self._named_rows(mark) for mark in marks if mark.does == "table"]
        listed = [
            TableRow(positional(mark.arguments), None) for mark in marks if mark.does == "row"
        ]
        listed += [row for mark in marks if mark.does == "rows" for row in self._rows(test, mark)]
        if any(mark.does in ("row", "rows") for mark in marks):
            tables.append(listed)
        if test.function:  # a fixture with `params` runs its tests once for each
            fixtures = filter(None, (self._fixture(test, e) for e in self._wanted(test.function)))
            for fixture in fixtures:
                if rows := rows_of(
                    (fixture.mark("fixture") or Mark("", "", [], "")).keyword("params")
                ):
                    tables.append(
                        [TableRow([Keyword(f"{fixture.title}.param", e)], None) for e in rows]
                    )
        return (
            TableRow([value for row in rows for value in row.values], [row.marks for row in rows])
            for rows in islice(product(*tables), MOST_ROWS)
        )

    def _named_rows(self, mark: Mark) -> list[TableRow]:
        given = positional(mark.arguments)
        has_names = mark.title != "expand"
        names = (mark.keyword("argnames") or next(iter(given), "")) if has_names else []
        names = re.findall(r"\w+", names) if isinstance(names, str) else rows_of(names) or []
        table = forced(next(iter(given[has_names:]), mark.keyword("argvalues")))
        rows = rows_of(table)
        if rows is None:  # those of its rows that are known still count
            each = table if isinstance(table, list) else [Term("spread", table)]
            rows = [Term("each", e) if type(e) is Term and e.op == "spread" else e for e in each]
        found = []
        for row in rows:
            values, marks = (
                row if isinstance(row, TableRow) else ([row] if len(names) == 1 else row, None)
            )
            values = [folding.indexed(values, number) for number in range(len(names))] or values
            named = (
                [Keyword(*each) for each in zip(names, values, strict=False)] if names else values
            )
            found.append(TableRow(named if isinstance(named, list) else [named], marks))
        return found

    def _rows(self, test: Declared, mark: Mark) -> list[TableRow]:
        values = [each.value if isinstance(each, Keyword) else each for each in mark.arguments]
        table = next((each for each in values if isinstance(each, list)), None)
        if table is None:
            named = sorted(term(values).names() - {"nameof"}) or [
                e for e in values if type(e) is str
            ]
            source = self.member(test.groups[-1].kind, named[0] if named else test.groups[-1].title)
            table = forced(self.apply(source, []) if isinstance(source, Function) else source)
        rows = list(table.values()) if isinstance(table, dict) else rows_of(table)
        if rows is None:
            return [TableRow([Term("index", Term("each", values), n) for n in range(8)], None)]
        if mark.title == "CsvSource":
            rows = [[cell.strip() for cell in str(row).split(",")] for row in rows]
        return [TableRow(row if isinstance(row, list) else [row], None) for row in rows]

    def _run(self, test: Declared, marks: list[Mark], row: TableRow) -> Walk:
        run = self.run = Walk(mocks=self._mocks, line=test.line)
        self._frame, self.depth, self._asked_at = Scope(None), 0, 0
        self.is_setting_up = True
        with suppress(Leave):
            marks = [*marks, *self.as_marks(row.marks)]
            for condition in self._skips(test, marks):
                self.skip(condition)
            for mark in marks:
                self.mock(mark.arguments[:2]) if mark.does == "mock" else None
            self._with_fixtures(test, marks, row)
        for undo in reversed(run.undo):
            undo()
        return run

    def _skips(self, test: Declared, marks: list[Mark]) -> Iterator[Value]:
        yield from (condition for group in test.groups for condition in group.skips)
        if self.has_focus and not any(group.is_focused for group in test.groups):
            yield Term("name", value=UNFOCUSED)
        for mark in marks:
            first = next(iter(positional(mark.arguments)), mark.keyword("condition"))
            if not self.rules.explicit_self or isinstance(first, str):
                first = Term("name", value=spelling(mark.text))
            if mark.does.startswith("skip"):
                condition = True if first is None or mark.does == "skip" else first
                yield folding.negated(condition) if mark.does == "skip unless" else condition

    def _with_fixtures(self, test: Declared, marks: list[Mark], row: TableRow) -> None:
        function, kind = test.function, test.groups[-1].kind
        if function is None:
            return self.skip()
        own = Instance(kind, SELF) if len(test.groups) > 2 or test.marks is None else None
        if own and not self.rules.explicit_self and kind.title in kind.members():
            own = self.construct(kind, [], SELF)
        self._own, self.run.fixtures = own, dict(e for e in row.values if isinstance(e, Keyword))
        used = [title for mark in marks if mark.does == "uses" for title in mark.arguments]

        def body() -> None:
            given = [*positional(row.values)]
            if self.rules.explicit_self:
                wanted = self._wanted(function)[len(given) :]
                given += [
                    Keyword(e, self.run.fixtures[e]) for e in wanted if e in self.run.fixtures
                ]
            hooks = [(group.set_up, group.tear_down) for group in test.groups]
            for hook in (each for before, _ in hooks for each in before):
                forced(self.apply(self._bound(hook), []))
            start = partial(self._start_test, function, given)
            if error := next((mark for mark in marks if mark.does == "expect error"), None):
                first = len(self.run.demands)
                subject, _ = self.attempt(start)
                del self.run.demands[first:]  # a failed check may be the error
                self.require(self.thrown(subject, error.arguments))
            else:
                start()
            for hook in (each for _, after in reversed(hooks) for each in after):
                forced(self.apply(self._bound(hook), []))

        wanted = [*self._automatic(test), *used, *self._wanted(function)]
        return self._provide(test, wanted, body)

    def _start_test(self, function: Function, given: list[Value]) -> None:
        self.is_setting_up = False
        result = self.apply(self._bound(function), given)
        if (isinstance(result, Lazy) and function.form.memo == "coroutine") or function.wrapper:
            forced(result)
        for output in re.findall(self.rules.expected_output, function.form.text):
            self.require(Term("==", Term("output", *self.run.steps), "".join(output.split())))

    def _bound(self, function: Function) -> Function:
        is_free = self.rules.explicit_self and function.scope.outer is None
        return (
            function if is_free or function.mark("static") else replace(function, bound=self._own)
        )

    def _wanted(self, function: Function) -> list[str]:
        """The fixtures that its parameters name."""
        parameters = function.form.all("parameters") if self.rules.explicit_self else []
        names = [bare(each.text) for each in parameters if each.op == "name"]
        return [each for each in names if each not in ("self", "cls")]

    def _automatic(self, test: Declared) -> list[str]:
        key = test.groups[-1].kind
        if self.rules.explicit_self and key not in self._autos:
            found = [
                title
                for names in self._scopes(test)[::-1]
                for title, each in names.items()
                if isinstance(each, Function) and (mark := each.mark("fixture"))
                if truth(mark.keyword("autouse"))
            ]
            self._autos[key] = found
        return self._autos.get(key, [])

    def _fixture(self, test: Declared, title: str) -> Function | None:
        found = next((names[title] for names in self._scopes(test) if title in names), None)
        found = found or self._scope.outside(title) if self._scope.outside else found
        return found if isinstance(found, Function) and found.mark("fixture") else None

    def _provide(self, test: Declared, wanted: list[str], then: Callable[[], None]) -> None:
        """What follows a fixture's `yield` runs after `then`."""
        known = self.run.fixtures
        title = next((each for each in wanted if each not in known and each != "request"), None)
        if title is None:
            return then()
        known[title] = Term("given", value=title)
        rest = partial(self._provide, test, wanted, then)
        if not (fixture := self._fixture(test, title)):
            return rest()

        def go_on(value: Value) -> None:
            known[title] = value
            rest()

        return self._provide(test, self._wanted(fixture), partial(self._build, fixture, go_on))

    def _build(self, fixture: Function, go_on: Callable[[Value], None]) -> None:
        """Most fixtures check nothing and give every test the same, so they are run once."""
        run, param = self.run, f"{fixture.title}.param"
        request = Term("given", value="request")
        run.fixtures["request"] = (
            {"param": run.fixtures[param]} if param in run.fixtures else request
        )
        given = [Keyword(each, run.fixtures[each]) for each in self._wanted(fixture)]
        is_plain = all(type(each.value) is Term or each.value is None for each in given)
        key = (fixture, *given) if is_plain and not _CHECKS.search(fixture.form.text) else None
        before, steps, mocks = (len(run.demands), len(run.skips)), len(run.steps), run.mocks

        def remember(value: Value) -> None:
            is_idle = before == (len(run.demands), len(run.skips))
            if key and is_idle and (value is None or type(value) is Term):
                self._built[key] = value, run.steps[steps:], run.mocks - mocks
            go_on(value)

        if key in self._built:
            value, done, mocked = self._built[key]
            run.steps += done
            run.mocks |= mocked
            go_on(value)
            return
        value = self.apply(self._bound(fixture), [*given])
        if isinstance(value, Lazy) and fixture.form.memo == "generator":
            self.within(value, remember)
        else:
            remember(forced(value))
