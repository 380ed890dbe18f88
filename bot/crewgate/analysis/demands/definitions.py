"""The functions and classes of a test's own code, with their marks."""

import re
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ast_grep_py import SgRoot

from crewgate.analysis.demands import folding
from crewgate.analysis.demands.expressions import forced
from crewgate.analysis.demands.forms import CodeForm, bare
from crewgate.analysis.demands.objects import (
    Class,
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
from crewgate.analysis.demands.terms import Term, Value, name, plain
from crewgate.analysis.files.packs import Meaning, TestRules

_CALLED_BACK = name("other code calls it")
_DEEPEST = 20
_CONSTRUCTORS = ("__init__", "constructor", "initialize", "__construct", "init")


class OwnCode(Statements):
    def __init__(self, rules: TestRules, grammar: str) -> None:
        super().__init__(rules)
        self.grammar = grammar
        self.is_in_test = False
        self.last_function: Function | None = None
        self._running: list[CodeForm] = []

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
        if (comment := form.node.prev()) and "comment" in comment.kind():
            tags = re.findall(self.rules.comment_marks, comment.text())
            found += [self.mark(title, [given]) for title, given in tags]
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

    @abstractmethod
    def _yielded(self, items: list[Value], item: Value) -> None: ...


def meaning(rules: list[Meaning], shape: str) -> str:
    return next((rule.does for rule in rules if re.match(rule.start, shape)), "")
