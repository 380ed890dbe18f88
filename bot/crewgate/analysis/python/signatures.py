"""Python's classes, functions and constants, as callers and implementers see them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from ast_grep_py import SgNode

from crewgate.analysis.code.signatures import (
    ITSELF,
    Declaration,
    Exports,
    Member,
    NameOrigin,
    Parameter,
    Signature,
    python_type,
)
from crewgate.analysis.files.model import Import
from crewgate.analysis.files.nodes import field_text, has_token, line_of, parts
from crewgate.analysis.files.roles import is_entry_point
from crewgate.analysis.files.source import Source
from crewgate.analysis.python.imports import imported_names
from crewgate.analysis.python.syntax import (
    assignment_in,
    base_names,
    decorators,
    last_name,
    statements,
)

# Assigned at the top of many files, and meant for none of their importers.
_PLUMBING = ("getLogger", "get_logger", "TypeVar", "ParamSpec", "TypeVarTuple")
_MARKER_BASES = {"object", "ABC", "Generic", "Protocol"}
_RECORDS = {"dataclass", "define", "frozen", "NamedTuple", "TypedDict", "BaseModel", "Struct"}
_PROPERTIES = {"property", "cached_property", "abstractproperty"}
_NO_DEFAULT = re.compile(
    r"(?:\w+\.)?[fF]ield\((?!.*\bdefault|.*\bfactory|.*init=False)(?:\w+=|\.\.\.|\))"
)
_NOT_FOR_CALLERS = {"__slots__", "__post_init__", "__repr__", "__doc__"}


def declarations(source: Source) -> dict[str, Declaration]:
    root = source.root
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
        member.is_required for member in members.values()
    )
    if is_protocol:
        members = {name: replace(member, is_required=True) for name, member in members.items()}
    if is_record:
        fields = _fields(node, variables)
        if "TypedDict" not in bases and "total=False" not in header:
            by_name = "BaseModel" in bases or "kw_only=True" in (node.parent() or node).text()
            listed = tuple(
                parameter._replace(kind="keyword") if by_name else parameter for parameter in fields
            )
            members.setdefault("__init__", Member(line_of(node), (Signature(listed, frozenset()),)))
        elif "total=False" not in header:
            for name in (
                parameter.name
                for parameter in fields
                if parameter.name in members and not parameter.is_optional
            ):
                members[name or ""] = replace(members[name or ""], is_required=True)
    return Declaration(
        line_of(node),
        {
            name: member
            for name, member in members.items()
            if member.is_required or _is_public(name)
        },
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
    targets = (node.field("left") for node in function.find_all(kind="assignment"))
    own = [path for path in targets if path and field_text(path, "object") == "self"]
    return {field_text(target, "attribute"): Member(line_of(target)) for target in own}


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
            found = [parameter._replace(name=None) for parameter in found]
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
    return [
        part.text().partition(":")[0].strip("* ") for part in parts(node.field("type_parameters"))
    ]


def exports(source: Source) -> Exports:

    is_package = is_entry_point(source.path)
    found, top = (
        Exports(offers_stars=is_package, offers_submodules=is_package),
        list(statements(source.root)),
    )
    at_top = set(top)
    for each in imported_names(source.root, source.text):
        if each.statement not in at_top:
            continue
        members = (each.member,) if each.member else ()
        imported = Import(each.module, line_of(each.statement), members, each.module[0] == ".")
        if each.member == "*":
            found.stars.append(imported)
        else:
            found.names[each.local.text()] = NameOrigin(each.member or "", imported)
            is_passed_on = each.member and is_package
            found.passed_on |= {each.local.text()} if is_passed_on else set()
    hidden = set()
    for node in top:
        assignment = assignment_in(node)
        value = assignment.field("right") if assignment else None
        name = field_text(assignment, "left") if assignment else field_text(node, "name")
        if (value and last_name(value) in _PLUMBING) or _runs_only_as_a_script(node):
            hidden.add(name)
    for name, declaration in source.derive(declarations).items():
        if name.isidentifier() and (name not in found.names or not declaration.alias_of):
            # `try: import a` with `a = None` to fall back on is an import all the same.
            found.offered |= set() if name in hidden or name in found.names else {name}
            found.names.setdefault(name, NameOrigin(declaration.alias_of or name))
    found.offered = {name for name in found.offered if not name.startswith("_")}
    found.passed_on = {name for name in found.passed_on if not name.startswith("_")}
    if "__getattr__" in found.names:  # which serves the names that the file spells
        lazy = (node.text() for node in source.root.find_all(kind="string_content"))
        found.names = {name: NameOrigin(name) for name in lazy if name.isidentifier()} | found.names
    _apply_all(found, top)
    return found


def _runs_only_as_a_script(node: SgNode) -> bool:
    return any("__name__" in field_text(outer, "condition") for outer in node.ancestors())


def _apply_all(found: Exports, statements: list[SgNode]) -> None:
    lists = [node for node in statements if node.text().startswith("__all__")]
    listed = {found.text() for node in lists for found in node.find_all(kind="string_content")}
    words = {found.text() for node in lists for found in node.find_all(kind="identifier")}
    if lists and words <= {"__all__", "extend", "append", "list", "tuple", "str", "List"}:
        found.offered, found.passed_on, found.is_listed = listed, set(), True
    else:  # what a computed list holds is not known
        found.offered |= listed & found.names.keys()
