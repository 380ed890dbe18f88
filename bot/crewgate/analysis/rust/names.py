"""Rust's imports."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.code.names import (
    ImportDeclaration,
    QualifiedNames,
    segments_of,
)
from crewgate.analysis.files.nodes import field_text, of_kinds, parts, spelling


class RustNames(QualifiedNames):
    def declarations(self, root: SgNode) -> Iterator[ImportDeclaration]:
        for node in of_kinds(root, "use_declaration", "extern_crate_declaration"):
            if tree := node.field("argument"):
                for module, local in _use_tree(tree, []):
                    yield ImportDeclaration(node, module, local)
            else:
                name = field_text(node, "name")
                yield ImportDeclaration(node, name, field_text(node, "alias") or name)

    def is_in(self, name: str, module: str) -> bool:
        segments, wanted = (self._from_crate_root(segments_of(each)) for each in (name, module))
        return segments[: len(wanted)] == wanted

    def _from_crate_root(self, segments: list[str]) -> list[str]:
        if segments[0] not in ("self", "super"):
            return segments[segments[0] == "crate" :]
        here = f"/{self._path}".rpartition("/src/")[2].strip("/").removesuffix(".rs").split("/")
        if here[-1] in ("mod", "lib", "main"):
            here.pop()
        climbs = segments.count("super")
        rest = [segment for segment in segments if segment not in ("self", "super")]
        return here[: max(len(here) - climbs, 0)] + rest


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
    return (
        [name.removeprefix("r#") for name in spelling(node.text()).split("::") if name]
        if node
        else []
    )
