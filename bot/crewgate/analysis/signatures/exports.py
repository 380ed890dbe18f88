"""The names that a file offers to its importers, and where each comes from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.facts import Import
from crewgate.analysis.nodes import field_text, has_token, line_of, parts
from crewgate.analysis.signatures import declarations
from crewgate.analysis.source import Source

# Assigned at the top of many files, and meant for none of their importers.
_PLUMBING = ("getLogger", "get_logger", "TypeVar", "ParamSpec", "TypeVarTuple")


class NameOrigin(NamedTuple):
    name: str  # what it is called there
    imported: Import | None = None  # none: in this file


@dataclass
class Exports:
    names: dict[str, NameOrigin] = field(default_factory=dict)  # all that can be imported
    offered: set[str] = field(default_factory=set)  # those that are meant to be
    passed_on: set[str] = field(default_factory=set)  # offered too, if they are the project's own
    stars: list[Import] = field(default_factory=list)  # files whose every name it takes
    is_listed: bool = False  # it has an `__all__`, and offers nothing else


def exports(source: Source) -> Exports:
    """For a file in one of READ_LANGUAGES. Raises Unreadable."""
    if source.language == "python":
        return _python(source)
    if source.language in ("typescript", "javascript"):
        return _script(source.root)
    public = {name for name in declarations(source) if name[:1].isupper()}  # as Go has it
    return Exports({name: NameOrigin(name) for name in public}, public)


def _python(source: Source) -> Exports:
    from crewgate.analysis.python.definitions import assignment_in, last_name, statements
    from crewgate.analysis.python.imports import imported_names

    found, top = Exports(), list(statements(source.root))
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
            is_passed_on = each.member and source.path.rpartition("/")[2].startswith("__init__.")
            found.passed_on |= {each.local.text()} if is_passed_on else set()
    hidden = set()
    for node in top:
        assignment = assignment_in(node)
        value = assignment.field("right") if assignment else None
        name = field_text(assignment, "left") if assignment else field_text(node, "name")
        if (value and last_name(value) in _PLUMBING) or _runs_only_as_a_script(node):
            hidden.add(name)
    for name, declaration in declarations(source).items():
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
    return any("__name__" in field_text(it, "condition") for it in node.ancestors())


def _apply_all(found: Exports, statements: list[SgNode]) -> None:
    lists = [node for node in statements if node.text().startswith("__all__")]
    listed = {it.text() for node in lists for it in node.find_all(kind="string_content")}
    words = {it.text() for node in lists for it in node.find_all(kind="identifier")}
    if lists and words <= {"__all__", "extend", "append", "list", "tuple", "str", "List"}:
        found.offered, found.passed_on, found.is_listed = listed, set(), True
    else:  # what a computed list holds is not known
        found.offered |= listed & found.names.keys()


def _script(root: SgNode) -> Exports:
    from crewgate.analysis.javascript.imports import imported_names
    from crewgate.analysis.javascript.literals import name_of

    found = Exports()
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
        yield from (it.text() for kind in kinds for it in name.find_all(kind=kind))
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
        for item in (it for it in parts(value) if it.kind() != "spread_element"):
            name = field_text(item, "key") or field_text(item, "name") or item.text()
            yield name.strip("'\""), field_text(item, "value") or name
