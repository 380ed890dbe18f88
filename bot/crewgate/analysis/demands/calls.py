"""Defines and calls the functions and classes of a test's own code."""

import re
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ast_grep_py import SgRoot

from crewgate.analysis.demands import folding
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
    Leave,
    Mark,
    Scope,
    positional,
)
from crewgate.analysis.demands.statements import Statements
from crewgate.analysis.demands.terms import Term, Value, name, plain, rows_of, term
from crewgate.analysis.files.packs import Meaning, TestRules

_CALLED_BACK = name("other code calls it")
_DEEPEST = 20
_ADDING = ("append", "push", "add", "Add", "<<")
_CHANGING = ("pop", "remove", "clear", "insert", "reverse", "update", "setdefault")
_LISTING = ("list", "tuple", "iter", "all", "any", "zip", "enumerate")
_LOOPING = ("forEach", "each", "for_each", "each_pair", "ForEach", "map")
_INSPECTING = re.compile(r"(?:asyncio|inspect)\.is\w+|callable|hasattr|isinstance|type|bool|id")
_CONSTRUCTORS = ("__init__", "constructor", "initialize", "__construct", "init")


class Calls(Statements):
    def __init__(self, rules: TestRules, grammar: str) -> None:
        super().__init__(rules)
        self.grammar = grammar
        self.is_in_test = False
        self.last_function: Function | None = None
        self._running: list[CodeForm] = []

    @abstractmethod
    def by_framework(self, callee: Term, arguments: list[Value]) -> Value: ...

    def _on_lambda(self, form: CodeForm, scope: Scope) -> Function:
        self.last_function = Function(form, scope, "", self._summary)
        return self.last_function

    def _on_function(self, form: CodeForm, scope: Scope) -> Function:
        title = form.word("name")
        function = Function(form, scope, title, self._summary, guards=self.run.guards)
        function.marks = self.marks(form, scope)
        if owner := form.word("owner").lstrip("*"):  # a method that stands outside its type
            kind = scope.names.setdefault(owner, Class(owner, [name(owner)], Scope(scope)))
            scope = kind.scope if isinstance(kind, Class) else scope
        earlier = scope.names.get(title)
        if self.rules.implicit_self and isinstance(earlier, Function):  # an overload
            scope.names[f"{title}/{len(earlier.form.all('parameters'))}"] = earlier
        scope.names[title] = function
        return function

    def _on_class(self, form: CodeForm, scope: Scope) -> Class:
        kind = Class(form.word("name"), self.values(form.all("bases"), scope), Scope(scope))
        kind.scope.self = None
        kind.marks = self.marks(form, scope)
        scope.names[kind.title] = kind
        body = form.all("body")
        # Methods first: a field's value may call one that comes later.
        early = [each for each in body if each.op == "function" and self.rules.implicit_self]
        self.perform([*early, *(each for each in body if each not in early)], kind.scope)
        kind.fields = [each.word("target") for each in body if each.op == "assign"]
        return kind

    _on_group = _on_class

    def _on_marked(self, form: CodeForm, scope: Scope) -> Value:
        marked = self.value(form.one("value"), scope)
        for mark in reversed(form.all("marks")):
            value = self.value(mark, scope)
            if isinstance(value, Function | Instance) and isinstance(marked, Function):
                inner = replace(marked, marks=[*marked.marks]) if marked.wrapper is None else None
                marked.wrapper = self.apply(value, [inner or marked.wrapper])
            else:
                marked.marks += self.as_marks(value)
        return marked

    def marks(self, form: CodeForm, scope: Scope) -> list[Mark]:
        found = []
        for mark in form.all("marks"):
            if mark.op == "macro":
                found.append(self.mark(mark.word("callee"), self._tokens(mark, scope), mark.text))
            elif mark.op == "call":
                arguments = self.values(mark.all("arguments"), scope)
                found.append(self.mark(mark.word("callee"), arguments, mark.text))
            elif mark.op == "name":
                found.append(self.mark(mark.text, []))
        comment = form.node.prev()
        for title, given in (
            re.findall(self.rules.comment_marks, comment.text())
            if comment and "comment" in comment.kind()
            else ()
        ):
            found.append(self.mark(title, [given]))
        return found

    def as_marks(self, value: Value) -> list[Mark]:
        if isinstance(value, list):
            return [mark for each in value for mark in self.as_marks(each)]
        if isinstance(value, Mark):
            return [value]
        if type(value) is not Term:
            return []
        callee, *given = value.parts if value.op == "call" else [value]
        arguments = [
            Keyword(each.value, plain(each.parts[0])) if each.op == "keyword" else plain(each)
            for each in given
        ]
        return [self.mark(callee.path, arguments, str(value))]

    def mark(self, title: str, arguments: list[Value], text: str = "") -> Mark:
        rest = "".join(text.split()).partition("(")[2]
        does = meaning(self.rules.marks, f"{title} {rest}" if title else text)
        return Mark(does, re.split(r"[.:]", title)[-1], arguments, " ".join(text.split()) or title)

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

    def _on_macro(self, form: CodeForm, scope: Scope) -> Value:
        title = form.word("callee").replace("::", ".")
        return self.apply(name(f"{title}!"), self._tokens(form, scope))

    def _tokens(self, form: CodeForm, scope: Scope) -> list[Value]:
        """A grammar may leave a macro's arguments as tokens, though most are expressions."""
        listed = form.all("arguments")
        if not listed or listed[0].kind != "token_tree":
            return self.values(listed, scope)
        text = listed[0].text[1:-1]
        if form.memo is None:
            root = SgRoot(f"fn f(){{f({text})}}", self.grammar).root()
            inner = None if root.find(kind="ERROR") else root.find(kind="call_expression")
            form.memo = form.reread(inner).all("arguments") if inner else ()
        if isinstance(form.memo, list):
            lines, self.lines = self.lines, range(0)  # their lines are not the file's
            try:
                return self.values(form.memo, scope)
            finally:
                self.lines = lines
        words = re.findall(r'"(?:\\.|[^"\\])*"|\w+|\S', text)
        return [Term("tokens", *(self.lookup(e, scope) if e.isidentifier() else e for e in words))]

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

    def construct(self, kind: Class, arguments: list[Value], identity: Term | None = None) -> Value:
        made = Instance(kind, identity or Term("own", kind, *arguments))
        members = kind.members()
        title = next((each for each in (*_CONSTRUCTORS, kind.title) if each in members), None)
        if title:
            self.apply(self.member(made, title), arguments)
        elif arguments:  # a record, whose fields are listed
            fields = [each for up in kind.lineage()[::-1] for each in up.fields]
            made.attributes |= dict(zip(fields, positional(arguments), strict=False))
            made.attributes |= dict(each for each in arguments if isinstance(each, Keyword))
        if "__post_init__" in members:
            self.apply(self.member(made, "__post_init__"), [])
        return made

    def _start(self, function: Function, arguments: list[Value]) -> Value:
        form = function.form
        if form.memo is None:
            yields = "yield" in form.text and any(
                next(e for e in each.ancestors() if e.kind() == form.kind or "function" in e.kind())
                == form.node
                for each in form.node.find_all(regex="^yield$")
            )
            is_waiting = not self.rules.calls_wait and form.text.startswith("async")
            form.memo = "generator" if yields else "coroutine" if is_waiting else ""
        if not form.memo:
            return self.invoke(function, arguments)

        def start(on_yield: Callable[[Value], None] | None) -> Value:
            items: list[Value] = []
            result = self.invoke(function, arguments, on_yield or partial(self._yielded, items))
            return items if form.memo == "generator" else result

        return Lazy(start, is_context=form.memo == "generator" and bool(function.marks))

    def _yielded(self, items: list[Value], item: Value) -> None:
        self.send(items, "append", [item.value if isinstance(item, Keyword) else item])

    def invoke(
        self,
        function: Function,
        arguments: list[Value],
        on_yield: Callable[[Value], None] | None = None,
        is_called_back: bool = False,
    ) -> Value:
        if self.depth >= _DEEPEST or self._running.count(function.form) > 1:
            return Term("call", name(function.title), *(e for e in arguments if type(e) is Term))
        form, scope = function.form, Scope(function.scope)
        scope.on_yield, scope.is_called_back = on_yield, is_called_back
        scope.branches = len(self.run.branches)
        if function.bound is not None:
            scope.self = function.bound
            self.bind(form.one("self"), function.bound, scope)
            arguments = [function.bound, *arguments] if self.rules.explicit_self else arguments
        self._pass(form.all("parameters"), arguments, scope)
        frame, exits = self._frame, len(self.run.exits)
        self._frame, self._running = scope, [*self._running, form]
        self.depth += 1
        try:
            body = form.one("body")
            result = self.perform(form.all("body"), scope)
            is_a_block = body is None or (body.op == "block" and not self.rules.ends_with_result)
            result = None if is_a_block else result
        except Leave as jump:
            if jump.how == "test" or (jump.how == "raise" and not scope.returns):
                raise
            result = jump.value
        finally:
            self.depth -= 1
            self._frame, self._running = frame, self._running[:-1]
        self._forget(exits, "return", "continue", "break")
        for condition, value in reversed(scope.returns):
            result = folding.chosen(condition, value, result)
        return result

    def _pass(self, parameters: list[CodeForm], arguments: list[Value], scope: Scope) -> None:
        named = {each.title: each.value for each in arguments if isinstance(each, Keyword)}
        rest = positional(arguments)
        if not parameters and rest and self.rules.ends_with_result:
            scope.names |= dict.fromkeys(("it", "0", "_1"), rest[0])
        for parameter in parameters:
            kind = parameter.one("type")
            handles = (
                key
                for key, each in self.rules.handles.items()
                if kind and re.search(each, kind.text)
            )
            handle = next(handles, None)
            for target in parameter.all("name") or [parameter]:
                title = bare(target.text)
                value: Value
                if parameter.op == "spread" or target.op == "spread":
                    value, rest = (named, rest) if title.startswith("**") else (rest, [])
                elif title in named:
                    value = named.pop(title)
                elif rest:
                    value, *rest = rest
                elif default := parameter.one("value"):
                    value = self.value(default, scope)
                elif named and not self.rules.explicit_self:  # a label that is not its name
                    value = named.pop(next(iter(named)))
                else:
                    value = Term("given", value=title if target.op == "name" else "")
                self.bind(target, name(handle) if handle else value, scope)

    def _summary(self, function: Function) -> Term:
        """Unknown code may call it, so its checks count."""
        run, self.last_function = self.run, function
        if not self.is_in_test and function.form.op == "lambda" and len(function.form.text) > 200:
            return name("function")  # the body of a test inside a wrapper, most likely
        if function.form in self._running or function.title.lower().startswith("test"):
            return name(function.title)
        count = len(function.form.all("parameters")) or 1
        given = [Term("given", value=f"argument {number + 1}") for number in range(count)]
        steps, calls, exits, result = len(run.steps), len(run.calls), len(run.exits), None
        self.callbacks += 1
        run.exits += [] if self.rules.calls_back else [("callback", _CALLED_BACK)]
        try:
            result = forced(self.invoke(function, given, lambda _: None, is_called_back=True))
        except Leave as jump:
            if jump.how == "test":
                raise
            result = Term("raise", jump.value)
        finally:
            self.callbacks -= 1
            self._forget(exits, "callback")
        self.last_function = function
        done = run.steps[steps:]
        del run.steps[steps:], run.calls[calls:]
        return Term("function", *done, *([] if result is None or result in done else [result]))


class Partial:
    def __init__(self, callee: Value, arguments: list[Value]) -> None:
        self.callee = callee
        self.arguments = arguments

    def as_term(self) -> Term:
        return Term("partial", self.callee, *self.arguments)


def meaning(rules: list[Meaning], shape: str) -> str:
    return next((rule.does for rule in rules if re.match(rule.start, shape)), "")
