"""The syntax of every language as one small set of forms. `forms.toml` says how to write them."""

from __future__ import annotations

import re
import tomllib
from functools import cache
from pathlib import Path

from ast_grep_py import SgNode

from crewgate.analysis.files.languages import pack_named
from crewgate.analysis.files.nodes import line_of, parts

Grammar = dict[str, tuple[str, dict[str, str]]]  # for each kind: its form, and each role's selector
_OTHER: tuple[str, dict[str, str]] = ("other", {"items": ":"})


class CodeForm:
    """A node, whose parts are looked up only when they are needed."""

    __slots__ = ("_grammar", "_roles", "_selectors", "_words", "kind", "memo", "node", "op")

    def __init__(self, node: SgNode, grammar: Grammar) -> None:
        while True:
            self.kind = node.kind()
            self.op, self._selectors = grammar.get(self.kind, _OTHER)
            # A wrapper, or a list of one, stands for what it holds.
            inner = _select(node, self._selectors["items"]) if self.op in ("wrap", "row") else []
            if len(inner) != 1:
                break
            node = inner[0]
        self.op = {"wrap": "block", "row": "list"}.get(self.op, self.op)
        self.node, self._grammar = node, grammar
        self._roles: dict[str, list[CodeForm]] = {}
        self._words: dict[str, str] = {}
        self.memo: object = None

    def all(self, role: str = "items") -> list[CodeForm]:
        if role not in self._roles:
            selector = self._selectors.get(role)
            nodes = _select(self.node, selector) if selector else []
            self._roles[role] = [CodeForm(node, self._grammar) for node in nodes]
        return self._roles[role]

    def one(self, role: str) -> CodeForm | None:
        return next(iter(self.all(role)), None)

    def word(self, role: str) -> str:
        """The text of a name, without its sign or its quotes."""
        if role not in self._words:
            selector = self._selectors.get(role)
            nodes = _select(self.node, selector) if selector else []
            self._words[role] = bare(nodes[0].text()) if nodes else ""
        return self._words[role]

    @property
    def text(self) -> str:
        return self.node.text()

    @property
    def line(self) -> int:
        return line_of(self.node)

    @property
    def operators(self) -> list[str]:
        """The signs between its operands."""
        signs = [
            each.text()
            for each in self.node.children()
            if not each.is_named() or each.kind() in ("bang", "test_operator")
        ]
        return [" ".join(sign.split()) for sign in signs]

    def reread(self, node: SgNode) -> CodeForm:
        return CodeForm(node, self._grammar)


def bare(name: str) -> str:
    return name.strip("`$\\").partition("<")[0]


@cache
def grammar_of(language: str) -> Grammar:
    rules = pack_named(language).tests
    assert rules
    shared = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    grammar: Grammar = {}
    for kinds, description in (*shared.items(), *rules.forms.items()):
        op, *roles = description.split()
        selectors = {"items": ":"} | dict(role.split("=", 1) for role in roles)
        grammar |= dict.fromkeys(kinds.split(), (op, selectors))
    return grammar


def _select(node: SgNode, selector: str) -> list[SgNode]:
    for choice in _parsed(selector):
        found = []
        for steps in choice:
            nodes = [node]
            for step in steps:
                nodes = [inner for each in nodes for inner in _step(each, step)]
            found += nodes
        if found:
            return found
    return []


@cache
def _parsed(selector: str) -> list[list[list[str]]]:
    return [[path.split("/") for path in choice.split("+")] for choice in selector.split("|")]


def _step(node: SgNode, step: str) -> list[SgNode]:
    if step[0].isalpha():
        return [each for each in node.field_children(step) if each.is_named()]
    if step == ".":
        return [node]
    if step[0] == "'":
        signs = (each for each in node.children() if each.text() == step[1:])
        after = (each for sign in signs for each in sign.next_all() if each.is_named())
        return [each for each in after if "comment" not in each.kind()][:1]
    if step[0] == "^":
        before = []
        while (sibling := node.prev()) and re.search(f"{step[1:]}|comment", sibling.kind()):
            before += [node := sibling]
        return [each for each in reversed(before) if each.kind() == step[1:]]
    inner = parts(node)
    if step[0] == "~":
        return [each for each in inner if each.kind() == step[1:]][-1:]
    if step[0] in "@!":
        kinds = step[1:].split(",")
        return [each for each in inner if (each.kind() in kinds) == (step[0] == "@")]
    start, is_range, end = step.partition(":")
    if is_range:
        return inner[int(start) if start else None : int(end) if end else None]
    return inner[int(start) :][:1] if int(start) >= -len(inner) else []
