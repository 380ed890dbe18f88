"""Follows the statements of a test. Where a condition is unknown, it takes both ways."""

import re
from collections.abc import Callable
from functools import partial

from crewgate.analysis.demands import folding
from crewgate.analysis.demands.errors import Errors
from crewgate.analysis.demands.expressions import forced
from crewgate.analysis.demands.forms import CodeForm
from crewgate.analysis.demands.objects import (
    Leave,
    Scope,
)
from crewgate.analysis.demands.terms import Term, Value, name, rows_of, truth

_IS_A_SCRIPT = Term("==", name("__name__"), "__main__")
_MOST_TURNS = 50


class Statements(Errors):
    def _on_block(self, form: CodeForm, scope: Scope) -> Value:
        return self.perform(form.all(), scope)

    def _on_test(self, form: CodeForm, scope: Scope) -> Value:
        return self.value(form.one("value"), scope)

    def _on_assert(self, form: CodeForm, scope: Scope) -> None:
        self.require(self.value(form.one("value"), scope))

    def _on_if(self, form: CodeForm, scope: Scope) -> Value:
        self.perform(form.all("first"), scope)
        condition = self.all_of(
            list(map(self.as_condition, self.values(form.all("condition"), scope)))
        )
        if condition == _IS_A_SCRIPT:
            condition = False
        self._asked_at = self.run.line
        asked = [each.node for each in form.all("condition")]  # a shell's is among its commands
        then = [each for each in form.all("then") if each.node not in asked]
        return self._branch(condition, then, form.all("else"), scope)

    def _branch(
        self, condition: Value, then: list[CodeForm], rest: list[CodeForm], scope: Scope
    ) -> Value:
        def otherwise() -> Value:
            if len(rest) > 1 and rest[0].op == "if":  # a list of `elif`s
                inner = self.value(rest[0].one("condition"), scope)
                return self._branch(inner, rest[0].all("then"), rest[1:], scope)
            return self.perform(rest, scope)

        one = self.provided(condition, partial(self.perform, then, scope))
        other = self.provided(folding.negated(condition), otherwise) if rest else None
        is_a_value = truth(condition) is not None or self.rules.ends_with_result
        return folding.chosen(condition, one, other) if is_a_value else None

    def _on_switch(self, form: CodeForm, scope: Scope) -> Value:
        subject = self.perform(form.all("value"), scope)
        results = []
        for arm in form.all():
            self._switched = subject
            results.append(self.value(arm, scope))
        return Term("switch", subject, *results)

    def _on_arm(self, form: CodeForm, scope: Scope) -> Value:
        pattern = form.one("condition")
        is_alone = len(form.all()) == 1
        label = " ".join(pattern.text.split()) if pattern and not is_alone else "default"
        body, arm = form.all()[0 if is_alone else 1 :], Term("arm", self._switched, label)
        scope = Scope(scope) if form.kind == "match_arm" else scope
        for position, title in enumerate(re.findall(r"(?<=[(,{] )[a-z]\w*|(?<=\()[a-z]\w*", label)):
            scope.names[title] = Term("index", self._switched, position)
        exits = len(self.run.exits)
        value = self.provided(arm, partial(self.perform, body, scope))
        self._forget(exits, "break")
        return value

    def _on_for(self, form: CodeForm, scope: Scope) -> None:
        if form.one("first"):
            return self._on_while(form, scope)
        listed = self.values(form.all("items"), scope)
        items = self.listed(listed[0]) if len(listed) == 1 else listed or Term("loop")
        key = form.one("key")

        def turn(position: Value, row: Value) -> None:
            inner = scope if self.rules.explicit_self else Scope(scope)
            self.bind(key, position, inner)
            self.bind(form.one("target"), row, inner)
            self.perform(form.all("body"), inner)

        unbroken = self.loop(list(items) if isinstance(items, dict) and not key else items, turn)
        self.provided(unbroken, self._of(form, "else", scope))
        return None

    def loop(self, items: Value, turn: Callable[[Value, Value], object]) -> Value:
        """Gives the condition on which no `break` ends it."""
        rows = rows_of(items)
        if isinstance(items, dict):
            turns = list(items.items())
        else:
            turns = [(Term("position", items), Term("each", items))]
            turns = turns if rows is None else list(enumerate(rows))
        exits = len(self.run.exits)
        self.callbacks += rows is None  # what it collects cannot be counted
        try:
            for position, row in turns:
                try:
                    turn(position, row)
                except Leave as jump:
                    if jump.how == "break":
                        self._forget(exits, "break", "continue")
                        return False
                    if jump.how != "continue":
                        raise
                self._forget(exits, "continue")
        finally:
            self.callbacks -= rows is None
        unbroken = self.all_of([each for how, each in self.run.exits[exits:] if how == "break"])
        self._forget(exits, "break")
        return unbroken

    def _forget(self, kept: int, *kinds: str) -> None:
        exits = self.run.exits
        exits[kept:] = [each for each in exits[kept:] if each[0] not in kinds]

    def _on_while(self, form: CodeForm, scope: Scope) -> None:
        self.perform(form.all("first"), scope)
        asked = form.one("condition")
        condition, turns = self.value(asked, scope), 0
        is_counted = asked and asked.op != "constant" and not form.one("first")
        while is_counted and truth(condition) and (turns := turns + 1) < _MOST_TURNS:
            self.loop([None], lambda *_: self.perform(form.all("body"), scope))
            condition = self.value(asked, scope)
        if form.one("condition") is None or truth(condition) is not False:
            words = re.findall(r"\w+", "".join(each.text for each in form.all("first")))
            bound = form.one("condition") if form.one("first") else None
            for title in scope.names.keys() & words[:2]:  # a counter
                scope.names[title] = Term("counter", " ".join(bound.text.split()) if bound else "")
            self.loop(Term("loop"), lambda *_: self.perform(form.all("body"), scope))

    def _on_return(self, form: CodeForm, scope: Scope) -> None:
        raise Leave("return", self.value(form.one("value"), scope))

    def _on_break(self, form: CodeForm, scope: Scope) -> None:
        raise Leave("break")

    def _on_continue(self, form: CodeForm, scope: Scope) -> None:
        raise Leave("continue")

    def _on_jump(self, form: CodeForm, scope: Scope) -> None:
        word = re.split(r"\W", form.text)[0]
        getattr(self, f"_on_{'raise' if word == 'throw' else word}", self._on_break)(form, scope)

    def _on_yield(self, form: CodeForm, scope: Scope) -> None:
        value = self.value(form.one("value"), scope)
        receive = next((each.on_yield for each in scope.chain() if each.on_yield), None)
        if receive:
            is_many = re.match(r"yield ?(?:from |\*)", form.text)
            self.loop(forced(value), lambda _, row: receive(row)) if is_many else receive(value)
