"""Works out the expressions of a test. The method `_on_x` is for the form `x`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from crewgate.analysis.demands import folding
from crewgate.analysis.demands.folding import UNKNOWN
from crewgate.analysis.demands.forms import CodeForm, bare
from crewgate.analysis.demands.objects import (
    SELF,
    Class,
    Expectation,
    Function,
    HelperModule,
    Instance,
    Keyword,
    Lazy,
    Scope,
    TooLong,
    Walk,
)
from crewgate.analysis.demands.terms import Term, Value, name, rows_of, term, truth
from crewgate.analysis.files.packs import TestRules

MOST_STEPS = 200_000  # for one test, with all its rows
_SELVES = ("self", "this", "super", "static", "base")
_QUOTED = re.compile(r"""(?s)[a-zA-Z@$:]{0,3}#*("{3}|'{3}|["'`])(.*)\1#*""")
_ESCAPED = re.compile(r"""\\(["'`])""")
_SPECIAL = {  # the left operand's method, and the right one's
    "==": ("__eq__", "__eq__"),
    "!=": ("__ne__", "__ne__"),
    "in": ("", "__contains__"),
    "<": ("__lt__", "__gt__"),
    ">": ("__gt__", "__lt__"),
    "<=": ("__le__", "__ge__"),
    ">=": ("__ge__", "__le__"),
}
_NEGATED = {"!=": "==", "not in": "in"}
_COMPARISON = re.compile(r"[<>]=?|[=!]=|(?:not )?in|is(?: not)?")


class Expressions(ABC):
    def __init__(self, rules: TestRules) -> None:
        self.rules = rules
        self.run = Walk()
        self.steps_left = MOST_STEPS
        self.aliases: dict[str, str] = {}  # of imported names
        self.modules: set[str] = set()  # imported whole, so that `module.f` and `f` are one

    @abstractmethod
    def apply(self, callee: Value, arguments: list[Value]) -> Value: ...

    @abstractmethod
    def bind(self, target: CodeForm | None, value: Value, scope: Scope) -> None: ...

    def value(self, form: CodeForm | None, scope: Scope) -> Value:
        if form is None:
            return None
        self.steps_left -= 1
        if self.steps_left < 0:
            raise TooLong
        return getattr(self, f"_on_{form.op}")(form, scope)

    def values(self, forms: list[CodeForm], scope: Scope) -> list[Value]:
        found: list[Value] = []
        for form in forms:
            value = self.value(form, scope)
            if form.op != "spread":
                found.append(value)
            elif isinstance(value, dict):
                found += [Keyword(str(key), each) for key, each in value.items()]
            elif (rows := rows_of(value)) is not None or isinstance(value, list):
                found += value if rows is None else rows
            else:
                found.append(Term("spread", value))
        return found

    def _on_other(self, form: CodeForm, scope: Scope) -> Value:
        inner = form.all()
        return Term(form.kind, *self.values(inner, scope)) if inner else name(form.text)

    def _on_nothing(self, form: CodeForm, scope: Scope) -> None:
        return None

    def _on_parameter(self, form: CodeForm, scope: Scope) -> None:
        return None  # of a signature without a body

    _on_catch = _on_parameter

    def _on_constant(self, form: CodeForm, scope: Scope) -> Value:
        text = form.text.lower()
        return name(text) if text == "undefined" else {"true": True, "false": False}.get(text)

    def _on_number(self, form: CodeForm, scope: Scope) -> Value:
        text = form.text.replace("_", "")[:100]
        digits = re.sub(r"(?:[iuf](?:\d+|size)|[lLfFdDmMuUn]+)$", "", text)
        for read in (lambda: int(text, 0), lambda: int(digits), lambda: float(digits)):
            with suppress(ValueError):
                return read()
        return name(text)

    def _on_string(self, form: CodeForm, scope: Scope) -> Value:
        text = form.text
        text = quoted[2] if (quoted := _QUOTED.fullmatch(text)) else text.removeprefix(":")
        pieces: list[Value] = []
        for hole in form.node.named_children() if form.all() else ():
            if re.search("interpolat(?:ion$|ed)|substitution|expansion|variable", hole.kind()):
                before, _, text = text.partition(hole.text())
                value = self.value(form.reread(hole), scope)
                pieces += [before.removesuffix("${").removesuffix("$").removesuffix("\\("), value]
        unescaped = [_ESCAPED.sub(r"\1", e) if type(e) is str else e for e in (*pieces, text)]
        whole = folding.joined(unescaped)
        is_a_number = (
            self.rules.statements_assert
            and type(whole) is str
            and re.fullmatch(r"\d{1,18}", str(whole))
        )
        return int(whole) if is_a_number else whole  # a shell knows no difference

    def _on_text(self, form: CodeForm, scope: Scope) -> Value:
        return folding.joined(self.values(form.all(), scope))

    def _on_name(self, form: CodeForm, scope: Scope) -> Value:
        value = self.lookup(bare(form.text), scope)
        is_called = self.rules.names_are_calls and form.kind == "identifier"
        if is_called and (isinstance(value, Function) or value == name(form.text)):
            return self.apply(value, [])
        return self.run.changed.get(id(value), value)

    def lookup(self, title: str, scope: Scope) -> Value:
        own = scope.self
        if title[:1] == "@" and own:
            return self.member(own, title)
        for each in scope.chain():
            if title in each.names:
                if each.self is None and own and self._has_member(own, title):
                    break  # the class's scope: the object's own value comes first
                return each.names[title]
        if own and self._has_member(own, title):
            return self.member(own, title)
        if title in _SELVES:
            return own or SELF
        original = self.aliases.get(title, title)
        found = each.outside(original) if each.outside else UNKNOWN
        return name(original) if found is UNKNOWN else found

    def _has_member(self, own: Value, title: str) -> bool:
        if not (self.rules.implicit_self and isinstance(own, Instance)):
            return False
        return title in own.attributes or any(title in up.scope.names for up in own.kind.lineage())

    def _on_member(self, form: CodeForm, scope: Scope) -> Value:
        holder, title = self.value(form.one("object"), scope), form.word("name")
        return self.member(holder, title) if title else holder

    def member(self, holder: Value, title: str) -> Value:
        if isinstance(holder, Expectation):
            return holder._replace(words=(*holder.words, title))
        if isinstance(holder, Instance | Class):
            if (found := self._of_object(holder, title)) is not UNKNOWN:
                return found
        elif isinstance(holder, HelperModule) and title in holder.scope.names:
            return holder.scope.names[title]
        elif isinstance(holder, dict) and title in holder:
            return holder[title]
        elif title in ("length", "Length", "Count", "count", "size"):
            return folding.size_of(holder)
        whole = term(holder)
        if whole.op == "name" and whole.value in self.modules:
            return name(title, f"{whole.path}.{title}")
        if whole.op == "record" and isinstance(fields := whole.parts[1], Term):
            named = (pair.parts[1] for pair in fields.parts if pair.parts[:1] == (term(title),))
            return next(named, Term("member", whole, value=title))
        if whole.op == "error" and title in ("value", "exception"):
            return whole
        return Term("member", whole, value=title)

    def _of_object(self, holder: Instance | Class, title: str) -> Value:
        if isinstance(holder, Instance) and title in holder.attributes:
            found = holder.attributes[title]
            if holder.is_given_away and not isinstance(found, Term | Function | Instance):
                return Term("member", holder.identity, value=title)
            return self.run.changed.get(id(found), found)
        kind = holder.kind if isinstance(holder, Instance) else holder
        if title in ("__class__", "class") and holder is not kind:
            return kind
        scopes = (up.scope.names for up in kind.lineage())
        found = next((names[title] for names in scopes if title in names), UNKNOWN)
        if found is UNKNOWN and title != "__getattr__" and self._defines(holder, "__getattr__"):
            return self.apply(self.member(holder, "__getattr__"), [title])
        if not isinstance(found, Function) or found.mark("static"):
            return found
        if holder is kind and self.rules.explicit_self and "classmethod" not in str(found.marks):
            return found
        bound = replace(found, bound=holder)
        return self.apply(bound, []) if found.mark("property") else bound

    def _on_index(self, form: CodeForm, scope: Scope) -> Value:
        holder = as_row(self.value(form.one("object"), scope))
        indexes = self.values(form.all("index"), scope)
        if isinstance(holder, Expectation) or term(holder).path in ("it", "test", "describe"):
            return self.member(holder, str(indexes[0] if indexes else ""))
        if self._defines(holder, "__getitem__"):
            return self.apply(self.member(holder, "__getitem__"), indexes)
        return folding.indexed(holder, indexes[0] if len(indexes) == 1 else indexes)

    def _on_slice(self, form: CodeForm, scope: Scope) -> Value:
        bounds: list[Value] = [None]
        for child in form.node.children():
            if child.kind() == ":":
                bounds.append(None)
            else:
                bounds[-1] = self.value(form.reread(child), scope)
        return Term("slice", *bounds)

    def _on_list(self, form: CodeForm, scope: Scope) -> Value:
        return self.values(form.all(), scope)

    def _on_set(self, form: CodeForm, scope: Scope) -> Value:
        return Term("set", *self.values(form.all(), scope))

    def _on_spread(self, form: CodeForm, scope: Scope) -> Value:
        return as_row(self.value(form.one("value"), scope))

    def _on_keyword(self, form: CodeForm, scope: Scope) -> Value:
        value, title = self.value(form.one("value"), scope), form.word("name")
        return Keyword(title, value) if title else value

    def _on_pair(self, form: CodeForm, scope: Scope) -> Value:
        value = self.value(form.one("value"), scope)
        return Keyword(self._key(key, scope), value) if (key := form.one("key")) else value

    def _key(self, key: CodeForm, scope: Scope) -> Value:
        """A bare word is a variable only where the language says so."""
        is_variable = (
            self.rules.explicit_self or "computed" in (key.node.parent() or key.node).kind()
        )
        value = bare(key.text) if key.op == "name" and not is_variable else self.value(key, scope)
        return term(value) if isinstance(value, list | dict) else value

    def _on_dict(self, form: CodeForm, scope: Scope) -> Value:
        found: dict[Value, Value] = {}
        for item in form.all():
            for entry in self.values([item], Scope(scope) if item.op == "function" else scope):
                if isinstance(entry, Keyword):
                    found[entry.title] = entry.value
                elif item.op in ("name", "function"):
                    found[item.word("name") or item.text] = entry
                else:
                    found[term(entry)] = None
        return found

    def _on_record(self, form: CodeForm, scope: Scope, fields: list[str] | None = None) -> Value:
        """A literal whose items may have keys. Its type may name the fields of its rows."""
        inner = [each.text for each in form.all("fields")]
        items = [
            self._on_record(each, scope, inner) if each.op == "record" else self.value(each, scope)
            for each in form.all()
        ]
        if fields and not any(isinstance(each, Keyword) for each in items):
            return dict(zip(fields, items, strict=False))
        kind = form.one("type")
        is_named = kind and kind.op in ("name", "other") and not re.search(r"[\[{]", kind.text)
        if not (items or is_named) or not all(isinstance(each, Keyword) for each in items):
            return items
        entries = {each.title: each.value for each in items}
        if fields:
            return dict.fromkeys(fields) | entries
        return Term("record", name(kind.text), entries) if kind and is_named else entries

    def _on_binary(self, form: CodeForm, scope: Scope) -> Value:
        operands = form.all()
        signs = re.findall(r"not in|is not|\S+", " ".join(form.operators))
        left, result = self.value(operands[0], scope), UNKNOWN
        for sign, operand in zip(signs, operands[1:], strict=False):
            if sign in ("and", "&&", "or", "||"):
                return self._either(sign, left, lambda: self.value(operand, scope))  # noqa: B023
            right = self.value(operand, scope)
            link = self._operate(sign, left, right)
            is_chained = result is not UNKNOWN and _COMPARISON.fullmatch(sign)
            left, result = right, folding.binary("and", result, link) if is_chained else link
        return left if result is UNKNOWN else result

    def _either(self, sign: str, left: Value, right: Callable[[], Value]) -> Value:
        needed = left if sign in ("and", "&&") else folding.negated(left)
        if truth(needed) is False:
            return left
        return folding.binary(sign, left, self.provided(needed, right))

    @abstractmethod
    def provided(self, condition: Value, compute: Callable[[], Value]) -> Value: ...

    def _defines(self, value: Value, title: str) -> bool:
        return isinstance(value, Instance) and title in value.kind.members()

    def as_condition(self, value: Value) -> Value:
        title = next((each for each in ("__bool__", "__len__") if self._defines(value, each)), None)
        return self.apply(self.member(value, title), []) if title else value

    def listed(self, value: Value) -> Value:
        """What a loop over it runs over."""
        is_own = self._defines(value, "__iter__")
        return forced(self.apply(self.member(value, "__iter__"), [])) if is_own else as_row(value)

    def _operate(self, sign: str, left: Value, right: Value) -> Value:
        """An object of the test's own may say what an operator means."""
        sides = [each for each in (left, right) if isinstance(each, Instance)]
        if sides and sign in _NEGATED and not any(self._defines(e, "__ne__") for e in sides):
            return folding.negated(self._operate(_NEGATED[sign], left, right))
        own, reflected = _SPECIAL.get(sign, ("", ""))
        for holder, title, other in ((left, own, right), (right, reflected, left)):
            if self._defines(holder, title):
                return self.apply(self.member(holder, title), [other])
        are_alike = all(isinstance(each, Instance) for each in (left, right))
        if sign == "==" and are_alike and left.kind is right.kind and left.attributes:
            result, given = True, left.kind.members()
            for title, value in left.attributes.items():
                if "compare=False" not in str(given.get(title)):
                    is_same = folding.binary("==", value, right.attributes.get(title))
                    result = folding.binary("and", result, is_same)
            return result
        return folding.binary(sign, left, forced(right))

    def _on_unary(self, form: CodeForm, scope: Scope) -> Value:
        operand = form.one("value")
        sign = form.text.removesuffix(operand.text if operand else "").strip(" (")
        sign = "".join(form.operators[:1]) or sign.replace(" ", "")
        return folding.unary(sign, self.as_condition(self.value(operand, scope)))

    def _on_choice(self, form: CodeForm, scope: Scope) -> Value:
        condition = self.value(form.one("condition"), scope)
        one = self.provided(condition, lambda: self.value(form.one("then"), scope))
        other = self.provided(
            folding.negated(condition), lambda: self.value(form.one("else"), scope)
        )
        return folding.chosen(condition, one, other)

    def _on_await(self, form: CodeForm, scope: Scope) -> Value:
        return forced(self.value(form.one("value"), scope))

    def _on_comprehension(self, form: CodeForm, scope: Scope) -> Value:
        def start(_: object = None) -> Value:
            items = list(self._generated(form.all(), form.one("body"), Scope(scope)))
            if items and all(isinstance(each, Keyword) for each in items):
                return dict(items)
            return Term("set", *items) if form.kind.startswith("set") else items

        return Lazy(start) if form.kind.startswith("generator") else start()

    def _generated(
        self, clauses: list[CodeForm], body: CodeForm | None, scope: Scope
    ) -> Iterator[Value]:
        if not clauses:
            yield self.value(body, scope)
            return
        first, *rest = clauses
        if first.op == "for":
            items = self.listed(self.value(first.one("items"), scope))
            rows = rows_of(items)
            for row in [Term("each", items)] if rows is None else rows:
                self.bind(first.one("target"), row, scope)
                found = self._generated(rest, body, scope)
                yield from map(_any_number_of, found) if rows is None else found
        elif truth(condition := self.value(first, scope)) is not False:
            found = self.provided(condition, lambda: list(self._generated(rest, body, scope)))
            yield from found if truth(condition) else (folding.maybe(e, [condition]) for e in found)


def _any_number_of(item: Value) -> Value:
    return item if type(item) is Term and item.op == "spread" else folding.maybe(item, [])


def as_row(value: Value) -> Value:
    """A named tuple as a plain one."""
    is_a_row = isinstance(value, Instance) and "NamedTuple" in term(value.kind.bases).names()
    return [value.attributes.get(each) for each in value.kind.fields] if is_a_row else forced(value)


def forced(value: Value) -> Value:
    return value.force() if isinstance(value, Lazy) else value
