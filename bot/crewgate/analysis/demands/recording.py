"""Records what a test demands or skips, and on which conditions."""

import re
from abc import abstractmethod
from collections.abc import Callable
from functools import partial, reduce

from crewgate.analysis.demands import folding
from crewgate.analysis.demands.expressions import Expressions
from crewgate.analysis.demands.forms import CodeForm
from crewgate.analysis.demands.matchers import plain_condition
from crewgate.analysis.demands.objects import (
    UNREACHED,
    Asserted,
    Expectation,
    Leave,
    Scope,
)
from crewgate.analysis.demands.terms import Term, Value, name, plain, term, truth
from crewgate.analysis.files.model import ALWAYS
from crewgate.analysis.files.nodes import spelling
from crewgate.analysis.files.packs import TestRules

_FAILS_PLAINLY = re.compile(r"(?i)^(?:[\w.!#]+[ (]+(?:false|true|0)\b|$)")


def _only_has_no_error(condition: Term) -> bool:
    if condition.op == "or":
        return any(map(_only_has_no_error, condition.parts))
    return condition.op == "==" and {e.op for e in condition.parts} == {"routine", "constant"}


def _is_a_deadline(condition: Term) -> bool:
    """As in a loop that waits for something."""
    is_a_limit = condition.op in ("<", "<=")
    return is_a_limit and bool(
        re.search(r"(?i)(?:now|time|monotonic)\(\)$", condition.parts[0].path)
    )


class Recording(Expressions):
    def __init__(self, rules: TestRules) -> None:
        super().__init__(rules)
        self.lines = range(2**31)  # the test's own, as opposed to its helpers'
        self.depth = 0  # of calls
        self.callbacks = 0  # how many of those were made by unknown code
        self.failures = 0  # how many times a plain failure was met
        self.is_setting_up = self._is_raising = False
        self._frame = Scope(None)  # of the function that is running
        self._statement: CodeForm | None = None
        self._asked_at = 0  # the line of the last `if`
        self._switched: Value = None  # what the last `switch` is about
        self._given: list[Value] = []  # the collections that the last unknown call was given

    @abstractmethod
    def match(self, expectation: Expectation, arguments: list[Value]) -> None: ...

    def require(self, condition: Value, is_routine: bool = False) -> None:
        run, condition = self.run, self.as_condition(condition)
        if self.rules.is_typed and type(condition) is Term and condition.op == "==":
            for one, other in (condition.parts, condition.parts[::-1]):
                if isinstance(other.value, bool):
                    condition = one if other.value else folding.negated(one)
        condition = plain_condition(condition)
        if (known := truth(condition)) is False:
            text = self._statement.text if self._statement else ""
            if _FAILS_PLAINLY.search(text):
                self.fail(is_routine)
            else:  # it passed, so a value has changed unseen: only its text is known
                self.require(Term("helper", name(spelling(text))), is_routine)
        elif known is None:
            condition = term(condition)
            guards = run.guards
            for part in condition.parts if condition.op == "and" else [condition]:
                if part not in guards:
                    is_minor = is_routine or _only_has_no_error(part) or _is_a_deadline(part)
                    part = term(plain_condition(part))
                    where = (run.line, len(run.steps), run.mocks)
                    run.demands.append(Asserted(part, guards, *where, is_minor))

    def fail(self, is_routine: bool = False) -> None:
        """`if wrong: fail()` demands what `assert not wrong` does."""
        self.failures += 1
        run = self.run
        branches, exits = run.branches, run.exits
        if branches:
            wrong, run.branches = branches[-1], branches[:-1]
        elif exits and exits[-1][0] not in ("test", "callback"):
            wrong, run.exits = exits[-1][1], exits[:-1]
        else:
            return self.require(UNREACHED, is_routine)
        run.line = self._asked_at or run.line
        self.require(folding.negated(wrong), is_routine)
        run.branches, run.exits = branches, exits
        return None

    def skip(self, condition: Value = True) -> None:
        condition = self.all_of([*self.run.branches, condition])
        if truth(condition):
            self.run.skips.append(ALWAYS)
            raise Leave("test")
        if truth(condition) is None:
            self.run.skips.append(str(condition))
            self.run.exits.append(("test", term(folding.negated(condition))))

    def all_of(self, conditions: list[Value]) -> Value:
        return reduce(partial(folding.binary, "and"), conditions, True)

    def provided(self, condition: Value, compute: Callable[[], Value]) -> Value:
        """A jump that is made on a condition leaves the rest to run on the opposite one."""
        if (known := truth(condition)) is not None:
            return compute() if known else None
        run, failures = self.run, self.failures
        run.branches.append(term(condition))
        try:
            return compute()
        except Leave as jump:
            taken = term(self.all_of(run.branches[self._frame.branches :]))
            if jump.how == "return":
                self._frame.returns.append((taken, jump.value))
            if jump.how != "raise" and failures == self.failures:
                run.exits.append((jump.how, term(folding.negated(taken))))
            return None
        finally:
            run.branches.pop()

    def perform(self, statements: list[CodeForm], scope: Scope) -> Value:
        """Gives the value of the last."""
        value = None
        for form in statements:
            if (line := form.line) in self.lines:
                self.run.line = line
            self._statement = form
            value = self.value(form, scope)
            if form.op in ("call", "await", "member", "binary", "test", "unary", "name"):
                self._discard(value, form)
        return value

    def _discard(self, value: Value, form: CodeForm) -> None:
        if isinstance(value, Expectation) and value.words:
            self.match(value, [])  # `expect(x).to.be.true`
        elif self.rules.statements_assert and form.op != "call":
            self.require(True if value is None or None in map(plain, term(value).parts) else value)
        elif type(value) is Term and value.op == "call" and self.run.steps[-1:] != [value]:
            self.run.steps.append(value)
            for each in self._given if self.run.calls[-1:] == [value] else ():
                self.run.changed[id(each)] = Term("after", each, value.parts[0])

    def _of(self, form: CodeForm, role: str, scope: Scope) -> Callable[[], Value]:
        return partial(self.perform, form.all(role), scope)
