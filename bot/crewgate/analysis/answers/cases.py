"""Where a function gives a fixed result for a fixed input: branches, switches and lookup tables."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.answers.branches import Branch, of_arm, of_branch, of_lookup
from crewgate.analysis.answers.conditions import (
    Alternative,
)
from crewgate.analysis.answers.literals import Scalar
from crewgate.analysis.nodes import ancestors, field_text, line_of, of_kinds
from crewgate.analysis.source import Source
from crewgate.analysis.suites.scoped import Scoped


class SpecialCase(NamedTuple):
    function: str
    line: int
    inputs: Alternative
    result: tuple[Scalar, ...]  # empty for a truth value, nothing, or an error
    is_in_table: bool  # or in a switch

    @property
    def values(self) -> tuple[Scalar, ...]:
        return tuple(value for it in self.inputs for value in it.value)


class _Grammar(NamedTuple):
    """Kinds of node."""

    branches: str
    arms: str
    lookups: str
    bindings: str


_SCRIPT = _Grammar(
    "if_statement ternary_expression return_statement arrow_function",
    "switch_case",
    "subscript_expression call_expression",
    "variable_declarator",
)
_GRAMMARS = {
    "python": _Grammar(
        "if_statement elif_clause conditional_expression return_statement",
        "case_clause",
        "subscript call",
        "assignment",
    ),
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "go": _Grammar(
        "if_statement return_statement",
        "expression_case",
        "index_expression",
        "var_spec short_var_declaration",
    ),
    "java": _Grammar(
        "if_statement ternary_expression return_statement",
        "switch_label",
        "method_invocation",
        "variable_declarator",
    ),
    "rust": _Grammar("if_expression", "match_arm", "index_expression", "let_declaration"),
}
_LOOKUP = r"(?:\]|\.(?:get|getOrDefault)\s*\([\s\S]*)$"


def special_cases(source: Source) -> list[SpecialCase]:
    """Raises Unreadable."""
    return source.derive(_special_cases)


def _special_cases(source: Source) -> list[SpecialCase]:
    root, grammar = source.root, _GRAMMARS[source.language or ""]
    values = _constants(root, grammar)
    found: list[SpecialCase] = []
    is_input = cache(_is_input)

    def add(place: SgNode, branches: Iterator[Branch], is_in_table: bool = True) -> None:
        fixed = [
            (at, it, result) for at, ways, result in branches for it in ways if result is not None
        ]
        function = _function_around(place) if fixed else None
        if function:
            name = _name(function)
            found.extend(
                SpecialCase(name, line_of(at), inputs, result, is_in_table)
                for at, inputs, result in fixed
                if all(is_input(it.subject, function) for it in inputs)
            )

    compares = r"[=!]=|\bin\b|[eE]qual|\.includes|\.has\("
    for node in root.find_all(
        any=[{"kind": it} for it in grammar.branches.split()], regex=compares
    ):
        add(node, of_branch(node, values), is_in_table=False)
    for node in of_kinds(root, grammar.arms):
        add(node, of_arm(node, values))
    for node in root.find_all(any=[{"kind": it} for it in grammar.lookups.split()], regex=_LOOKUP):
        add(node, of_lookup(node, values))
    return list(dict.fromkeys(found))


def _constants(root: SgNode, grammar: _Grammar) -> Scoped:
    """The variables that may hold a table."""
    values = Scoped()
    kinds = grammar.bindings.split()
    for node in root.find_all(any=[{"kind": it} for it in kinds], regex=r"[\[{(,]"):
        name = field_text(node, "left") or field_text(node, "name")
        if value := node.field("right") or node.field("value"):
            values.declare(name, _function_around(node) or root, value)
    return values


def _function_around(node: SgNode) -> SgNode | None:
    around = (node, *ancestors(node))
    return next((it for it in around if it.field("body") and _parameters(it) is not None), None)


def _parameters(node: SgNode) -> str | None:
    listed = node.field("parameters") or (
        node.kind() == "arrow_function" and node.field("parameter")
    )
    return field_text(node, "receiver") + listed.text() if listed else None


def _name(function: SgNode) -> str:
    for node in (function, *ancestors(function)):
        if name := field_text(node, "name") or field_text(node, "key") or field_text(node, "left"):
            return name.rpartition(".")[2]
    return "default"


def _is_input(subject: str, function: SgNode) -> bool:
    """Whether it is a parameter, a part of one or a local variable, and not arithmetic on them."""
    if re.search(
        r"[%*/&+-]|\blen\(|\.(?:length|size)\b|\btypeof\b", re.sub(r"""(["']).*?\1""", "", subject)
    ):
        return False
    words = set(re.findall(r"[^\W\d]\w*", subject))
    declared = re.findall(r"(\w+)\s*(?::[^=\n]*)?=(?!=)", field_text(function, "body"))
    return not words.isdisjoint(
        [*re.findall(r"\w+", _parameters(function) or ""), *declared, "this"]
    )
