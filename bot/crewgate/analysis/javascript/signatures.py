"""TypeScript's and JavaScript's declarations, as callers and implementers see them."""

from collections.abc import Iterator
from dataclasses import replace

from ast_grep_py import SgNode

from crewgate.analysis.code.signatures import (
    ITSELF,
    Declaration,
    Exports,
    Member,
    NameOrigin,
    Parameter,
    Signature,
    script_type,
)
from crewgate.analysis.files.model import Import
from crewgate.analysis.files.nodes import field_text, has_token, line_of, parts
from crewgate.analysis.files.source import Source
from crewgate.analysis.javascript.imports import imported_names
from crewgate.analysis.javascript.scopes import name_of

_WRAPPERS = (
    "export_statement",
    "ambient_declaration",
    "lexical_declaration",
    "variable_declaration",
)
_NAMESPACES = ("expression_statement", "internal_module", "module", "statement_block")
_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_NAMELESS = {"call_signature": "()", "construct_signature": "new ()", "index_signature": "[]"}


def declarations(source: Source) -> dict[str, Declaration]:
    root = source.root
    nodes = list(_declaring(root, is_exported=False))
    exported = {field_text(node, "name") for node in root.find_all(kind="export_specifier")}
    exported |= {
        field_text(part, "value") for part in parts(root) if part.kind() == "export_statement"
    }
    is_module = any(part.kind() in ("export_statement", "import_statement") for part in parts(root))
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
    arity = sum(not part.field("value") for part in parts(node.field("type_parameters")))
    if value and value.kind() in ("identifier", "type_identifier"):
        return Declaration(line, alias_of=value.text())
    if kind == "type_alias_declaration" and value:
        pieces = list(_intersected(value))
        if not any(piece.kind() == "object_type" for piece in pieces):
            member = Member(line, type=script_type(value.text(), variables))
            return Declaration(line, {ITSELF: member}, is_implemented=True, type_parameters=arity)
        inner = [part for piece in pieces if piece.kind() == "object_type" for part in parts(piece)]
        bases = tuple(_base_name(piece) for piece in pieces if piece.kind() != "object_type")
        return Declaration(line, _members(inner, variables, True), bases, True, True, arity)
    if kind == "interface_declaration" or kind in _CLASSES:
        is_interface = kind == "interface_declaration"
        members = _members(parts(node.field("body")), variables, is_interface)
        is_implemented = is_interface or kind == "abstract_class_declaration"
        return Declaration(line, members, tuple(_bases(node)), is_implemented, is_interface, arity)
    if kind == "enum_declaration":
        cases = parts(node.field("body"))
        return Declaration(
            line, {name_of(case.field("name") or case): Member(line_of(case)) for case in cases}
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
            yield from (
                part.text() for part in parts(clause) if not part.kind().endswith("_clause")
            )
        elif clause.kind() in ("extends_clause", "extends_type_clause"):
            yield from (
                _base_name(part) for part in parts(clause) if part.kind() != "type_arguments"
            )


def _base_name(node: SgNode) -> str:
    is_utility = field_text(node, "name") in ("Pick", "Omit", "Partial", "Required", "Record")
    return "|".join(script_type(node.text())) if is_utility else node.text().partition("<")[0]


def _members(nodes: list[SgNode], variables: list[str], is_structural: bool) -> dict[str, Member]:
    members: dict[str, Member] = {}
    for node in nodes:
        name = _NAMELESS.get(node.kind()) or name_of(node.field("name") or node.field("property"))
        modifiers = {part.text() for part in parts(node) if part.kind() == "accessibility_modifier"}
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
    function = next(
        (
            candidate
            for candidate in callables
            if candidate and _parameters_of(candidate) is not None
        ),
        None,
    )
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
    for parameter in _parameters_of(node) or ():
        written = script_type(field_text(parameter, "type"), variables)
        if parameter.text().startswith("..."):
            parameters.append(Parameter(None, written, True, "*"))
        elif field_text(parameter, "pattern") != "this":
            is_optional = parameter.kind() in ("optional_parameter", "assignment_pattern")
            parameters.append(
                Parameter(None, written, is_optional or bool(parameter.field("value")))
            )
    returns = script_type(field_text(node, "return_type"), variables)
    promises = bool(returns) and all(returned.startswith("Promise<") for returned in returns)
    return Signature(tuple(parameters), returns, promises or has_token(node, "async"))


def _type_variables(node: SgNode) -> list[str]:
    return [field_text(part, "name") for part in parts(node.field("type_parameters"))]


def exports(source: Source) -> Exports:

    found, root = Exports(), source.root
    bound = {
        each.local.text(): NameOrigin(
            each.member or "", Import(each.module, line_of(each.statement))
        )
        for each in imported_names(root)
        if each.local
    }
    for statement in parts(root):
        module = statement.field("source") if statement.kind() == "export_statement" else None
        imported = Import(name_of(module), line_of(statement)) if module else None
        names = list(_exported(statement))
        if imported and not names and has_token(statement, "*"):
            found.stars.append(imported)
        for name, own in names:
            found.names[name] = (
                NameOrigin(own, imported) if imported else bound.get(own, NameOrigin(own))
            )
    found.offered = set(found.names)
    return found


def _exported(statement: SgNode) -> Iterator[tuple[str, str]]:
    """Each name, with what it is called where it comes from."""
    if statement.kind() == "expression_statement":
        yield from _assigned_exports(parts(statement)[0])
    if statement.kind() != "export_statement":
        return
    declared = statement.field("declaration")
    if has_token(statement, "default"):
        own = field_text(declared, "name") if declared else field_text(statement, "value")
        yield "default", own
    elif declared:
        yield from ((name, name) for name in _declared(declared))
    for clause in parts(statement):
        if clause.kind() == "namespace_export":
            yield parts(clause)[0].text(), ""
        for item in parts(clause) if clause.kind() == "export_clause" else ():
            yield field_text(item, "alias") or field_text(item, "name"), field_text(item, "name")


def _declared(node: SgNode) -> Iterator[str]:
    name = node.field("name")
    if name is None:
        yield from (each for part in parts(node) for each in _declared(part))
    elif name.kind().endswith("_pattern"):
        kinds = ("identifier", "shorthand_property_identifier_pattern")
        yield from (node.text() for kind in kinds for node in name.find_all(kind=kind))
    else:
        yield name.text()


def _assigned_exports(node: SgNode) -> Iterator[tuple[str, str]]:
    """CommonJS: `exports.a = b`, and `module.exports = {a, b: c}`."""
    target, value = field_text(node, "left").removeprefix("module."), node.field("right")
    if value and target.startswith("exports."):
        yield target.removeprefix("exports."), value.text()
    elif value and target == "exports" and value.kind() != "object":
        yield "default", value.text()
    elif value and target == "exports":
        for item in (part for part in parts(value) if part.kind() != "spread_element"):
            name = field_text(item, "key") or field_text(item, "name") or item.text()
            yield name.strip("'\""), field_text(item, "value") or name
