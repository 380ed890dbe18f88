"""The inputs and the fixed result of one branch, one arm of a switch, or each entry of a table."""

import re
from collections.abc import Iterator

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
from crewgate.analysis.nodes import ancestors, parent_of, parts
from crewgate.analysis.suites.scoped import Scoped

_BLOCKS = ("block", "statement_block", "statement_list", "expression_statement", "else_clause")
_RESULTS = ("return_statement", "return_expression", "yield", "yield_expression", "yield_statement")
_ASSIGNMENTS = ("assignment", "assignment_expression", "assignment_statement")
_ERRORS = ("raise_statement", "throw_statement")
_PATTERNS = ("union_pattern", "or_pattern", "case_pattern", "match_pattern")

# Its place, the inputs that lead to it, and its result if that is fixed.
Branch = tuple[SgNode, list[Alternative], tuple[Scalar, ...] | None]


def of_branch(node: SgNode, values: Scoped) -> Iterator[Branch]:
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


def of_arm(arm: SgNode, values: Scoped) -> Iterator[Branch]:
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


def of_lookup(node: SgNode, values: Scoped) -> Iterator[Branch]:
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
