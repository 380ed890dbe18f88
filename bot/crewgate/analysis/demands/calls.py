"""Calls: of the test's own code, of the methods of its data, and of unknown code."""

import re
from abc import abstractmethod

from crewgate.analysis.demands import folding
from crewgate.analysis.demands.definitions import OwnCode
from crewgate.analysis.demands.expressions import forced
from crewgate.analysis.demands.folding import UNKNOWN
from crewgate.analysis.demands.forms import CodeForm, bare
from crewgate.analysis.demands.objects import (
    SELF,
    Class,
    Expectation,
    Function,
    Instance,
    Keyword,
    Lazy,
    Scope,
    positional,
)
from crewgate.analysis.demands.terms import Term, Value, name, rows_of, term

_ADDING = ("append", "push", "add", "Add", "<<")
_CHANGING = ("pop", "remove", "clear", "insert", "reverse", "update", "setdefault")
_LISTING = ("list", "tuple", "iter", "all", "any", "zip", "enumerate")
_LOOPING = ("forEach", "each", "for_each", "each_pair", "ForEach", "map")
_INSPECTING = re.compile(r"(?:asyncio|inspect)\.is\w+|callable|hasattr|isinstance|type|bool|id")


class Calls(OwnCode):
    @abstractmethod
    def by_framework(self, callee: Term, arguments: list[Value]) -> Value: ...

    def _on_call(self, form: CodeForm, scope: Scope) -> Value:
        source, title = form.one("callee"), form.word("name")
        if source and source.op == "member" and source.word("name"):
            receiver, title = source.one("object"), source.word("name")
        elif source and source.op == "call" and self.rules.implicit_self and not form.all("types"):
            # A closure after the brackets is one more argument.
            return self._call(source, scope, form.all("arguments"))
        else:
            receiver = form.one("object")
        return self._send(form, scope, receiver, title, [])

    def _call(self, form: CodeForm, scope: Scope, more: list[CodeForm]) -> Value:
        source = form.one("callee")
        if source and source.op == "member":
            return self._send(form, scope, source.one("object"), source.word("name"), more)
        return self._send(form, scope, None, "", more)

    def _send(
        self,
        form: CodeForm,
        scope: Scope,
        receiver: CodeForm | None,
        title: str,
        more: list[CodeForm],
    ) -> Value:
        source, listed = form.one("callee"), [*form.all("types"), *form.all("arguments"), *more]
        first = len(self.run.demands)
        if receiver:
            holder = self.value(receiver, scope)
            if receiver.text == "super()" and isinstance(scope.self, Instance):
                holder = self._above(scope)
            arguments = self.values(listed, scope)
            if title == "catch" and self._is_silent(arguments):
                del self.run.demands[first:]
            return self.send(holder, title, arguments)
        title = title or (bare(source.text) if source and source.op == "name" else "")
        callee = self.lookup(title, scope) if title else self.value(source, scope)
        if isinstance(callee, Function) and len(callee.form.all("parameters")) != len(listed):
            overload = self.lookup(f"{title}/{len(listed)}", scope) if title else None
            callee = overload if isinstance(overload, Function) else callee
        return self.apply(callee, self.values(listed, scope))

    def _is_silent(self, handlers: list[Value]) -> bool:
        texts = [each.form.text for each in handlers if isinstance(each, Function)]
        loud = r"\b(?:throw|expect|assert|fail|reject)\b|\bdone\b(?!\(\))"
        return bool(texts) and not re.search(loud, re.sub(r"//.*|/\*[\s\S]*?\*/", "", texts[0]))

    def _above(self, scope: Scope) -> Instance:
        own: Instance = scope.self
        around = list(scope.chain())
        kind = next((each for each in own.kind.lineage() if each.scope in around), own.kind)
        return Instance(Class("", kind.bases, Scope(None)), own.identity, own.attributes)

    def send(self, holder: Value, title: str, arguments: list[Value]) -> Value:
        if isinstance(holder, Lazy) and title == "close":
            return None
        if isinstance(holder, Lazy) and not holder.is_context:
            holder = holder.force()
        if title in _LOOPING and arguments and isinstance(each := arguments[-1], Function):
            return self._each(holder, each)
        if isinstance(holder, list) and title in (*_ADDING, "extend") and len(arguments) == 1:
            added = rows_of(forced(arguments[0])) if title == "extend" else arguments
            conditions = self.run.branches[self._frame.branches :] or self.run.branches
            is_sure = added is not None and not (self.callbacks or conditions)
            self.extend(
                holder, added or [] if is_sure else [folding.maybe(arguments[0], conditions)]
            )
            return None
        if title in _CHANGING and (found := self.change(holder, title, arguments)) is not UNKNOWN:
            return found
        if isinstance(holder, list | dict | str):
            if (found := folding.method(holder, title, arguments)) is not UNKNOWN:
                return found
            if title == "join" and isinstance(holder, str) and arguments:
                return Term("call", name("join"), holder, *arguments)
        if isinstance(holder, Function) and title in ("call", "invoke", "Invoke", "run", "apply"):
            return self.apply(holder, arguments)
        if isinstance(holder, Class) and title == "new":
            return self.apply(holder, arguments)
        if title in ("length", "size", "count", "len", "Count") and not arguments:
            return folding.size_of(holder)
        return self.apply(self.member(holder, title), arguments)

    def _each(self, items: Value, function: Value) -> Value:
        results: list[Value] = []
        count = len(function.form.all("parameters")) if isinstance(function, Function) else 1
        is_unpacked = count > 1 and self.rules.ends_with_result

        def turn(key: Value, row: Value) -> None:
            given = [key, row] if isinstance(items, dict) else [row, key][: max(count, 1)]
            results.append(
                self.apply(function, row if is_unpacked and type(row) is list else given)
            )

        self.loop(items, turn)
        return results if rows_of(items) is not None else [Term("spread", *results)]

    def apply(self, callee: Value, arguments: list[Value]) -> Value:
        if isinstance(callee, Function):
            if callee.wrapper is not None:
                return self.apply(callee.wrapper, [*filter(None, [callee.bound]), *arguments])
            return self._start(callee, arguments)
        if isinstance(callee, Class):
            return self.construct(callee, arguments)
        if isinstance(callee, Instance) and "__call__" in callee.kind.members():
            return self.apply(self.member(callee, "__call__"), arguments)
        if isinstance(callee, Expectation):
            self.match(callee, arguments)
            return Expectation(callee.subject)
        if isinstance(callee, Partial):
            return self.apply(callee.callee, [*callee.arguments, *arguments])
        callee = term(callee)
        if (found := self.by_framework(callee, arguments)) is not UNKNOWN:
            return found
        return self._by_name(callee, arguments)

    def _by_name(self, callee: Term, arguments: list[Value]) -> Value:
        """A built-in function, or else the code under test."""
        path, first = callee.path, next(iter(arguments), None)
        if isinstance(first, Lazy | Function | Instance | Class) and _INSPECTING.fullmatch(path):
            # It tells nothing of the code under test.
            return first.kind if path == "type" and isinstance(first, Instance) else True
        arguments = [self.listed(each) if path in _LISTING else forced(each) for each in arguments]
        if path in ("partial", "functools.partial") and arguments:
            return Partial(arguments[0], arguments[1:])
        if path == "map" and len(arguments) == 2:
            return Lazy(lambda _: self._each(arguments[1], arguments[0]))
        if path.endswith("starmap") and len(arguments) == 2 and (rows := rows_of(arguments[1])):
            return Lazy(lambda _: [self.apply(first, rows_of(row) or [row]) for row in rows])
        if path == "setattr" and isinstance(first, Instance) and len(arguments) == 3:
            return self.run.write(first.attributes, str(arguments[1]), arguments[2])
        if path == "getattr" and len(arguments) > 1 and isinstance(arguments[1], str):
            return self.member(arguments[0], arguments[1])
        if path == "next" and isinstance(first, list) and rows_of(first):
            return self.change(first, "pop", [0])
        if path.endswith("namedtuple") and len(arguments) > 1:
            fields = re.findall(r"\w+", str(arguments[1]))
            return Class(str(first), [name("NamedTuple")], Scope(None), fields=fields)
        if path == "dict" and not positional(arguments):
            return dict(arguments)
        if (found := folding.built_in(path, arguments)) is not UNKNOWN:
            return found
        named = sorted((e for e in arguments if isinstance(e, Keyword)), key=lambda e: str(e.title))
        result = Term("call", callee, *positional(arguments), *named)
        self.run.calls.append(result)
        for each in arguments:
            held = each.value if isinstance(each, Keyword) else each
            if isinstance(held, Instance) and held.identity != SELF:
                held.is_given_away = True
        self._given = [each for each in arguments if isinstance(each, list | dict)]
        return result

    def _yielded(self, items: list[Value], item: Value) -> None:
        self.send(items, "append", [item.value if isinstance(item, Keyword) else item])


class Partial:
    def __init__(self, callee: Value, arguments: list[Value]) -> None:
        self.callee = callee
        self.arguments = arguments

    def as_term(self) -> Term:
        return Term("partial", self.callee, *self.arguments)
