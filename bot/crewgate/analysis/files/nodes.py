"""Small readers of syntax nodes, the same for every grammar."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, cast

from crewgate.analysis.files.model import Unreadable, Use
from crewgate.analysis.files.packs import Rule
from crewgate.base.lazy import lazy_regex

if TYPE_CHECKING:
    from ast_grep_py import Config, SgNode

MAX_NESTING = 1000
_TOKEN = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`$\n]*`|[\w$]+|\S"""
_TOKENS = {
    "#": lazy_regex(rf"(?:#.*|\\\n)|({_TOKEN})"),
    "//": lazy_regex(rf"(?://.*|/\*[\s\S]*?\*/|;|\bawait\b)|({_TOKEN})"),
}
_TRIVIA = frozenset(
    {"comment", "line_continuation", "line_comment", "block_comment", "multiline_comment"}
)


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


def statements_of(block: SgNode | None) -> list[SgNode]:
    """Some grammars hold a block's statements in a list."""
    return [
        child
        for part in parts(block)
        for child in (parts(part) if part.kind() in ("statement_list", "statements") else [part])
    ]


class Scoped:
    def __init__(self) -> None:
        self.by_name: dict[str, dict[SgNode, SgNode]] = {}
        self.declared: set[SgNode] = set()

    def declare(self, name: str, scope: SgNode, value: SgNode) -> None:
        self.by_name.setdefault(name, {})[scope] = value
        self.declared.add(value)

    def seen_from(self, use: SgNode, name: str) -> SgNode | None:
        if scopes := self.by_name.get(name):
            return next((scopes[outer] for outer in use.ancestors() if outer in scopes), None)
        return None

    def resolved(self, node: SgNode) -> SgNode:
        """The value of a variable; any other node as it is."""
        return (node.kind() == "identifier" and self.seen_from(node, node.text())) or node


def blanked(root: SgNode, nodes: Iterable[SgNode]) -> str:
    """The file's text with these nodes, given in order, left out. No line moves."""
    text, offset = root.text(), start_of(root)
    pieces, position = ["\n" * (line_of(root) - 1)], 0
    for node in nodes:
        start, end = start_of(node) - offset, end_of(node) - offset
        if start >= position:
            pieces += [text[position:start], " ", "\n" * text.count("\n", start, end)]
            position = end
    return "".join([*pieces, text[position:]])


def matching(root: SgNode, rule: Rule, kinds: Iterable[str] = ()) -> list[SgNode]:
    """The nodes that one of a pack's rules takes."""
    of_a_kind = [{"any": kind_rules(kinds)}] if kinds else []
    return root.find_all(cast("Config", {"rule": {"all": [*of_a_kind, *([rule] if rule else [])]}}))


def first_field(node: SgNode, *names: str) -> SgNode | None:
    return next(filter(None, map(node.field, names)), None)


def unwrapped(node: SgNode, wrappers: Collection[str]) -> SgNode:
    """The expression inside parentheses and the like."""
    while node.kind() in wrappers and (inner := parts(node)):
        if len(inner) > 1 and node.kind().endswith("_list"):
            break
        node = inner[0]
    return node


def bound_by(variable: SgNode) -> tuple[str, SgNode | None]:
    """The name and the value of a declaration or an assignment."""
    name = first_field(variable, "left", "name", "pattern") or variable
    after_sign = (sign.next() for sign in variable.children() if sign.kind() == "=")
    return name.text(), first_field(variable, "right", "value") or next(after_sign, None)


def spelling(code: str, comment_start: str = "//") -> str:
    """The same for code that a formatter has been over."""
    tokens = filter(None, _TOKENS[comment_start].findall(code))
    text = "".join(
        f'"{token[1:-1]}"' if token[0] in "'`" and len(token) > 1 else token for token in tokens
    )
    return re.sub(r",(?=[)\]}])", "", text)


def kind_rules(kinds: Iterable[str]) -> list[Rule]:
    return [{"kind": kind} for kind in kinds]
