"""Small readers of syntax nodes, the same for every grammar."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crewgate.analysis.facts import Unreadable, Use

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_NESTING = 1000
_TRIVIA = frozenset({"comment", "line_continuation", "line_comment", "block_comment"})


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1


def start_of(node: SgNode) -> int:
    return node.range().start.index


def end_of(node: SgNode) -> int:
    return node.range().end.index


def squeeze(text: str) -> str:
    return " ".join(text.split())


def use_at(node: SgNode, name: str) -> Use:
    return Use(name, line_of(node), squeeze(node.text()))


def parts(node: SgNode | None) -> list[SgNode]:
    """The children that are neither punctuation nor comments."""
    if node is None:
        return []
    return [child for child in node.named_children() if child.kind() not in _TRIVIA]


def field_text(node: SgNode, name: str) -> str:
    child = node.field(name)
    return "" if child is None else child.text()


def is_field(parent: SgNode, name: str, node: SgNode) -> bool:
    child = parent.field(name)
    return child is not None and child == node


def has_token(node: SgNode, *tokens: str) -> bool:
    return any(not child.is_named() and child.kind() in tokens for child in node.children())


def parent_of(node: SgNode) -> SgNode:
    """The parent, or the node itself at the root."""
    return node.parent() or node


def ancestors(node: SgNode) -> list[SgNode]:
    """Innermost first."""
    found = node.ancestors()
    if len(found) > MAX_NESTING:
        raise Unreadable("it is nested too deeply", line_of(node))
    return found


def of_kinds(root: SgNode, *kinds: str) -> list[SgNode]:
    return root.find_all(any=[{"kind": kind} for kind in kinds])
