"""Small faults to put in a statement, and what a change took out, to put back."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

from ast_grep_py import SgNode

from crewgate.analysis.files.nodes import (
    end_of,
    field_text,
    line_of,
    parent_of,
    parts,
    spelling,
    squeeze,
    start_of,
)
from crewgate.analysis.mutation import go
from crewgate.analysis.mutation.grammars import GO, Grammar
from crewgate.analysis.mutation.statements import ASSIGNMENTS, CALLS, DECLARATIONS, Statement

_MOST_A_STATEMENT = 3
_OPERATIONS = ("comparison_operator", "boolean_operator", "binary_operator", "binary_expression")
_CONDITIONAL = ("if_statement", "elif_clause", "while_statement")
_DROPPED = (
    *("raise_statement", "throw_statement", "continue_statement", "delete_statement"),
    *("assignment_statement", "inc_statement", "dec_statement", "send_statement", "go_statement"),
)
TEXT = ("string", "template_string", "concatenated_string", "interpreted_string_literal")
_EMPTY = ("None", "null", "undefined", "NotImplemented")
_BOUNDS = ("<", "<=", ">", ">=")
_EQUALITY = ("==", "!=", "===", "!==", "is", "is not", "in", "not in")
_REFUSES = re.compile(r"\b(?:raise|throw)\b")


class Mutant(NamedTuple):
    line: int
    start: int
    end: int
    text: str  # what takes the place of the source between them
    old: str  # empty: what the change removed is put back
    new: str | None  # none: the statement is dropped

    def applied_to(self, source: str) -> str:
        return source[: self.start] + self.text + source[self.end :]


def mutants_of(statement: Statement, grammar: Grammar, old_code: str) -> list[Mutant]:
    """The coarsest first. What `old_code` already had is not this change's to prove."""
    whole = list(_of_the_whole(statement.node, grammar))
    if grammar is GO and go.returns_an_error(statement.node):
        return whole
    parts_of_it = (
        mutant
        for node in statement.own
        for mutant, around in _of_a_part(node, grammar)
        if spelling(_untyped(around), grammar.comment_start) not in old_code
        and not any(mutant.start == other.start and mutant.text == other.text for other in whole)
    )
    return [*whole, *islice(parts_of_it, _MOST_A_STATEMENT - len(whole))]


def _untyped(node: SgNode) -> str:
    """As a statement's code has it, which leaves annotations out."""
    return node.text().replace(field_text(node, "type"), "", 1)


def is_arrow_value(node: SgNode) -> bool:
    return parent_of(node).kind() == "arrow_function" and node.kind() != "statement_block"


def _of_the_whole(node: SgNode, grammar: Grammar) -> Iterator[Mutant]:
    kind, inner = node.kind(), parts(node)
    dropped = replaced(node, grammar.no_statement.format(node.text()))._replace(new=None)
    if is_arrow_value(node):
        yield from _other_result(node, grammar)
    elif kind in _CONDITIONAL and (condition := _bare(node.field("condition") or node)):
        if condition.text() not in grammar.swaps and not go.checks_for_an_error(node):
            yield replaced(condition, grammar.negation.format(condition.text()))
    elif kind == "return_statement" and grammar is GO:
        if other := go.other_result(node):
            yield replaced(other[0], other[1])._replace(new=squeeze(other[2]))
    elif kind == "return_statement" and inner:
        yield from _other_result(inner[0], grammar)
    elif kind in _DROPPED:
        yield dropped
    elif kind == "expression_statement" and inner:
        value = inner[0].field("right") if inner[0].kind() in ASSIGNMENTS else None
        is_start_value = value is not None and value.text() in (*_EMPTY, *grammar.swaps)
        is_constructor = inner[0].kind() in CALLS and node.text().startswith("super(")
        if not is_start_value and not is_constructor:
            yield dropped
    elif kind in DECLARATIONS:
        declarator = node.find(kind="variable_declarator")
        is_own = declarator is not None and line_of(declarator) == line_of(node)
        value = declarator.field("value") if declarator and is_own else None
        if value and "function" not in value.kind():
            yield from _other_result(value, grammar)


def _other_result(value: SgNode, grammar: Grammar) -> Iterator[Mutant]:
    text = value.text()
    is_test = _operator_of(_bare(value)) in (*_BOUNDS, *_EQUALITY) or text.startswith(("not ", "!"))
    if text in grammar.swaps:
        yield replaced(value, grammar.swaps[text])
    elif is_test:
        yield replaced(value, grammar.negation.format(text))
    elif text not in _EMPTY:
        yield replaced(value, grammar.nothing)


def _of_a_part(node: SgNode, grammar: Grammar) -> Iterator[tuple[Mutant, SgNode]]:
    """Each with the expression that gives it its meaning."""
    parent, operator = parent_of(node), _operator_of(node)
    if operator in grammar.swaps and _is_worth_swapping(node, operator):
        left, right = parts(node)
        span = end_of(left), start_of(right)
        other = grammar.swaps[operator]
        yield Mutant(line_of(left), *span, f" {other} ", operator, other), node
    elif node.kind() in ("true", "false") and parent.kind() not in _CONDITIONAL:
        yield replaced(node, grammar.swaps[node.text()]), parent
    elif node.kind() in ("integer", "number", "int_literal") and node.text().isdecimal():
        # Moving a bound by one is the same fault as swapping its operator.
        if _operator_of(parent) not in (*_BOUNDS, "+", "-"):
            yield replaced(node, str(int(node.text()) + 1)), parent
    elif node.kind() in ("conditional_expression", "ternary_expression"):
        condition = node.field("condition") or parts(node)[1]
        yield replaced(condition, grammar.negation.format(condition.text())), condition


def _is_worth_swapping(node: SgNode, operator: str) -> bool:
    holder = parent_of(node)
    while holder.kind() in ("parenthesized_expression", "expression_list"):
        holder = parent_of(holder)
    if operator in _EQUALITY:  # where it is the whole condition or result, that is negated already
        whole = (*_CONDITIONAL, "return_statement", "conditional_expression", "ternary_expression")
        return holder.kind() not in whole
    if operator in _BOUNDS:
        return not _picks_the_larger(node, holder)
    return not any(side.kind() in TEXT for side in parts(node))


def _picks_the_larger(comparison: SgNode, holder: SgNode) -> bool:
    """As `if n > most: most = n` does. Between equal values, either choice is the same."""
    sides = {side.text() for side in parts(comparison)}
    if holder.kind() in ("conditional_expression", "ternary_expression"):
        return sides <= {each.text() for each in parts(holder)}
    body = squeeze(field_text(holder, "consequence")).strip("{}; ")
    return set(body.split(" = ")) == sides or body in {f"return {side}" for side in sides}


def _operator_of(node: SgNode) -> str:
    if node.kind() not in _OPERATIONS or len(parts(node)) != 2:
        return ""
    return " ".join(squeeze(each.text()) for each in node.children() if not each.is_named())


def _bare(node: SgNode) -> SgNode:
    while node.kind() == "parenthesized_expression" and len(parts(node)) == 1:
        node = parts(node)[0]
    return node


def replaced(node: SgNode, text: str) -> Mutant:
    return Mutant(
        line_of(node), start_of(node), end_of(node), text, squeeze(node.text()), squeeze(text)
    )


def put_back(
    old: Sequence[Statement], new: Sequence[Statement], text: str, brought: Sequence[Statement]
) -> Iterator[tuple[Statement, Mutant]]:
    """Each with the statement of the new `text` that it stood beside.

    `brought` is all that is new in the change, where a guard may have moved or been rewritten.
    """
    moved = {each.code for each in brought}
    is_rewritten = any(_REFUSES.match(each.node.text()) for each in brought)
    was, now = ([each.code for each in side] for side in (old, new))
    for step, first, last, start, _ in SequenceMatcher(
        None, was, now, autojunk=False
    ).get_opcodes():
        gone = old[first:last] if step != "equal" else ()
        loses_a_refusal = not is_rewritten and any(
            _REFUSES.match(statement.node.text()) for statement in gone
        )
        depth = min((each.depth for each in gone), default=0)
        for statement in (each for each in gone if each.depth == depth and each.code not in moved):
            is_guard = loses_a_refusal and _REFUSES.search(statement.node.text())
            is_lost = _has_an_effect(statement) and (step == "delete" or is_guard)
            if is_lost and (found := _inserted(statement, new, start, text)):
                yield found


def _has_an_effect(statement: Statement) -> bool:
    """Unlike an assignment or a definition, which may just have been unused."""
    kind, inner = statement.node.kind(), parts(statement.node)
    if kind == "expression_statement":
        return inner[0].kind() in (*CALLS, "await", "await_expression")
    # An `if` around nothing but logging is as exempt as the logging.
    acts = re.search(r"\b(?:raise|throw|return|continue|break)\b", statement.node.text())
    return kind in ("if_statement", "raise_statement", "throw_statement") and bool(acts)


def _inserted(
    gone: Statement, new: Sequence[Statement], position: int, text: str
) -> tuple[Statement, Mutant] | None:
    code = gone.node.text()
    following = (each for each in new[position : position + 1] if each.depth == gone.depth)
    if beside := next(following, None):
        at, added = start_of(beside.node), f"{code}\n{_indent(beside, text)}"
    else:
        beside = next((each for each in reversed(new[:position]) if each.depth <= gone.depth), None)
        if beside is None or beside.depth != gone.depth:
            return None
        at, added = end_of(beside.node), f"\n{_indent(beside, text)}{code}"
    return beside, Mutant(beside.line, at, at, added, "", squeeze(code))


def _indent(statement: Statement, text: str) -> str:
    line = text[: start_of(statement.node)].rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip())]
