"""Python's classes, functions and constants, as callers and implementers see them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, has_token, line_of, parts
from crewgate.analysis.python.definitions import (
    assignment_in,
    base_names,
    decorators,
    last_name,
    statements,
)
from crewgate.analysis.signatures.model import ITSELF, Declaration, Member, Parameter, Signature
from crewgate.analysis.signatures.types import python_type

_MARKER_BASES = {"object", "ABC", "Generic", "Protocol"}
_RECORDS = {"dataclass", "define", "frozen", "NamedTuple", "TypedDict", "BaseModel", "Struct"}
_PROPERTIES = {"property", "cached_property", "abstractproperty"}
_NO_DEFAULT = re.compile(
    r"(?:\w+\.)?[fF]ield\((?!.*\bdefault|.*\bfactory|.*init=False)(?:\w+=|\.\.\.|\))"
)
_NOT_FOR_CALLERS = {"__slots__", "__post_init__", "__repr__", "__doc__"}


def declarations(root: SgNode) -> dict[str, Declaration]:
    found = dict(_imported(root))
    for name, member in _members(root, [], is_class=False).items():
        found[name] = Declaration(member.line, {ITSELF: member})
    for statement in statements(root):
        if statement.kind() == "class_definition":
            found[field_text(statement, "name")] = _class(statement)
        elif assignment := assignment_in(statement):
            value = assignment.field("right")
            if value and value.kind() == "identifier":
                alias = Declaration(line_of(statement), alias_of=value.text())
                found[field_text(assignment, "left")] = alias
    return found


def _imported(root: SgNode) -> Iterator[tuple[str, Declaration]]:
    for statement in statements(root):
        if statement.kind() == "import_from_statement":
            for item in parts(statement)[1:]:
                name = field_text(item, "name") or item.text()
                yield field_text(item, "alias") or name, Declaration(line_of(item), alias_of=name)


def _class(node: SgNode) -> Declaration:
    bases, variables = base_names(node), _type_variables(node)
    members = _members(node.field("body"), variables, is_class=True)
    is_protocol = "Protocol" in bases
    is_record = not _RECORDS.isdisjoint([*bases, *map(last_name, decorators(node))])
    header = field_text(node, "superclasses")
    is_abstract = bool(re.search(r"\bABC", header)) or any(
        it.is_required for it in members.values()
    )
    if is_protocol:
        members = {name: replace(it, is_required=True) for name, it in members.items()}
    if is_record:
        fields = _fields(node, variables)
        if "TypedDict" not in bases and "total=False" not in header:
            by_name = "BaseModel" in bases or "kw_only=True" in (node.parent() or node).text()
            listed = tuple(it._replace(kind="keyword") if by_name else it for it in fields)
            members.setdefault("__init__", Member(line_of(node), (Signature(listed, frozenset()),)))
        elif "total=False" not in header:
            for name in (it.name for it in fields if it.name in members and not it.is_optional):
                members[name or ""] = replace(members[name or ""], is_required=True)
    return Declaration(
        line_of(node),
        {name: it for name, it in members.items() if it.is_required or _is_public(name)},
        tuple(base for base in bases if base not in _MARKER_BASES),
        is_implemented=is_protocol or is_abstract,
        is_structural=is_protocol,
    )


def _is_public(name: str) -> bool:
    return name not in _NOT_FOR_CALLERS and (not name.startswith("_") or name.endswith("__"))


def _fields(node: SgNode, variables: list[str]) -> list[Parameter]:
    fields = []
    for assignment in filter(None, map(assignment_in, statements(node.field("body")))):
        written, default = field_text(assignment, "type"), field_text(assignment, "right")
        if written and "ClassVar" not in written:
            has_default = bool(default) and not _NO_DEFAULT.match("".join(default.split()))
            optional = has_default or "NotRequired" in written
            name = field_text(assignment, "left")
            fields.append(Parameter(name, python_type(written, variables), optional))
    return fields


def _members(body: SgNode | None, variables: list[str], is_class: bool) -> dict[str, Member]:
    members: dict[str, Member] = {}
    overloads: dict[str, tuple[Signature, ...]] = {}
    for node in statements(body):
        if assignment := assignment_in(node):
            written = field_text(assignment, "type")
            if not is_class and (not written or "TypeAlias" in written):
                value = assignment.field("right")
                is_type = value and value.kind() in ("subscript", "binary_operator")
                written = value.text() if value and is_type else ""
            member = Member(line_of(node), type=python_type(written, variables))
            members[field_text(assignment, "left")] = member
        elif node.kind() == "type_alias_statement":
            name = field_text(node, "left").partition("[")[0]
            members[name] = Member(line_of(node), type=python_type(field_text(node, "right")))
        elif node.kind() == "function_definition":
            name, marks = field_text(node, "name"), set(map(last_name, decorators(node)))
            member = _function(node, marks, variables, is_class)
            if "overload" in marks:
                overloads[name] = (*overloads.get(name, ()), *member.signatures)
            if "setter" in marks and name in members:
                members[name] = replace(members[name], is_read_only=False)
            elif "deleter" not in marks:
                members[name] = replace(member, signatures=overloads.get(name, member.signatures))
            if name == "__init__":
                members = _set_on_self(node) | members
    return members


def _set_on_self(function: SgNode) -> dict[str, Member]:
    targets = (it.field("left") for it in function.find_all(kind="assignment"))
    own = [it for it in targets if it and field_text(it, "object") == "self"]
    return {field_text(it, "attribute"): Member(line_of(it)) for it in own}


def _function(node: SgNode, marks: set[str], variables: list[str], is_method: bool) -> Member:
    variables = [*variables, *_type_variables(node)]
    returns = python_type(field_text(node, "return_type"), variables)
    is_abstract = any(mark.startswith("abstract") for mark in marks)
    if marks & _PROPERTIES:
        return Member(line_of(node), type=returns, is_required=is_abstract, is_read_only=True)
    parameters = _parameters(node, variables)
    if is_method and "staticmethod" not in marks and parameters[:1] and parameters[0].kind != "*":
        del parameters[0]
    return Member(
        line_of(node),
        (Signature(tuple(parameters), returns, has_token(node, "async")),),
        is_required=is_abstract,
        is_static=bool(marks & {"staticmethod", "classmethod"}),
    )


def _parameters(function: SgNode, variables: list[str]) -> list[Parameter]:
    found: list[Parameter] = []
    kind: Literal["positional", "keyword"] = "positional"
    for node in parts(function.field("parameters")):
        name = re.split(r"[:=]", node.text(), maxsplit=1)[0].strip()
        written = python_type(field_text(node, "type"), variables)
        if name == "/":
            found = [it._replace(name=None) for it in found]
        elif name.startswith("**"):
            found.append(Parameter(None, written, True, "**"))
        elif name.startswith("*"):
            kind = "keyword"
            found += [Parameter(None, written, True, "*")] if name != "*" else []
        else:
            default = field_text(node, "value")
            written |= {"None"} if written and default == "None" else set()
            found.append(
                Parameter(None if name[:2] == "__" else name, written, bool(default), kind)
            )
    return found


def _type_variables(node: SgNode) -> list[str]:
    return [it.text().partition(":")[0].strip("* ") for it in parts(node.field("type_parameters"))]
