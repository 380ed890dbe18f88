"""Assignments. One that may not happen leaves a choice between two values."""

import re
from contextlib import suppress
from functools import partial

from crewgate.analysis.demands import folding
from crewgate.analysis.demands.expressions import as_row
from crewgate.analysis.demands.forms import CodeForm, bare
from crewgate.analysis.demands.objects import (
    Class,
    Function,
    Instance,
    Scope,
    TooLong,
)
from crewgate.analysis.demands.recording import Recording
from crewgate.analysis.demands.terms import Term, Value, plain, term

_DECLARING = re.compile(r"declarat|_spec|_item|let_|resource|_element|field_definition")


_MOST_ITEMS = 50_000


def _is_huge(value: Value) -> bool:
    """A list that holds another twice, and so on, doubles at each step."""
    waiting, count = [value], 0
    while waiting and count <= _MOST_ITEMS:
        held = waiting.pop()
        count += len(held)
        items = held.values() if isinstance(held, dict) else held
        waiting += [each for each in items if isinstance(each, list | dict)]
    return count > _MOST_ITEMS


class Variables(Recording):
    def _on_assign(self, form: CodeForm, scope: Scope) -> Value:
        targets, value = form.all("target"), self.value(form.one("value"), scope)
        holder = form.node.parent() or form.node
        is_new = bool(_DECLARING.search(form.kind)) or holder.kind() == "class_body"
        for position, target in enumerate(targets):
            own = value if len(targets) == 1 else folding.indexed(value, position)
            self._store(target, own, scope, is_new)
        self.provided(
            Term("not", value) if form.one("else") else False, self._of(form, "else", scope)
        )
        return value

    def _on_update(self, form: CodeForm, scope: Scope) -> None:
        old, change = (self.value(form.one(role), scope) for role in ("target", "value"))
        sign = "".join(form.operators).removesuffix("=")
        self._store(form.one("target"), folding.binary(sign, old, change), scope, False)

    def _on_share(self, form: CodeForm, scope: Scope) -> None:
        scope.shared |= {each.text for each in form.all()}

    def _on_delete(self, form: CodeForm, scope: Scope) -> None:
        for title in re.findall(r"\w+", form.text) if re.fullmatch(r"[\w, ]+", form.text) else ():
            scope.names.pop(title, None)
        for target in (each for each in form.all() if each.op == "index"):
            holder, index = (self.value(target.one(role), scope) for role in ("object", "index"))
            if type(index) is Term and index.op == "slice":
                index = slice(*map(plain, index.parts))
            self.change(holder, "__delitem__", [index])

    def change(self, holder: Value, method: str, arguments: list[Value]) -> Value:
        """Calls a method that changes a list or a dict. UNKNOWN if it cannot be."""
        if isinstance(holder, list | dict):
            restore = holder.update if isinstance(holder, dict) else holder.extend
            self.run.undo += [partial(restore, holder.copy()), holder.clear]
            with suppress(AttributeError, LookupError, TypeError, ValueError):
                return getattr(holder, method)(*arguments)
        return folding.UNKNOWN

    def bind(self, target: CodeForm | None, value: Value, scope: Scope) -> None:
        self._store(target, value, scope, True, is_certain=True)

    def _store(
        self,
        target: CodeForm | None,
        value: Value,
        scope: Scope,
        is_new: bool,
        is_certain: bool = False,
    ) -> None:
        if target is None:
            return
        if isinstance(value, list | dict) and _is_huge(value):
            raise TooLong
        store = partial(self._store, scope=scope, is_new=is_new, is_certain=is_certain)
        if target.op in ("list", "record"):
            value = as_row(value)
            for position, part in enumerate(target.all()):
                index = Term("slice", position, None) if part.op == "spread" else position
                store(part, folding.indexed(value, index))
        elif target.op == "dict":
            for part in target.all():
                title = part.word("key") or part.word("name") or part.text
                store(part.one("value") if part.op == "pair" else part, self.member(value, title))
        elif target.op in ("parameter", "spread", "pair"):
            store(target.one("name") or target.one("value"), value)
        elif target.op == "index" or (target.op == "member" and target.word("name")):
            self._store_in(target, value, scope)
        else:
            title = bare((target.one("object") or target).text)
            if re.fullmatch(self.rules.routine, title) and type(value) is Term:
                value = Term("routine", value)
            names, is_doubtful = self._holder(title, scope, is_new)
            is_merged = not is_certain and title in names
            value = self._merged(value, names[title], is_doubtful) if is_merged else value
            self.run.write(names, title, value)

    def _holder(self, title: str, scope: Scope, is_new: bool) -> tuple[dict[str, Value], bool]:
        """Where the variable lives, and whether unknown code decides that it is set."""
        if is_new or (self.rules.explicit_self and title not in scope.shared):
            return scope.names, False
        own, is_called_back = scope.self, False
        for each in scope.chain():
            if title in each.names and (each.self is not None or not self._has_member(own, title)):
                return each.names, is_called_back
            is_called_back |= each.is_called_back
        is_a_member = isinstance(own, Instance) and (
            title[0] == "@" or self._has_member(own, title)
        )
        return (own.attributes if is_a_member else scope.names), False

    def _merged(self, new: Value, old: Value, is_called_back: bool) -> Value:
        if is_called_back:
            return Term("after", new, old)
        if not self.run.branches[self._frame.branches :] or isinstance(new, Function | Class):
            return new
        return folding.chosen(self.all_of(self.run.branches[self._frame.branches :]), new, old)

    def _store_in(self, target: CodeForm, value: Value, scope: Scope) -> None:
        holder = self.value(target.one("object"), scope)
        key = target.word("name") or plain(term(self.value(target.one("index"), scope)))
        if isinstance(holder, Instance | Class | dict) and not isinstance(key, list | dict):
            names = holder if isinstance(holder, dict) else getattr(holder, "attributes", None)
            names = holder.scope.names if isinstance(holder, Class) else names
            is_doubtful = self.callbacks and not isinstance(value, Function)
            assert names is not None
            is_merged = key in names or is_doubtful
            value = self._merged(value, names.get(key), bool(is_doubtful)) if is_merged else value
            self.run.write(names, key, value)
        elif isinstance(holder, list):
            self.extend(holder, [Term("spread", key, value)])
        elif isinstance(holder, Function):
            holder.title = "" if key == "__test__" and not value else holder.title
        else:
            self.run.steps.append(Term("=", self.value(target, scope), value))
            self.run.mocks |= {str(key)}

    def extend(self, holder: list[Value], items: list[Value]) -> None:
        self.run.undo.append(partial(holder.__delitem__, slice(len(holder), None)))
        holder += items
