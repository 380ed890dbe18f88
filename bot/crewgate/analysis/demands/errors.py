"""`raise`, `try` and `with`: they may demand an error, or keep a failure from the runner."""

import re
from collections.abc import Callable

from crewgate.analysis.demands import folding
from crewgate.analysis.demands.expressions import forced
from crewgate.analysis.demands.forms import CodeForm
from crewgate.analysis.demands.objects import (
    UNREACHED,
    Catching,
    Instance,
    Lazy,
    Leave,
    Scope,
)
from crewgate.analysis.demands.terms import Term, Value, term, truth
from crewgate.analysis.demands.variables import Variables


class Errors(Variables):
    def _on_raise(self, form: CodeForm, scope: Scope) -> None:
        failures = self.failures
        self._is_raising = True
        try:
            error = self.value(form.one("value"), scope)
            if type(error) is Term and error.op == "name":  # `raise SkipTest`
                self.apply(error, [])
        finally:
            self._is_raising = False
        if failures == self.failures and (self.run.branches or self.run.exits):
            self.fail(
                is_routine=bool(self.callbacks)
                or self.is_setting_up
                or error is None
                or term(error).op == "error"
            )
        raise Leave("raise", error)

    def _on_try(self, form: CodeForm, scope: Scope) -> Value:
        handlers, run = form.all("catches"), self.run
        if not handlers and not form.all("finally"):
            return self.perform(form.all("body"), scope)
        first = len(run.demands)
        subject, jump = self.attempt(self._of(form, "body", scope))
        made, errors = run.demands[first:], []
        for handler in handlers:
            types = self.values(handler.all("types"), scope)
            errors.append(thrown := self.thrown(subject, types))
            self.bind(handler.one("name"), Term("error", subject), scope)
            known = len(run.demands), self.failures
            self.provided(thrown, self._of(handler, "body", scope))
            if self.catches_failures(types) and known == (len(run.demands), self.failures):
                run.demands[first : first + len(made)] = made = []
        if errors and any(each.condition == UNREACHED for each in made):
            run.demands[first:] = [e for e in run.demands[first:] if e.condition != UNREACHED]
            self.require(errors[0])
        self.provided(folding.negated(errors[0]) if errors else True, self._of(form, "else", scope))
        try:
            self.perform(form.all("finally"), scope)
        except Leave:
            del run.demands[first:]  # leaving from here drops the failure
            raise
        if jump and not (handlers and jump.how == "raise"):
            raise jump
        return None

    def attempt(self, body: Callable[[], Value]) -> tuple[Term, Leave | None]:
        """The last thing that it asks of unknown code, and the jump that ends it."""
        calls, steps = len(self.run.calls), len(self.run.steps)
        value, jump = None, None
        try:
            value = forced(body())
        except Leave as leave:
            jump = leave
        made = [*self.run.calls[calls:], *self.run.steps[steps:][-1:]]
        subject = made[-1] if made else term(value)
        if self.run.steps[steps:][-1:] == [subject]:
            self.run.steps.pop()
        return subject, jump

    def thrown(self, subject: Term, types: list[Value]) -> Term:
        kinds = [kind for each in types for kind in (each if isinstance(each, list) else [each])]
        return Term("raises", subject, Term("set", *kinds))

    def catches_failures(self, types: list[Value]) -> bool:
        names = term(types).names()
        is_bare = not types and not self.rules.failures.startswith("(?!)")
        return is_bare or any(re.search(self.rules.failures, each) for each in names)

    def _on_with(self, form: CodeForm, scope: Scope) -> None:
        def enter(items: list[CodeForm]) -> None:
            if not items:
                self.perform(form.all("body"), scope)
                return

            def inside(value: Value) -> None:
                self.bind(items[0].one("key"), value, scope)
                enter(items[1:])

            after = self.within(self.value(items[0].one("value"), scope), inside)
            if after is not None:
                self.bind(items[0].one("key"), after, scope)

        enter(form.all())

    def within(self, manager: Value, inside: Callable[[Value], object]) -> Term | None:
        """Gives the error, if the manager is one that catches it."""
        run, first = self.run, len(self.run.demands)
        if isinstance(manager, Catching):
            subject, jump = self.attempt(lambda: inside(None))
            if self.catches_failures(manager.types):
                del run.demands[first:]
            if manager.is_demanded and not subject.is_data and not (jump and jump.how == "raise"):
                self.require(self.thrown(subject, manager.types))
                if manager.pattern is not None:
                    self.require(
                        Term("matches", Term("error", subject), manager.pattern, value="~")
                    )
            if jump and jump.how != "raise":
                raise jump
            return Term("error", subject)
        if isinstance(manager, Lazy) and manager.is_context:
            frame, exits, waiting = (
                (self.depth, self._frame, [*run.branches]),
                [*run.exits],
                [inside],
            )

            def resume(value: Value) -> None:
                """Once, and on no condition: a manager that does not yield fails the test."""
                inner = self.depth, self._frame, run.branches, run.exits
                self.depth, self._frame, run.branches = frame
                run.exits = [each for each in run.exits if each in exits or each[0] == "test"]
                try:
                    for body in waiting[:1]:
                        waiting.clear()
                        body(value)
                finally:
                    self.depth, self._frame, run.branches, run.exits = inner

            manager.start(resume)
        elif isinstance(manager, Instance) and "__exit__" in manager.kind.members():
            entered = self.apply(self.member(manager, "__enter__"), [])
            subject, jump = self.attempt(lambda: inside(entered))
            last, error = len(run.demands), Term("error", subject)
            ending = self.apply(
                self.member(manager, "__exit__"), [Term("type", error), error, error]
            )
            if truth(ending) is not False:
                del run.demands[first:last]
            if jump:
                raise jump
        else:
            inside(manager)
        return None
