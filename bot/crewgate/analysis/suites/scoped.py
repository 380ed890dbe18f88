"""A test file's names, each known only where it is declared."""

from ast_grep_py import SgNode


class Scoped:
    def __init__(self) -> None:
        self.by_name: dict[str, dict[SgNode, SgNode]] = {}
        self.declared: set[SgNode] = set()

    def declare(self, name: str, scope: SgNode, value: SgNode) -> None:
        self.by_name.setdefault(name, {})[scope] = value
        self.declared.add(value)

    def seen_from(self, use: SgNode, name: str) -> SgNode | None:
        if scopes := self.by_name.get(name):
            return next((scopes[it] for it in use.ancestors() if it in scopes), None)
        return None

    def resolved(self, node: SgNode) -> SgNode:
        """The value of a variable; any other node as it is."""
        return (node.kind() == "identifier" and self.seen_from(node, node.text())) or node
