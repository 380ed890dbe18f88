"""The values of JavaScript's expressions."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from ast_grep_py import SgNode

from crewgate.analysis.code.literals import unescape
from crewgate.analysis.code.values import (
    UNKNOWN,
    Defined,
    Held,
    Text,
    Values,
    collection,
    concatenate,
    held_at,
    is_constant,
    names_in,
    only,
    texts_in,
    union,
)
from crewgate.analysis.files.nodes import field_text, parts
from crewgate.analysis.javascript.scopes import CLASSES, FUNCTIONS, binder_of, name_of
from crewgate.analysis.javascript.variables import ScriptVariables, class_around

REQUIRE = "globalThis.require"


class ScriptExpressions(ScriptVariables):
    chained_fields: ClassVar[Mapping[str, str]] = {
        "member_expression": "object",
        "subscript_expression": "object",
        "call_expression": "function",
        "binary_expression": "left",
        "ternary_expression": "alternative",
    }

    def evaluate(self, node: SgNode) -> Values:
        match node.kind():
            case "identifier" | "type_identifier":
                return self.assigned(node) if binder_of(node) else self.read(name_of(node), node)
            case "shorthand_property_identifier":
                return self.read(name_of(node), node)
            case kind if kind.endswith(("property_identifier", "property_identifier_pattern")):
                return self.assigned(node)
            case "member_expression" if binder_of(node):
                return self.assigned(node)
            case "member_expression" | "nested_identifier":
                owner, *_, name = parts(node)
                return self.member(self.values(owner), name_of(name))
            case "subscript_expression":
                return self._item(self.values(node.field("object")), node.field("index"))
            case "call_expression" | "new_expression":
                return self._call(node)
            case "import":
                return only(REQUIRE)
            case "meta_property":
                return self.named("".join(node.text().split()))
            case "this":
                definition = class_around(node)
                return only(Defined(definition)) if definition else UNKNOWN
            case "string":
                return only(Text(name_of(node)))
            case "template_string":
                return concatenate(map(self._template_piece, parts(node)))
            case "binary_expression":
                return self._operation(node)
            case "ternary_expression":
                return union(map(self.values, parts(node)[1:]))
            case "as_expression" | "satisfies_expression":
                value, *annotation = parts(node)
                return self.values(value) | union(map(self.declared, annotation))
            case (
                "parenthesized_expression"
                | "await_expression"
                | "non_null_expression"
                | "sequence_expression"
                | "type_assertion"
                | "return_statement"
                | "assignment_expression"
            ):
                return union(map(self.values, parts(node)[-1:]))
            case "instantiation_expression":
                return self.values(parts(node)[0])
            case "array":
                return collection(
                    (str(at), self.values(part)) for at, part in enumerate(parts(node))
                )
            case "object":
                return collection(self._properties(node), in_mapping=True)
            case kind if kind in FUNCTIONS | CLASSES:
                return only(Defined(node))
        return UNKNOWN

    def _template_piece(self, piece: SgNode) -> Values:
        if piece.kind() == "template_substitution":
            return union(map(self.values, parts(piece)))
        return only(Text(unescape(piece.text())))

    def _operation(self, node: SgNode) -> Values:
        operator = field_text(node, "operator")
        if operator not in ("+", "||", "??", "&&"):
            return UNKNOWN
        sides = [self.values(node.field("left")), self.values(node.field("right"))]
        return concatenate(sides) if operator == "+" else union(sides)

    def _properties(self, literal: SgNode) -> Iterator[tuple[str | None, Values]]:
        for item in parts(literal):
            if item.kind() == "shorthand_property_identifier":
                yield name_of(item), self.values(item)
            elif item.kind() == "pair":
                values = self.values(item.field("value"))
                yield from ((key, values) for key in self.keys(item.field("key")))

    def _item(self, owners: Values, index: SgNode | None) -> Values:
        if index is not None and index.kind() == "number":
            return held_at(owners, index.text()) or UNKNOWN
        keys = self.values(index)
        if is_constant(keys):
            return union(self.member(owners, key) for key in texts_in(keys))
        return held_at(owners, None) or UNKNOWN

    def _call(self, call: SgNode) -> Values:
        function = call.field("function") or call.field("constructor")
        callees = self.values(function)
        arguments = call.field("arguments")
        is_tagged = arguments is not None and arguments.kind() == "template_string"
        listed = [arguments] if arguments and is_tagged else parts(arguments)
        method = field_text(function, "property") if function else ""
        if function is not None and method == "bind":
            return self.values(function.field("object"))
        first, second, *_ = [*listed[method == "call" :], None, None]
        for callee in names_in(callees):
            if callee == REQUIRE:
                return self._load(call, self.values(first))
            if callee == "globalThis.Reflect.get":
                return self._item(self.values(first), second)
            if callee == "globalThis.Promise.all":
                return (
                    frozenset(value for value in self.values(first) if isinstance(value, Held))
                    or UNKNOWN
                )
        return self.result(callees)

    def _load(self, call: SgNode, names: Values) -> Values:
        modules = texts_in(names)
        self.loads[call] = [*modules] if is_constant(names) else [*modules, None]
        return union(map(self.module, modules)) or UNKNOWN
