"""The functions, classes and constants of a Python, TypeScript or JavaScript file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.source import Source

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Kind = Literal["function", "class", "constant"]

_FUNCTIONS = {
    "function_definition",
    "function_declaration",
    "generator_function_declaration",
    "method_definition",
}
_FUNCTION_VALUES = {"arrow_function", "function_expression", "generator_function"}
_CLASSES = {"class_definition", "class_declaration", "abstract_class_declaration"}
_TYPES = {"interface_declaration", "type_alias_declaration", "enum_declaration"}
# What a statement may hold a definition in. The definition takes the statement's lines.
_WRAPPERS = {
    "decorated_definition",
    "export_statement",
    "expression_statement",
    "lexical_declaration",
    "variable_declaration",
}
_BLOCKS = {
    *("if_statement", "elif_clause", "else_clause", "try_statement", "except_clause"),
    *("block", "statement_block", "internal_module"),
}
_BINDINGS = {  # the fields that hold the name and the value
    "assignment": ("left", "right"),
    "assignment_expression": ("left", "right"),
    "variable_declarator": ("name", "value"),
    "public_field_definition": ("name", "value"),
    "field_definition": ("property", "value"),
}
_NAME = re.compile(r"[\w$#.]+")


@dataclass(frozen=True)
class Symbol:
    """A function inside a function is part of the outer one."""

    path: str
    name: str  # with its classes, such as Cache.get
    kind: Kind
    first: int  # lines start at 1, and include decorators
    last: int
    signature: str  # on one line; empty for a constant
    text: str  # its lines, indented as in the file

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)


def symbols_in(path: str, text: str) -> list[Symbol]:
    """In the file's order, a class before its members. Empty for a file that cannot be parsed."""
    source = Source(path, text.encode(errors="replace"))
    if source.language not in ("python", "typescript", "javascript"):
        return []
    try:
        return list(_members(source.root, "", path, source.text.split("\n")))
    except (Unreadable, RecursionError):
        return []


def named(symbols: list[Symbol], name: str) -> list[Symbol]:
    """Those whose name is `name` or, failing that, ends with it."""
    exact = [each for each in symbols if each.name == name]
    return exact or [each for each in symbols if each.name.endswith(f".{name}")]


def _members(parent: SgNode, prefix: str, path: str, lines: list[str]) -> Iterator[Symbol]:
    for statement in parent.children():
        node = _unwrapped(statement)
        if node.kind() in _BLOCKS:
            yield from _members(node, prefix, path, lines)
        elif found := _defined_by(node):
            name, kind, body = found
            span = statement.range()
            first, last = span.start.line + 1, span.end.line + 1
            text = "".join(f"{line}\n" for line in lines[first - 1 : last])
            signature = node.text().removesuffix(body.text()) if body else ""
            yield Symbol(path, prefix + name, kind, first, last, " ".join(signature.split()), text)
            if kind == "class" and body:
                yield from _members(body, f"{prefix}{name}.", path, lines)


def _unwrapped(node: SgNode) -> SgNode:
    while node.kind() in _WRAPPERS:
        inner = [each for each in node.children() if each.is_named() and each.kind() != "comment"]
        if not inner:
            break
        node = inner[-1]
    return node


def _defined_by(node: SgNode) -> tuple[str, Kind, SgNode | None] | None:
    """The name, the kind and the body."""
    name_field, value_field = _BINDINGS.get(node.kind(), ("name", None))
    name = node.field(name_field)
    if name is None or not _NAME.fullmatch(name.text()):
        return None
    if value_field:
        value = node.field(value_field)
        if value and value.kind() in _FUNCTION_VALUES:
            return name.text(), "function", value.field("body")
        return name.text(), "constant", None
    if node.kind() in _FUNCTIONS:
        return name.text(), "function", node.field("body")
    if node.kind() in _CLASSES:
        return name.text(), "class", node.field("body")
    return (name.text(), "constant", None) if node.kind() in _TYPES else None
