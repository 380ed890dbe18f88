"""The import declarations of Go, Java, Rust and C#."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, of_kinds, parts

_GO_VERSION = re.compile(r"[/.]v\d+$")


@dataclass(frozen=True, slots=True)
class Declaration:
    node: SgNode
    module: str
    local: str | None  # the name that it binds

    @property
    def is_open(self) -> bool:
        """Whether it brings all the module's members into scope instead."""
        return self.local is None


def _go(root: SgNode) -> Iterator[Declaration]:
    for node in root.find_all(kind="import_spec"):
        path = field_text(node, "path")[1:-1]
        if "\\" in path:
            path = path.encode().decode("unicode_escape", "replace")
        local = field_text(node, "name") or _GO_VERSION.sub("", path).rpartition("/")[2]
        yield Declaration(node, path, None if local == "." else local)


def _java(root: SgNode) -> Iterator[Declaration]:
    for node in root.find_all(kind="import_declaration"):
        name, *star = parts(node)
        module = _spelling(name)
        yield Declaration(node, module, None if star else module.rpartition(".")[2])


def _csharp(root: SgNode) -> Iterator[Declaration]:
    for node in root.find_all(kind="using_directive"):
        module = _spelling(parts(node)[-1]).removeprefix("global::").replace("@", "")
        yield Declaration(node, module, field_text(node, "name") or None)


def _rust(root: SgNode) -> Iterator[Declaration]:
    for node in of_kinds(root, "use_declaration", "extern_crate_declaration"):
        if tree := node.field("argument"):
            for module, local in _use_tree(tree, []):
                yield Declaration(node, module, local)
        else:
            name = field_text(node, "name")
            yield Declaration(node, name, field_text(node, "alias") or name)


def _use_tree(node: SgNode, prefix: list[str]) -> Iterator[tuple[str, str | None]]:
    match node.kind():
        case "use_list":
            for item in parts(node):
                yield from _use_tree(item, prefix)
        case "scoped_use_list":
            yield from _use_tree(parts(node)[-1], prefix + _segments(node.field("path")))
        case "use_wildcard":
            yield "::".join(prefix + _segments(node)[:-1]), None
        case _:
            path = prefix + _segments(node.field("path") if node.field("alias") else node)
            path = path[:-1] if len(path) > 1 and path[-1] == "self" else path
            yield "::".join(path), field_text(node, "alias") or path[-1]


def _segments(node: SgNode | None) -> list[str]:
    return [it.removeprefix("r#") for it in _spelling(node).split("::") if it] if node else []


def _spelling(node: SgNode) -> str:
    return re.sub(r"\s|/\*.*?\*/|//[^\n]*", "", node.text(), flags=re.DOTALL)


READERS: dict[str, Callable[[SgNode], Iterator[Declaration]]] = {
    "go": _go,
    "java": _java,
    "rust": _rust,
    "csharp": _csharp,
}
