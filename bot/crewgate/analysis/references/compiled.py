"""Uses of removed names in Go, Java, C# and Rust, where they are plain without knowing types."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from ast_grep_py import SgNode

from crewgate.analysis.facts import Unreadable, Use
from crewgate.analysis.languages import language_of
from crewgate.analysis.nodes import ancestors, field_text, is_field, line_of, of_kinds, parent_of
from crewgate.analysis.references import Removal, Trees, apparent_definitions
from crewgate.analysis.references.modules import mentions
from crewgate.analysis.source import Source

_GO_BUILTINS = frozenset({"any", "clear", "max", "min", "init", "main", "_"})
_GO_DECLARATIONS = ("function_declaration", "type_spec", "type_alias", "var_spec", "const_spec")
_GO_BINDERS = ("_declaration", "_spec", "type_alias")
_GO_LISTS = ("short_var_declaration", "range_clause", "receive_statement", "type_switch_statement")
_CALLS = ("method_invocation", "invocation_expression", "call_expression")
_BRINGS_NAMES = {
    "java": r"\bextends\b|\bimplements\b|import static|lombok|\brecord\b|\benum\b",
    "csharp": r"\b(?:class|struct) [^{\n]*:|\bpartial\b|using static|\brecord\b",
    "rust": r"::\*|\*\s*[,}]|(?m:^\w+!)",
}


class GoReferences:
    """A package is a folder: a name may move between its files."""

    def __init__(self, trees: Trees, removals: Sequence[Removal]) -> None:
        self._trees = trees
        self._lost: dict[str, dict[str, Removal]] = {}
        for removal in removals:
            old = trees.read(trees.before, removal.path)
            names = removal.names & _go_declarations(old) if old else set()
            lost = self._lost.setdefault(posixpath.dirname(removal.path), {})
            lost.update(dict.fromkeys(names - _GO_BUILTINS, removal))
        for folder, lost in self._lost.items():
            for path in trees.after.files(folder):
                is_sibling = path.endswith(".go") and posixpath.dirname(path) == folder
                source = trees.read(trees.after, path) if is_sibling and lost else None
                if source and mentions(source, frozenset(lost)):
                    for name in _go_declarations(source):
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
                nodes = _named(source, name)
                if imported:
                    nodes = [it for it in nodes if _qualifier(it) == package]
                    nodes = [] if any(map(_binds_in_go, _named(source, package))) else nodes
                elif posixpath.dirname(source.path) == folder and '. "' not in source.text:
                    nodes = [it for it in nodes if it.kind() in ("identifier", "type_identifier")]
                    is_local = any(map(_binds_in_go, nodes))
                    nodes = [it for it in nodes if not (is_local or _qualifier(it) or _is_key(it))]
                else:
                    break
                yield from ((lost[name], Use(name, line_of(it), "")) for it in nodes)

    def _import_of(self, folder: str) -> bytes:
        return self._imports[folder]

    @cached_property
    def _imports(self) -> dict[str, bytes]:
        """Each package's quoted import path, by the nearest `go.mod`."""
        found = {}
        for folder in self._lost:
            root = folder
            while root and not self._trees.after.entry(f"{root}/go.mod"):
                root = posixpath.dirname(root)
            manifest = self._trees.read(self._trees.after, posixpath.join(root, "go.mod"))
            module = re.search(rb"(?m)^module +(\S+)", manifest.data) if manifest else None
            inner = ("/" + folder.removeprefix(root).lstrip("/")).rstrip("/")
            found[folder] = b'"%s%s"' % (
                module[1] if module else b"?",
                inner.encode(errors="replace"),
            )
        return found


class MemberReferences:
    """Java, C# and Rust: calls in the file itself, and names qualified by the file's name."""

    def __init__(self, trees: Trees, removals: Sequence[Removal]) -> None:
        self._trees = trees
        self._removals = removals

    def may_use(self, source: Source) -> bool:
        return any(
            (it.path == source.path or _owner(it.path).encode() in source.data)
            and mentions(source, it.names)
            for it in self._removals
        )

    def broken_in(self, source: Source) -> Iterator[tuple[Removal, Use]]:
        for removal in self._removals:
            for name in sorted(removal.names):
                nodes = _named(source, name)
                if removal.path == source.path:
                    nodes = nodes if all(map(_is_bare_call, nodes)) else []
                else:
                    nodes = [it for it in nodes if _names_its_file(it, removal.path)]
                if nodes and not self._may_still_offer(removal, name, source):
                    yield from ((removal, Use(name, line_of(it), "")) for it in nodes)

    def _may_still_offer(self, removal: Removal, name: str, user: Source) -> bool:
        """The file may inherit or import the name, and so may another file of the same name."""
        owner, after = _owner(removal.path), self._trees.after
        paths = [it for it in after.files() if language_of(it) == user.language]
        for path in (it for it in paths if _owner(it) == owner):
            source = self._trees.read(after, path)
            if source is None or re.search(_BRINGS_NAMES[user.language or ""], source.text):
                return True
            if not all(map(_is_bare_call, _named(source, name))):
                return True
        # A module in a file that is gone may be a library's now, or written inside another file.
        is_moved = (self._trees.read(after, path) for path in paths if removal.is_deleted)
        return any(
            it and mentions(it, frozenset([name])) and (name, True) in apparent_definitions(it)
            for it in is_moved
        )


def _named(source: Source, name: str) -> list[SgNode]:
    if not mentions(source, frozenset([name])):
        return []
    found = source.root.find_all(regex=f"^{re.escape(name)}$")
    return [it for it in found if it.kind().endswith("identifier")]


def _go_declarations(source: Source) -> set[str]:
    """Those of the package's scope. A file that does not parse is taken at its appearance."""
    try:
        nodes = of_kinds(source.root, *_GO_DECLARATIONS)
    except Unreadable:
        return {name for name, _ in apparent_definitions(source)}
    top = (it for it in nodes if not any(outer.kind() == "block" for outer in ancestors(it)))
    return {name.text() for it in top for name in it.field_children("name")}


def _binds_in_go(node: SgNode) -> bool:
    parent = parent_of(node)
    if parent.kind() == "expression_list":
        outer = parent_of(parent)
        is_left = is_field(outer, "left", parent) or is_field(outer, "alias", parent)
        return outer.kind() in _GO_LISTS and is_left
    is_binder = parent.kind().endswith(_GO_BINDERS) and parent.kind() != "import_spec"
    return is_binder and node in parent.field_children("name")


def _is_key(node: SgNode) -> bool:
    """Of `Name: value`, which may name a field."""
    element = parent_of(node)
    return parent_of(element).kind() == "keyed_element" and element.prev() is None


def _qualifier(node: SgNode) -> str:
    """What stands before the dot or the double colon."""
    separator = node.prev()
    before = separator.prev() if separator and separator.text() in (".", "::") else None
    return before.text() if before else ""


def _is_bare_call(node: SgNode) -> bool:
    parent = parent_of(node)
    is_callee = is_field(parent, "function", node) or is_field(parent, "name", node)
    return parent.kind() in _CALLS and is_callee and not _qualifier(node)


def _names_its_file(node: SgNode, path: str) -> bool:
    qualifier, parent = _qualifier(node), parent_of(node)
    if parent.kind() == "use_list":
        qualifier = field_text(parent_of(parent), "path")
    if path.endswith(".rs"):
        *outer, last = qualifier.split("::")
        return last == _owner(path) and outer[:1] in ([], ["crate"], ["super"], ["self"])
    is_imported_class = f"/{path}".endswith(f"/{qualifier.replace('.', '/')}/{node.text()}.java")
    return is_imported_class or qualifier == _owner(path)


def _owner(path: str) -> str:
    folder, name = posixpath.split(path)
    return posixpath.basename(folder) if name == "mod.rs" else name.partition(".")[0]
