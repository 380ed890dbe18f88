"""The types, functions, constants and variables that a Go file declares."""

import re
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
    Type,
)
from crewgate.analysis.files.nodes import field_text, line_of, parts
from crewgate.analysis.files.source import Source

_GROUPS = ("type_declaration", "const_declaration", "var_declaration", "var_spec_list")


def declarations(source: Source) -> dict[str, Declaration]:
    """A type whose methods are here, and whose definition is not, has only those."""
    root = source.root
    found: dict[str, Declaration] = {}
    for node in _top_level(root):
        line = line_of(node)
        if node.kind() in ("type_spec", "type_alias"):
            found[field_text(node, "name")] = _type(node)
        elif node.kind() == "function_declaration":
            itself = Member(line, (_signature(node),))
            found[field_text(node, "name")] = Declaration(line, {ITSELF: itself})
        elif node.kind() in ("const_spec", "var_spec"):
            itself = Member(line, type=_spelt(node.field("type")))
            names = (
                name.text() for name in node.field_children("name") if name.kind() == "identifier"
            )
            found |= dict.fromkeys(names, Declaration(line, {ITSELF: itself}))
    for method in parts(root):
        name = field_text(method, "name")
        for receiver in parts(method.field("receiver")) if name[:1].isupper() else ():
            owner = _bare_name(field_text(receiver, "type"))
            known = found.get(owner, Declaration(line_of(method)))
            member = Member(line_of(method), (_signature(method),))
            found[owner] = replace(known, members=known.members | {name: member})
    return {
        name: replace(declaration, is_public=name[0].isupper())
        for name, declaration in found.items()
    }


def _top_level(node: SgNode) -> Iterator[SgNode]:
    for child in parts(node):
        yield from _top_level(child) if child.kind() in _GROUPS else [child]


def _type(spec: SgNode) -> Declaration:
    body, line = spec.field("type") or spec, line_of(spec)
    is_interface = body.kind() == "interface_type"
    if spec.kind() == "type_alias" and body.kind() == "type_identifier":
        return Declaration(line, alias_of=body.text())
    if not is_interface and body.kind() != "struct_type":
        is_function = body.kind() == "function_type"
        itself = (
            Member(line, (_signature(body),)) if is_function else Member(line, type=_spelt(body))
        )
        return Declaration(line, {ITSELF: itself}, is_implemented=is_function)
    members, bases = {}, []
    for part in parts(body if is_interface else parts(body)[0]):
        names = [name.text() for name in part.field_children("name") if name.kind() != ","]
        if not names:
            bases.append(_bare_name(field_text(part, "type") or part.text()))
        elif is_interface:
            members[names[0]] = Member(line_of(part), (_signature(part),), is_required=True)
        else:
            field = Member(line_of(part), type=_spelt(part.field("type")))
            members |= {name: field for name in names if name[0].isupper()}
    count = sum(len(_names(part)) for part in parts(spec.field("type_parameters")))
    return Declaration(line, members, tuple(bases), is_interface, is_interface, count)


def _signature(function: SgNode) -> Signature:
    result = function.field("result")
    is_list = result is not None and result.kind() == "parameter_list"
    results = [parameter.type for parameter in _parameters(result)] if is_list else [_spelt(result)]
    returns = ",".join(name for each in results for name in each) or "void"
    return Signature(tuple(_parameters(function.field("parameters"))), frozenset([returns]))


def _parameters(listed: SgNode | None) -> Iterator[Parameter]:
    for each in parts(listed):
        written = _spelt(each.field("type"))
        if each.kind() == "variadic_parameter_declaration":
            yield Parameter("...", written, is_optional=True, kind="*")
        else:
            yield from [Parameter(None, written, is_optional=False)] * max(len(_names(each)), 1)


def _names(declaration: SgNode) -> list[SgNode]:
    return [name for name in declaration.field_children("name") if name.kind() == "identifier"]


def _spelt(written: SgNode | None) -> Type:
    if written is None:
        return frozenset()
    if written.kind() == "function_type":  # whose parameters' names do not count
        return frozenset([repr(_signature(written))])
    return frozenset([re.sub(r"//.*|\s", "", written.text()).replace("interface{}", "any")])


def _bare_name(written: str) -> str:
    return written.lstrip("*").partition("[")[0]


def exports(source: Source) -> Exports:
    public = {name for name in source.derive(declarations) if name[:1].isupper()}
    return Exports({name: NameOrigin(name) for name in public}, public)
