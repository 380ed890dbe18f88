"""Where a function gives a fixed result for a fixed input: branches, switches and lookup tables."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.answers.conditions import (
    Alternative,
    Equality,
    alternatives,
    callee_and_arguments,
    contents,
    equal,
)
from crewgate.analysis.answers.literals import Scalar, scalars, unwrapped
from crewgate.analysis.nodes import ancestors, field_text, line_of, of_kinds, parent_of, parts
from crewgate.analysis.source import Source
from crewgate.analysis.suites.scoped import Scoped


class SpecialCase(NamedTuple):
    function: str
    line: int
    inputs: Alternative
    result: tuple[Scalar, ...]  # empty for a truth value, nothing, or an error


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
_BLOCKS = ("block", "statement_block", "statement_list", "expression_statement", "else_clause")
_RESULTS = ("return_statement", "return_expression", "yield", "yield_expression", "yield_statement")
_ASSIGNMENTS = ("assignment", "assignment_expression", "assignment_statement")
_ERRORS = ("raise_statement", "throw_statement")
_PATTERNS = ("union_pattern", "or_pattern", "case_pattern", "match_pattern")
_LOOKUP = r"(?:\]|\.(?:get|getOrDefault)\s*\([\s\S]*)$"

_Branch = tuple[SgNode, list[Alternative], tuple[Scalar, ...] | None]


def special_cases(source: Source) -> list[SpecialCase]:
    """Raises Unreadable."""
    return source.derive(_special_cases)


def _special_cases(source: Source) -> list[SpecialCase]:
    root, grammar = source.root, _GRAMMARS[source.language or ""]
    values = _constants(root, grammar)
    found: list[SpecialCase] = []

    def add(place: SgNode, branches: Iterator[_Branch]) -> None:
        fixed = [
            (at, it, result) for at, ways, result in branches for it in ways if result is not None
        ]
        function = _function_around(place) if fixed else None
        if function:
            name = _name(function)
            found.extend(
                SpecialCase(name, line_of(at), inputs, result)
                for at, inputs, result in fixed
                if all(_is_input(it.subject, function) for it in inputs)
            )

    compares = r"[=!]=|\bin\b|[eE]qual|\.includes|\.has\("
    for node in root.find_all(
        any=[{"kind": it} for it in grammar.branches.split()], regex=compares
    ):
        add(node, _of_branch(node, values))
    for node in of_kinds(root, grammar.arms):
        add(node, _of_arm(node, values))
    for node in root.find_all(any=[{"kind": it} for it in grammar.lookups.split()], regex=_LOOKUP):
        add(node, _of_lookup(node, values))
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


def _of_branch(node: SgNode, values: Scoped) -> Iterator[_Branch]:
    kind, inner = node.kind(), parts(node)
    if kind in ("return_statement", "arrow_function"):
        yield node, alternatives(inner[-1], values), ()
        return
    condition, then, otherwise = map(node.field, ("condition", "consequence", "alternative"))
    if kind == "conditional_expression":
        then, condition, otherwise = inner
    if condition and then:
        if ways := alternatives(condition, values):
            yield node, ways, _result(then)
        elif ways := alternatives(condition, values, holds=False):
            is_guard = not otherwise and re.search(r"\breturn\b", then.text())
            after = (
                next((it for it in node.next_all() if "comment" not in it.kind()), None)
                if is_guard
                else otherwise
            )
            yield node, ways, _result(after) if after else None


def _of_arm(arm: SgNode, values: Scoped) -> Iterator[_Branch]:
    switch = next(
        it
        for it in ancestors(arm)
        if re.match(r"(?:\w+_)?(?:switch|match)_(?:statement|expression)", it.kind())
    )
    subjects = switch.field_children("subject")
    subject = subjects[0] if subjects else switch.field("value") or switch.field("condition")
    if arm.kind() == "switch_label":
        labels, holder = parts(arm), parent_of(arm)
    elif arm.kind() == "case_clause":
        labels, holder = [it for it in parts(arm) if it.kind() == "case_pattern"], arm
    else:
        label = arm.field("pattern") or arm.field("value") or arm
        labels, holder = parts(label) if label.kind() == "expression_list" else [label], arm
    while len(parts(holder)) == 1 and (following := holder.next()):  # it falls through
        holder = following
    body = [it for it in parts(holder) if it.kind() != "break_statement"]
    ways: list[Alternative] = []
    if len(subjects) > 1:
        given = [(it.text(), scalars(label)) for it, label in zip(subjects, labels, strict=False)]
        ways = [tuple(Equality(name, value) for name, value in given if value)]
    elif subject is None or unwrapped(subject).text() == "true":
        ways = [it for label in labels for it in alternatives(label, values)]
    else:
        ways = [it for label in labels for one in _options(label) for it in equal(subject, one)]
    yield arm, ways, _result(body[-1]) if body else None


def _options(pattern: SgNode) -> list[SgNode]:
    if pattern.kind() in _PATTERNS:
        return [it for part in parts(pattern) for it in _options(part)]
    return [pattern]


def _of_lookup(node: SgNode, values: Scoped) -> Iterator[_Branch]:
    if node.field("arguments"):
        table, _, keys = callee_and_arguments(node)
        keys = keys[:1]
    else:
        table, *keys = (it for it in parts(node) if it.kind() != "optional_chain")
    if not (table and keys):
        return
    name = re.sub(r"^(?:self|cls|this)\.", "", table.text())
    ways: list[Alternative]
    for key, value in _entries(values.seen_from(table, name) or table):
        if key.kind() == "property_identifier":
            ways = [(Equality(keys[0].text(), (key.text(),)),)]
        elif len(keys) > 1:
            ways = [
                tuple(
                    Equality(it.text(), (one,))
                    for it, one in zip(keys, scalars(key) or (), strict=False)
                )
            ]
        else:
            ways = equal(keys[0], key)
        yield key, ways, scalars(value)


def _entries(table: SgNode) -> Iterator[tuple[SgNode, SgNode]]:
    if table.text().startswith("Map.of("):
        given = parts(table.field("arguments"))
        yield from zip(given[::2], given[1::2], strict=False)
        return
    listed = contents(table)
    for entry in parts(listed.field("body") or listed):
        is_pair = entry.kind() in ("pair", "keyed_element") or (
            entry.kind() in ("array", "tuple") and listed != unwrapped(table)
        )
        if is_pair and len(pair := parts(entry)) == 2:
            yield unwrapped(pair[0]), pair[1]


def _result(node: SgNode) -> tuple[Scalar, ...] | None:
    """What a branch ends with, if that is fixed."""
    while node.kind() in _BLOCKS:
        inner = [it for it in parts(node) if it.kind() != "break_statement"]
        if not inner:
            return None
        node = inner[-1]
    kind = node.kind()
    if kind in _ERRORS:
        return ()
    if kind in _ASSIGNMENTS:
        return scalars(node.field("right") or node)
    if kind.endswith("_statement") and kind not in _RESULTS:
        return None
    is_an_action = node.field("arguments") and parent_of(node).kind() == "expression_statement"
    return None if is_an_action else scalars(node)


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
