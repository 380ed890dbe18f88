"""What an expression of a Go file stands for, through scopes, types and the file's own functions.

A name is "os.Open" or "database/sql.DB.Query". One of the file's own types has "@" before it, and
a collection has "[]" before its elements' type.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.catalogue import Catalogue
from crewgate.analysis.compiled.reader import segments_of
from crewgate.analysis.nodes import ancestors, end_of, field_text, of_kinds, parts, start_of

_BINDINGS = (
    *("parameter_declaration", "variadic_parameter_declaration", "var_spec", "const_spec"),
    *("short_var_declaration", "range_clause", "receive_statement", "type_switch_statement"),
)
_SCOPES = {
    *("source_file", "block", "if_statement", "for_statement", "expression_switch_statement"),
    *("type_switch_statement", "expression_case", "type_case", "default_case"),
    *("communication_case", "function_declaration", "method_declaration", "func_literal"),
    *("function_type", "method_elem"),
}
_TRANSPARENT = ("pointer_type", "parenthesized_type", "parenthesized_expression", "generic_type")
_COLLECTIONS = ("slice_type", "array_type", "map_type", "channel_type")


class _Variable(NamedTuple):
    start: int  # from where in its scope it is seen
    value: Callable[[], str | None]


class GoNames:
    def __init__(
        self, root: SgNode, packages: Mapping[str, str], opened: Sequence[str], catalogue: Catalogue
    ) -> None:
        self._root = root
        self._packages = packages  # import paths, by their local names
        self._opened = opened
        self._catalogue = catalogue
        self._resolved: dict[SgNode, str | None] = {}
        self._variables: dict[str, dict[SgNode, _Variable]] = {}
        self._types = {
            field_text(it, "name"): it for it in of_kinds(root, "type_spec", "type_alias")
        }
        self._functions: dict[str, SgNode] = {}  # a method is "@Type.name"
        for node in of_kinds(root, "function_declaration", "method_declaration"):
            owners = [self.resolve(it.field("type")) for it in parts(node.field("receiver"))]
            self._functions["".join(f"{it}." for it in owners) + field_text(node, "name")] = node
        for node in of_kinds(root, *_BINDINGS):
            self._declare(node)

    def resolve(self, node: SgNode | None) -> str | None:
        if node is None:
            return None
        if node not in self._resolved:
            self._resolved[node] = None  # a definition may depend on itself
            self._resolved[node] = self._resolve(node)
        return self._resolved[node]

    def is_package(self, node: SgNode | None) -> bool:
        return node is not None and node.text() in self._packages and not self._variable(node)

    def _resolve(self, node: SgNode) -> str | None:
        kind = node.kind()
        if kind == "identifier":
            variable = self._variable(node)
            return variable.value() if variable else self._from_open_package(node.text())
        if kind == "selector_expression":
            return self._member(node.field("operand"), field_text(node, "field"))
        if kind == "call_expression":
            return self._result(node, 0)
        if kind == "qualified_type":
            package = self._packages.get(field_text(node, "package"))
            return package and f"{package}.{field_text(node, 'name')}"
        if kind == "type_identifier":
            own = self._types.get(node.text())
            if own and own.kind() == "type_alias":
                return self.resolve(own.field("type"))
            return (None if own else self._from_open_package(node.text())) or f"@{node.text()}"
        if kind in _COLLECTIONS:
            return f"[]{self.resolve(parts(node)[-1]) or '@'}"
        if kind in ("composite_literal", "type_assertion_expression"):
            return self.resolve(node.field("type"))
        if kind == "index_expression" or (kind == "unary_expression" and node.text()[:2] == "<-"):
            return self._element(node.field("operand"))
        if kind in _TRANSPARENT or kind in ("unary_expression", "slice_expression"):
            return self.resolve(parts(node)[0])
        return None

    def _member(self, operand: SgNode | None, name: str) -> str | None:
        if operand and self.is_package(operand):
            return f"{self._packages[operand.text()]}.{name}"
        owner = self.resolve(operand)
        if owner and owner[0] not in "@[":
            return f"{owner}.{name}"
        own = self._types.get((owner or "")[1:])
        for field in own.find_all(kind="field_declaration") if own else ():
            embedded = field_text(field, "type").rpartition(".")[2]
            if name in ([it.text() for it in field.field_children("name")] or [embedded]):
                return self.resolve(field.field("type"))
        return None

    def _result(self, call: SgNode, position: int) -> str | None:
        callee = call.field("function") or call
        name = callee.text()
        if name in ("new", "make", "append"):
            return self.resolve(next(iter(parts(call.field("arguments"))), None))
        if callee.kind() == "selector_expression":
            name = f"{self.resolve(callee.field('operand'))}.{field_text(callee, 'field')}"
        if (function := self._functions.get(name)) and not self._variable(callee):
            result = function.field("result")
            types = (
                list(_types_in(result))
                if result and result.kind() == "parameter_list"
                else [result]
            )
            return self.resolve(types[position]) if position < len(types) else None
        called = self.resolve(callee)
        return self._alias(f"{called}()") if called and position == 0 else None

    def _alias(self, name: str) -> str | None:
        return self._catalogue.aliases.get(".".join(segments_of(name)))

    def _element(self, collection: SgNode | None) -> str | None:
        name = self.resolve(collection) or ""
        return name[2:] if name.startswith("[]") else None

    def _from_open_package(self, name: str) -> str | None:
        if name in self._functions or not name[0].isupper():
            return None
        names = (f"{package}.{name}" for package in self._opened)
        return next((it for it in names if self._catalogue.lists(".".join(segments_of(it)))), None)

    def _variable(self, use: SgNode) -> _Variable | None:
        scopes = self._variables.get(use.text(), {})
        found = (scopes[it] for it in ancestors(use) if it in scopes) if scopes else ()
        return next((it for it in found if it.start <= start_of(use)), None)

    def _declare(self, node: SgNode) -> None:
        names = node.field_children("name") or parts(node.field("left") or node.field("alias"))
        names = [it for it in names if it.kind() == "identifier"]
        given = node.field("right") or node.field("value")
        scope = next(it for it in (node, *ancestors(node)) if it.kind() in _SCOPES)
        start = 0 if scope == self._root else end_of(given or node)
        for position, name in enumerate(names):
            variable = _Variable(start, partial(self._value, node, given, position))
            self._variables.setdefault(name.text(), {}).setdefault(scope, variable)

    def _value(self, binding: SgNode, given: SgNode | None, position: int) -> str | None:
        if written := binding.field("type"):
            is_list = binding.kind() == "variadic_parameter_declaration"
            return f"[]{self.resolve(written) or '@'}" if is_list else self.resolve(written)
        if binding.kind() == "range_clause":
            return self._element(given) if position == 1 else None
        if given is None or binding.kind() == "type_switch_statement":
            return None
        values = parts(given) if given.kind() == "expression_list" else [given]
        if len(values) == 1 and values[0].kind() == "call_expression":
            return self._result(values[0], position)
        return self.resolve(values[position]) if position < len(values) else None


def _types_in(parameters: SgNode) -> Iterator[SgNode | None]:
    for each in parts(parameters):
        yield from [each.field("type")] * max(len(each.field_children("name")), 1)
