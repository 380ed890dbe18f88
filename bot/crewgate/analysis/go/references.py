"""Go's uses of removed names."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from ast_grep_py import SgNode

from crewgate.analysis.code.modules import Modules
from crewgate.analysis.code.references import References, identifiers, mentions, qualifier_of
from crewgate.analysis.code.searches import apparent_definitions
from crewgate.analysis.files.model import Removal, Unreadable, Use
from crewgate.analysis.files.nodes import (
    ancestors,
    is_field,
    line_of,
    of_kinds,
    parent_of,
)
from crewgate.analysis.files.source import Source, source_at
from crewgate.analysis.go.modules import GoModules

_DECLARATIONS = ("function_declaration", "type_spec", "type_alias", "var_spec", "const_spec")
_BINDERS = ("_declaration", "_spec", "type_alias")
_LISTS = ("short_var_declaration", "range_clause", "receive_statement", "type_switch_statement")


class GoReferences(References):
    """A package is a folder: a name may move between its files."""

    def __init__(self, before: Modules, after: Modules, removals: Sequence[Removal]) -> None:
        super().__init__(before, after, removals)
        self._lost: dict[str, dict[str, Removal]] = {}
        for removal in removals:
            old = source_at(before.tree, removal.path)
            names = removal.names & _declarations(old) if old else set()
            lost = self._lost.setdefault(posixpath.dirname(removal.path), {})
            lost.update(dict.fromkeys(names - set(self.rules.built_in.split()), removal))
        for folder, lost in self._lost.items():
            for path in after.tree.files(folder):
                is_sibling = path.endswith(".go") and posixpath.dirname(path) == folder
                source = source_at(after.tree, path) if is_sibling and lost else None
                if source and mentions(source, frozenset(lost)):
                    for name in _declarations(source):
                        lost.pop(name, None)

    def may_use(self, source: Source) -> bool:
        return any(
            (posixpath.dirname(source.path) == folder or self._import_of(folder) in source.data)
            and mentions(source, frozenset(lost))
            for folder, lost in self._lost.items()
            if lost
        )

    def broken_in(self, source: Source) -> Iterator[tuple[Removal, Use]]:
        for folder, lost in self._lost.items():
            imported = re.search(rb"(\w*)[ \t]*" + re.escape(self._import_of(folder)), source.data)
            alias = imported[1].decode() if imported else ""
            package = posixpath.basename(folder) if alias in ("", "import") else alias
            for name in sorted(lost):
                nodes = identifiers(source, name)
                if imported:
                    nodes = [node for node in nodes if qualifier_of(node) == package]
                    nodes = [] if any(map(_binds, identifiers(source, package))) else nodes
                elif posixpath.dirname(source.path) == folder and '. "' not in source.text:
                    nodes = [
                        node for node in nodes if node.kind() in ("identifier", "type_identifier")
                    ]
                    is_local = any(map(_binds, nodes))
                    nodes = [
                        node
                        for node in nodes
                        if not (is_local or qualifier_of(node) or _is_key(node))
                    ]
                else:
                    break
                yield from ((lost[name], Use(name, line_of(node), "")) for node in nodes)

    def _import_of(self, folder: str) -> bytes:
        assert isinstance(self.after, GoModules)
        return f'"{self.after.package_in(folder)}"'.encode(errors="replace")


def _declarations(source: Source) -> set[str]:
    """Those of the package's scope. A file that does not parse is taken at its appearance."""
    try:
        nodes = of_kinds(source.root, *_DECLARATIONS)
    except Unreadable:
        return {name for name, _ in apparent_definitions(source)}
    top = (node for node in nodes if not any(outer.kind() == "block" for outer in ancestors(node)))
    return {name.text() for node in top for name in node.field_children("name")}


def _binds(node: SgNode) -> bool:
    parent = parent_of(node)
    if parent.kind() == "expression_list":
        outer = parent_of(parent)
        is_left = is_field(outer, "left", parent) or is_field(outer, "alias", parent)
        return outer.kind() in _LISTS and is_left
    is_binder = parent.kind().endswith(_BINDERS) and parent.kind() != "import_spec"
    return is_binder and node in parent.field_children("name")


def _is_key(node: SgNode) -> bool:
    """Of `Name: value`, which may name a field."""
    element = parent_of(node)
    return parent_of(element).kind() == "keyed_element" and element.prev() is None
