"""The values of Python's expressions."""

from collections.abc import Mapping
from typing import ClassVar

from ast_grep_py import SgNode

from crewgate.analysis.code.values import (
    UNKNOWN,
    Defined,
    Held,
    Text,
    Values,
    collection,
    concatenate,
    elements,
    held_at,
    is_constant,
    names_in,
    only,
    sequence_of,
    texts_in,
    union,
)
from crewgate.analysis.files.nodes import field_text, parent_of, parts
from crewgate.analysis.python.modules import absolute, below
from crewgate.analysis.python.scopes import NameRole, is_target, name_of, role_of
from crewgate.analysis.python.syntax import argument, positional_arguments, unescape
from crewgate.analysis.python.variables import PythonVariables

# What vars(x) and x.__dict__ give: x's members, by key.
_NAMESPACE = ".__dict__"
_REORDERING = frozenset(
    f"builtins.{name}"
    for name in ("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter")
)


class PythonExpressions(PythonVariables):
    chained_fields: ClassVar[Mapping[str, str]] = {
        "attribute": "object",
        "call": "function",
        "subscript": "value",
        "binary_operator": "left",
        "boolean_operator": "left",
    }

    def evaluate(self, node: SgNode) -> Values:
        match node.kind():
            case "identifier":
                if role_of(node) is NameRole.BIND:
                    return self.assigned(node)
                return self.read(name_of(node), node)
            case "attribute":
                return self.assigned(node) if is_target(node, parent_of(node)) else self._dot(node)
            case "call":
                return self._call(node)
            case "subscript":
                index = node.field("subscript")
                return self._item(node, self.values(node.field("value")), index)
            case "string":
                return self._string(node)
            case "concatenated_string":
                return concatenate(map(self.values, parts(node)))
            case "binary_operator":
                left, right = self.values(node.field("left")), self.values(node.field("right"))
                return self.operate(left, node, right)
            case "parenthesized_expression" | "await" | "boolean_operator" | "return_statement":
                return union(map(self.values, parts(node)))
            case "list_splat":
                # The grammar reads [*a.b()] as (*a).b(), so the star has to be see-through.
                return union(map(self.values, parts(node)))
            case "conditional_expression":
                return union(map(self.values, parts(node)[::2]))
            case "assignment":
                return self.values(node.field("right"))
            case "named_expression":
                return self.values(node.field("value"))
            case "list" | "tuple" | "set" | "expression_list":
                return self._sequence(parts(node))
            case "list_comprehension" | "set_comprehension" | "generator_expression":
                return sequence_of(self.values(node.field("body")))
            case "dictionary":
                pairs = [pair for pair in parts(node) if pair.kind() == "pair"]
                slots = (
                    (self._key(pair.field("key")), self.values(pair.field("value")))
                    for pair in pairs
                )
                return collection(slots, in_mapping=True)
            case "lambda":
                return only(Defined(node))
        return UNKNOWN

    def member(self, owners: Values, name: str) -> Values:
        if name == "__dict__":
            return frozenset(owner + _NAMESPACE for owner in names_in(owners)) or UNKNOWN
        return owners if name == "__call__" else super().member(owners, name)

    def _dot(self, node: SgNode) -> Values:
        owner, name = node.field("object"), name_of(node.field("attribute"))
        owners = self.values(owner)
        found = self.member(owners, name)
        if owners != UNKNOWN:
            return found
        # Of an unknown object, only what this function stores under the same spelling is known.
        stores = [store for store in self.stores(name) if store.text() == node.text()]
        around = self.scopes.around(node) if stores else []
        return found | union(
            self.values(store) for store in stores if self.scopes.around(store)[0] in around
        )

    def _sequence(self, items: list[SgNode]) -> Values:
        if any(item.kind() == "list_splat" for item in items):
            found = union(map(self.values, items))
            return sequence_of(
                elements(found) | {value for value in found if not isinstance(value, Held)}
            )
        return collection((str(index), self.values(item)) for index, item in enumerate(items))

    def _key(self, node: SgNode | None) -> str | None:
        if node is not None and node.kind() == "integer":
            return node.text()
        keys = self.values(node)
        return texts_in(keys)[0] if len(keys) == 1 and is_constant(keys) else None

    def _item(self, node: SgNode, owners: Values, index: SgNode | None) -> Values:
        if index is not None and index.kind() == "slice":
            return sequence_of(elements(owners))
        found = held_at(owners, self._key(index))
        for owner in names_in(owners):
            keys = texts_in(self.values(index))
            if owner == "sys.modules" and keys:
                found |= self._load(node, keys)
            elif owner.endswith(_NAMESPACE) or owner == "builtins":
                namespace = only(owner.removesuffix(_NAMESPACE))
                found |= union(self.member(namespace, key) for key in keys)
        return found or UNKNOWN

    def _string(self, node: SgNode) -> Values:
        opening, *pieces, _ = node.children()
        is_raw = "r" in opening.text().lower()
        return concatenate(
            self.values(piece.field("expression"))
            if piece.kind() == "interpolation"
            else only(Text(piece.text() if is_raw else unescape(piece.text())))
            for piece in pieces
        )

    def _call(self, call: SgNode) -> Values:
        function = call.field("function")
        callees = self.values(function)
        found = self.result(callees) | union(
            self._builtin(call, name) for name in names_in(callees)
        )
        if function is not None and function.kind() == "attribute":
            owners = self.values(function.field("object"))
            found |= self._method(call, owners, field_text(function, "attribute"))
        return found - UNKNOWN if len(found) > 1 and None not in callees else found

    def _method(self, call: SgNode, owners: Values, method: str) -> Values:
        """The methods of strings and collections that pass a value on."""
        match method:
            case "get" | "pop" | "__getitem__":
                return self._item(call, owners, argument(call, 0))
            case "values":
                return sequence_of(held_at(owners, None))
            case "items":
                return sequence_of(collection([("1", held_at(owners, None))]))
            case "join" if is_constant(owners):
                listed = argument(call, 0)
                if listed is not None and listed.kind() in ("list", "tuple"):
                    pieces = [
                        value for item in parts(listed) for value in (owners, self.values(item))
                    ]
                    return concatenate(pieces[1:])
        return UNKNOWN

    def _builtin(self, call: SgNode, callee: str) -> Values:
        """The calls whose result depends on their arguments."""
        first = argument(call, 0, "name")
        match callee:
            case "importlib.import_module" | "builtins.__import__":
                return self._import(call, callee, self.values(first))
            case "builtins.getattr":
                owners, keys = self.values(first), texts_in(self.values(argument(call, 1)))
                default = self.values(argument(call, 2))
                return union(self.member(owners, key) for key in keys) | default
            case "builtins.vars":
                return self.member(self.values(first), "__dict__")
            case "builtins.next" | "builtins.min" | "builtins.max":
                return elements(self.values(first))
            case "builtins.filter":
                return sequence_of(elements(self.values(argument(call, 1))))
            case "builtins.map":
                return sequence_of(self.result(self.values(first)))
            case "builtins.enumerate":
                return sequence_of(collection([("1", elements(self.values(first)))]))
            case "builtins.zip":
                columns = enumerate(map(self.values, positional_arguments(call)))
                return sequence_of(
                    collection((str(at), elements(column)) for at, column in columns)
                )
            case "builtins.super":
                classes = [
                    outer
                    for outer in self.scopes.around(call)
                    if outer.kind() == "class_definition"
                ]
                bases = parts(classes[0].field("superclasses")) if classes else []
                return self.result(union(map(self.values, bases)))
            case "typing.cast":
                return self.declared(first) | self.values(argument(call, 1))
            case _ if callee in _REORDERING:
                return sequence_of(elements(self.values(first)))
        return UNKNOWN

    def _import(self, call: SgNode, callee: str, names: Values) -> Values:
        modules = texts_in(names)
        if callee == "importlib.import_module":
            for package in texts_in(self.values(argument(call, 1, "package")))[:1]:
                modules = [absolute(module, package) or module for module in modules]
            found = self._load(call, modules)
        elif (listed := argument(call, 3, "fromlist")) is not None:
            found = self._load(call, modules)
            members = texts_in(elements(self.values(listed)))
            self.loads[call] += [below(module, member) for module in modules for member in members]
        else:
            self._load(call, modules)
            found = union(self.module(module.partition(".")[0]) for module in modules)
        if not is_constant(names):
            self.loads[call].append(None)
        return found

    def _load(self, node: SgNode, modules: list[str]) -> Values:
        self.loads[node] = list(modules)
        return union(map(self.module, modules))
