"""JavaScript's import and export statements."""

from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.files.nodes import has_token, of_kinds, parts
from crewgate.analysis.javascript.scopes import name_of


class ScriptImportedName(NamedTuple):
    """One thing that a statement takes from a module."""

    statement: SgNode
    module: str
    member: str | None  # "default", "*" for the whole module, None for its side effects alone
    local: SgNode | None  # the name it binds. None: it binds nothing, or is exported at once
    type_only: bool


def imported_names(root: SgNode) -> list[ScriptImportedName]:
    found = []
    for statement in of_kinds(root, "import_statement", "export_statement"):
        clauses = parts(statement)
        required = [clause for clause in clauses if clause.kind() == "import_require_clause"]
        source = (required[0] if required else statement).field("source")
        if source is None:
            continue
        is_export = statement.kind() == "export_statement"
        type_only = _is_type(statement) or statement.text().startswith("export /*type*/ *")
        members = list(_members(statement)) or [("*" if is_export else None, None, False)]
        found += [
            ScriptImportedName(
                statement, name_of(source), member, None if is_export else local, type_only or typed
            )
            for member, local, typed in members
        ]
    return found


def _members(node: SgNode) -> Iterator[tuple[str | None, SgNode | None, bool]]:
    for child in parts(node):
        match child.kind():
            case "import_clause" | "named_imports" | "export_clause":
                yield from _members(child)
            case "identifier":
                yield "default", child, False
            case "namespace_import" | "import_require_clause":
                yield "*", parts(child)[0], False
            case "import_specifier" | "export_specifier":
                name = child.field("name")
                yield name_of(name), child.field("alias") or name, _is_type(child)


def _is_type(node: SgNode) -> bool:
    return has_token(node, "type", "typeof")
