"""Small readers of the syntax of Go and Rust."""

from ast_grep_py import SgNode

from crewgate.analysis.nodes import parts


def statements_of(block: SgNode | None) -> list[SgNode]:
    """Go's grammar holds a block's statements in a list."""
    return [
        it
        for part in parts(block)
        for it in (parts(part) if part.kind() == "statement_list" else [part])
    ]


def attributes(item: SgNode) -> list[str]:
    """What is inside each `#[...]` before a Rust item."""
    found = []
    node = item.prev()
    while node and (node.kind() == "attribute_item" or node.kind().endswith("comment")):
        if node.kind() == "attribute_item":
            found.append(" ".join(node.text()[2:-1].split()))
        node = node.prev()
    return found[::-1]
