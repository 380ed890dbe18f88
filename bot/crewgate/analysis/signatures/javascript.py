"""TypeScript's and JavaScript's declarations, as callers and implementers see them."""

from collections.abc import Iterator
from dataclasses import replace

from ast_grep_py import SgNode

from crewgate.analysis.javascript.literals import name_of
from crewgate.analysis.nodes import field_text, has_token, line_of, parts
from crewgate.analysis.signatures.model import ITSELF, Declaration, Member, Parameter, Signature
from crewgate.analysis.signatures.types import script_type

_WRAPPERS = (
    "export_statement",
    "ambient_declaration",
    "lexical_declaration",
    "variable_declaration",
)
_NAMESPACES = ("expression_statement", "internal_module", "module", "statement_block")
_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_NAMELESS = {"call_signature": "()", "construct_signature": "new ()", "index_signature": "[]"}


def declarations(root: SgNode) -> dict[str, Declaration]:
    nodes = list(_declaring(root, is_exported=False))
    exported = {field_text(it, "name") for it in root.find_all(kind="export_specifier")}
    exported |= {field_text(it, "value") for it in parts(root) if it.kind() == "export_statement"}
    is_module = any(it.kind() in ("export_statement", "import_statement") for it in parts(root))
    found: dict[str, Declaration] = {}
    for specifier in root.find_all(
        any=[{"kind": "import_specifier"}, {"kind": "export_specifier"}]
    ):
        name = field_text(specifier, "name")
        found[field_text(specifier, "alias") or name] = Declaration(
            line_of(specifier), alias_of=name
        )
    for node, is_exported in nodes:
        name = field_text(node, "name")
        if declaration := _declaration(node):
            is_public = is_exported or name in exported or not is_module
            found[name] = replace(_merged(found.get(name), declaration, node), is_public=is_public)
    return found


def _declaring(holder: SgNode, is_exported: bool) -> Iterator[tuple[SgNode, bool]]:
    for node in parts(holder):
        if node.kind() in _WRAPPERS or node.kind() in _NAMESPACES:
            is_open = node.kind() in ("export_statement", "ambient_declaration")
            yield from _declaring(node, is_exported or is_open)
        elif node.field("name"):
            yield node, is_exported


def _merged(earlier: Declaration | None, later: Declaration, node: SgNode) -> Declaration:
    """Interfaces of one name add up, and so do a function's overloads."""
    if earlier is None or earlier.alias_of or later.alias_of:
        return later
    if node.kind() in ("function_declaration", "variable_declarator"):
        return earlier  # the body behind overloads, or a value with its type's name
    members = dict(earlier.members)
    for name, member in later.members.items():
        _add(members, name, member)
    return replace(earlier, members=members, bases=earlier.bases + later.bases)


def _declaration(node: SgNode) -> Declaration | None:
    kind, line, value = node.kind(), line_of(node), node.field("value")
    variables = _type_variables(node)
    arity = sum(not it.field("value") for it in parts(node.field("type_parameters")))
    if value and value.kind() in ("identifier", "type_identifier"):
        return Declaration(line, alias_of=value.text())
    if kind == "type_alias_declaration" and value:
        pieces = list(_intersected(value))
        if not any(it.kind() == "object_type" for it in pieces):
            member = Member(line, type=script_type(value.text(), variables))
            return Declaration(line, {ITSELF: member}, is_implemented=True, type_parameters=arity)
        inner = [it for piece in pieces if piece.kind() == "object_type" for it in parts(piece)]
        bases = tuple(_base_name(it) for it in pieces if it.kind() != "object_type")
        return Declaration(line, _members(inner, variables, True), bases, True, True, arity)
    if kind == "interface_declaration" or kind in _CLASSES:
        is_interface = kind == "interface_declaration"
        members = _members(parts(node.field("body")), variables, is_interface)
        is_implemented = is_interface or kind == "abstract_class_declaration"
        return Declaration(line, members, tuple(_bases(node)), is_implemented, is_interface, arity)
    if kind == "enum_declaration":
        cases = parts(node.field("body"))
        return Declaration(
            line, {name_of(it.field("name") or it): Member(line_of(it)) for it in cases}
        )
    if kind == "variable_declarator" or "function" in kind:
        return Declaration(line, {ITSELF: _member(node, [], is_structural=False)})
    return None


def _intersected(node: SgNode) -> Iterator[SgNode]:
    if node.kind() == "intersection_type":
        for part in parts(node):
            yield from _intersected(part)
    else:
        yield node


def _bases(node: SgNode) -> Iterator[str]:
    for clause in parts(node):
        if clause.kind() == "class_heritage":
            yield from _bases(clause)
            yield from (it.text() for it in parts(clause) if not it.kind().endswith("_clause"))
        elif clause.kind() in ("extends_clause", "extends_type_clause"):
            yield from (_base_name(it) for it in parts(clause) if it.kind() != "type_arguments")


def _base_name(node: SgNode) -> str:
    is_utility = field_text(node, "name") in ("Pick", "Omit", "Partial", "Required", "Record")
    return "|".join(script_type(node.text())) if is_utility else node.text().partition("<")[0]


def _members(nodes: list[SgNode], variables: list[str], is_structural: bool) -> dict[str, Member]:
    members: dict[str, Member] = {}
    for node in nodes:
        name = _NAMELESS.get(node.kind()) or name_of(node.field("name") or node.field("property"))
        modifiers = {it.text() for it in parts(node) if it.kind() == "accessibility_modifier"}
        is_body_of_overloads = node.kind() == "method_definition" and name in members
        if not name or name.startswith("#") or "private" in modifiers:
            continue
        member = _member(node, variables, is_structural)
        if has_token(node, "get", "set"):
            readable = members.get(name) if has_token(node, "set") else None
            is_read_only = has_token(node, "get") and name not in members
            written = (
                readable.type
                if readable
                else script_type(field_text(node, "return_type"), variables)
            )
            members[name] = replace(member, signatures=(), type=written, is_read_only=is_read_only)
        elif not is_body_of_overloads:
            _add(members, name, member)
    return members


def _add(members: dict[str, Member], name: str, member: Member) -> None:
    earlier = members.get(name, replace(member, signatures=()))
    members[name] = replace(earlier, signatures=earlier.signatures + member.signatures)


def _member(node: SgNode, variables: list[str], is_structural: bool) -> Member:
    is_optional = has_token(node, "?")
    written = node.field("type")
    inner = parts(written)[0] if written and written.kind() == "type_annotation" else written
    callables = (node, inner or node.field("value"))
    function = next((it for it in callables if it and _parameters_of(it) is not None), None)
    return Member(
        line_of(node),
        (_signature(function, variables),) if function else (),
        script_type(inner.text() if inner and not function else "", variables),
        is_required=(is_structural or has_token(node, "abstract")) and not is_optional,
        is_optional=is_optional,
        is_read_only=has_token(node, "readonly") and not function,
        is_static=has_token(node, "static"),
    )


def _parameters_of(node: SgNode) -> list[SgNode] | None:
    if single := node.field("parameter"):
        return [single]
    return parts(listed) if (listed := node.field("parameters")) else None


def _signature(node: SgNode, variables: list[str]) -> Signature:
    variables = [*variables, *_type_variables(node)]
    parameters = []
    for it in _parameters_of(node) or ():
        written = script_type(field_text(it, "type"), variables)
        if it.text().startswith("..."):
            parameters.append(Parameter(None, written, True, "*"))
        elif field_text(it, "pattern") != "this":
            is_optional = it.kind() in ("optional_parameter", "assignment_pattern")
            parameters.append(Parameter(None, written, is_optional or bool(it.field("value"))))
    returns = script_type(field_text(node, "return_type"), variables)
    promises = bool(returns) and all(it.startswith("Promise<") for it in returns)
    return Signature(tuple(parameters), returns, promises or has_token(node, "async"))


def _type_variables(node: SgNode) -> list[str]:
    return [field_text(it, "name") for it in parts(node.field("type_parameters"))]
