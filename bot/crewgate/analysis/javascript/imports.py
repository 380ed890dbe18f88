"""JavaScript's import and export statements, and what a module's specifier refers to."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ast_grep_py import SgNode

from crewgate.analysis.javascript.literals import name_of
from crewgate.analysis.nodes import has_token, of_kinds, parts

_SCHEME = re.compile(r"^(?:node:|npm:(?=.)|jsr:)")
_VERSION = re.compile(r"(?<=[^/])@[^/]*")
_FILE_ENDING = re.compile(r"(?:/index)?(?:\.d)?(?:\.[cm]?[jt]sx?)?(?:\?.*)?$")
_ROOT_ALIAS = re.compile(r"^(?:[@~#]/|#)")


@dataclass(frozen=True, slots=True)
class ScriptImportedName:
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
        required = [it for it in clauses if it.kind() == "import_require_clause"]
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


def is_relative(specifier: str) -> bool:
    return specifier in (".", "..") or specifier.startswith(("./", "../"))


def bare(specifier: str) -> str:
    """Without scheme, version or file extension: "npm:a@2/b.js" is "a/b"."""
    return _FILE_ENDING.sub("", _VERSION.sub("", _SCHEME.sub("", specifier)), count=1)


def catalogue_name(specifier: str) -> str:
    """A package's subpaths are its members: "node:fs/promises" is "fs.promises"."""
    name = bare(specifier).replace("/", ".")
    return name.replace(".", "/", 1) if name.startswith("@") else name


def locations(specifier: str, importer: str, roots: Sequence[str]) -> list[str]:
    """The names, with slashes, under which a contract may know the imported module."""
    if is_relative(specifier):
        joined = posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))
        paths = [_FILE_ENDING.sub("", joined, count=1)]
    elif _ROOT_ALIAS.match(specifier):
        # By convention these stand for a source root; tsconfig.json is not read.
        inner = bare(_ROOT_ALIAS.sub("", specifier))
        paths = [*(posixpath.join(root, inner) for root in roots), bare(specifier)]
    else:
        return [bare(specifier)]
    inside = [(path, f"{root}/") for path in paths for root in roots if root]
    return [*(path.removeprefix(root) for path, root in inside if path.startswith(root)), *paths]
