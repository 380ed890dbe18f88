"""Go's imports, and what a file's names stand for, through scopes, types and functions.

A name is "os.Open" or "database/sql.DB.Query". One of the file's own types has "@" before it, and
a collection has "[]" before its elements' type.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.code.catalogue import Catalogue
from crewgate.analysis.code.names import ImportDeclaration, QualifiedNames, segments_of
from crewgate.analysis.files.model import Use
from crewgate.analysis.files.nodes import (
    ancestors,
    end_of,
    field_text,
    is_field,
    of_kinds,
    parent_of,
    parts,
    start_of,
    use_at,
)

_GO_VERSION = re.compile(r"[/.]v\d+$")
_NOT_IN_ITS_NAME = re.compile(r"^go-|[.-]go$")
_INERT = re.compile(r"\.(?:Err|Null|Level|State|SameSite)[A-Z]\w*(?:\.|$)")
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


class GoScopes:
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
            field_text(node, "name"): node for node in of_kinds(root, "type_spec", "type_alias")
        }
        self._functions: dict[str, SgNode] = {}  # a method is "@Type.name"
        for node in of_kinds(root, "function_declaration", "method_declaration"):
            owners = [self.resolve(part.field("type")) for part in parts(node.field("receiver"))]
            self._functions["".join(f"{name}." for name in owners) + field_text(node, "name")] = (
                node
            )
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
            if name in ([name.text() for name in field.field_children("name")] or [embedded]):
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
        return next(
            (name for name in names if self._catalogue.lists(".".join(segments_of(name)))), None
        )

    def _variable(self, use: SgNode) -> _Variable | None:
        scopes = self._variables.get(use.text(), {})
        found = (scopes[outer] for outer in ancestors(use) if outer in scopes) if scopes else ()
        return next((variable for variable in found if variable.start <= start_of(use)), None)

    def _declare(self, node: SgNode) -> None:
        names = node.field_children("name") or parts(node.field("left") or node.field("alias"))
        names = [name for name in names if name.kind() == "identifier"]
        given = node.field("right") or node.field("value")
        scope = next(outer for outer in (node, *ancestors(node)) if outer.kind() in _SCOPES)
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


class GoNames(QualifiedNames):
    def declarations(self, root: SgNode) -> Iterator[ImportDeclaration]:
        for node in root.find_all(kind="import_spec"):
            path = field_text(node, "path")[1:-1]
            if "\\" in path:
                path = path.encode().decode("unicode_escape", "replace")
            usual = _NOT_IN_ITS_NAME.sub("", _GO_VERSION.sub("", path).rpartition("/")[2])
            local = field_text(node, "name") or usual
            yield ImportDeclaration(node, path, None if local == "." else local)

    def is_in(self, name: str, module: str) -> bool:
        # A package of the repository is imported with the whole path of go.mod before it.
        is_hosted = "." in name.partition("/")[0] and "/" in name
        return f"/{module}/" in f"/{name}/" if is_hosted else f"{name}/".startswith(f"{module}/")

    def _candidates(self) -> list[list[Use]]:
        """An import is a use only if the file never names it, as with a database's driver."""
        catalogue = self._catalogue
        listed = [
            declaration
            for declaration in self._declarations
            if catalogue.follows(".".join(segments_of(declaration.module)))
        ]
        if not listed:
            return []
        text = self._root.text()
        unread = [
            declaration
            for declaration in listed
            if not re.search(rf"(?<![\w./\"]){re.escape(declaration.local or '_')}\.[A-Z]", text)
        ]
        return [
            *([use_at(declaration.node, declaration.module)] for declaration in unread),
            *self._mentions,
        ]

    @cached_property
    def _mentions(self) -> list[list[Use]]:
        packages = {
            declaration.local: declaration.module
            for declaration in self._declarations
            if declaration.local
        }
        opened = [declaration.module for declaration in self._declarations if declaration.is_open]
        names = GoScopes(self._root, packages, opened, self._catalogue)
        kinds = ("selector_expression", "qualified_type", *(["identifier"] if opened else []))
        found = (
            (node, names.resolve(node))
            for node in of_kinds(self._root, *kinds)
            if _is_used(node, names)
        )
        return [
            [use_at(node, name)]
            for node, name in found
            if name and name[0] not in "@[" and not _INERT.search(name)
        ]


def _is_used(node: SgNode, names: GoScopes) -> bool:
    """Called, passed as a value, built or embedded. A type that is only declared does nothing."""
    parent = parent_of(node)
    if node.kind() == "qualified_type":
        is_embedded = parent.kind() == "field_declaration" and not parent.field("name")
        is_built = parent.kind() == "composite_literal" or parent_of(parent).text()[:4] == "new("
        return is_embedded or is_built
    if is_field(parent, "operand", node) and parent.kind() == "selector_expression":
        return False  # the longer name is looked at
    if is_field(parent, "function", node):
        return True
    return names.is_package(node.field("operand"))


def _types_in(parameters: SgNode) -> Iterator[SgNode | None]:
    for each in parts(parameters):
        yield from [each.field("type")] * max(len(each.field_children("name")), 1)
