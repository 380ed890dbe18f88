"""Whether a piece of a Python test can fail it."""

import re

from ast_grep_py import SgNode

from crewgate.analysis.files.nodes import field_text, has_token, parts, spelling
from crewgate.analysis.python.syntax import last_name, positional_arguments

_ASSERTING = re.compile(
    r"_?(?:assert|check|verify|expect)(?:[A-Z_]\w*)?|raises|warns|fail\w*|deprecated_call|approve"
)
_BUILT_IN = re.compile(
    r"assert[A-Z]\w*|assert_(?:not_|any_|has_)?(?:call|await)\w*|raises|warns|fail\w*"
)
_NOT_ASSERTING = ("check_output", "check_call")
_CATCHES_FAILURES = re.compile(r"\b(?:AssertionError|Exception|BaseException)\b")
_VARIABLE = ("identifier", "call", "attribute", "await")


def spelt(node: SgNode) -> str:
    return spelling(unwrapped(node).text(), "#")


def unwrapped(node: SgNode) -> SgNode:
    while node.kind() == "parenthesized_expression" and parts(node):
        node = parts(node)[0]
    return node


def is_literal(node: SgNode) -> bool:
    return node.kind() not in _VARIABLE and not node.find(
        any=[{"kind": kind} for kind in _VARIABLE]
    )


def truth(node: SgNode | None) -> bool | None:
    """The value that a condition has whatever the code does, if it has one."""
    if node is None:
        return None
    node = unwrapped(node)
    kind, inner = node.kind(), parts(node)
    if kind == "not_operator":
        return None if (value := truth(inner[0])) is None else not value
    if kind == "boolean_operator":
        decisive, values = has_token(node, "or"), {truth(part) for part in inner}
        return decisive if decisive in values else None if None in values else not decisive
    if kind == "comparison_operator" and len(inner) == 2:
        if all(map(is_literal, inner)):
            return has_token(node, "==", "is") <= (spelt(inner[0]) == spelt(inner[1]))
        is_reflexive = has_token(node, "==", "is", "<=", ">=") and spelt(inner[0]) == spelt(
            inner[1]
        )
        is_a_size = re.fullmatch(r"len\(.*\)>=0", spelt(node))
        return True if is_reflexive or is_a_size else None
    if kind in ("lambda", "generator_expression"):
        return True
    if kind in ("tuple", "list", "dictionary", "set"):
        return bool(inner)
    if kind in ("true", "false", "none", "integer", "float", "string", "ellipsis"):
        return spelt(node) not in ("False", "None", "0", '""')
    return None


def conjuncts(condition: SgNode) -> list[SgNode]:
    """`assert a and b` makes two checks."""
    node = unwrapped(condition)
    if node.kind() == "boolean_operator" and has_token(node, "and"):
        return [inner_part for part in parts(node) for inner_part in conjuncts(part)]
    return [] if truth(node) else [node]


def is_assertion(call: SgNode, name: str) -> bool:
    if not _ASSERTING.fullmatch(name) or name in _NOT_ASSERTING:
        return False
    receiver = field_text(call.field("function") or call, "object")
    if not name.startswith("assert") and receiver not in ("", "self", "cls", "pytest"):
        return False  # a method of the code under test
    arguments = positional_arguments(call)[:2]
    if name in ("assertTrue", "assertFalse") and arguments:
        return truth(arguments[0]) is not (name == "assertTrue")
    if is_built_in(name) and name.startswith("assert") and name[6:7].isupper() and arguments:
        is_reflexive = len(arguments) == 2 and len(set(map(spelt, arguments))) == 1
        is_named = "Warns" in name or "Logs" in name or "Num" in name or "Template" in name
        return is_named or not (is_reflexive or all(map(is_literal, arguments)))
    return True


def is_built_in(name: str) -> bool:
    return bool(_BUILT_IN.fullmatch(name))


def swallows_failures(node: SgNode) -> bool:
    """Of a `try` or a `with` statement."""
    if node.kind() == "with_statement":
        calls = (call for clause in parts(node)[:1] for call in clause.find_all(kind="call"))
        catching = (
            call for call in calls if last_name(call) in ("suppress", "raises", "assertRaises")
        )
        return any(_CATCHES_FAILURES.search(call.text()) for call in catching)
    for clause in parts(node):
        if clause.kind() == "finally_clause" and clause.find(kind="return_statement"):
            return True
        if clause.kind() in ("except_clause", "except_group_clause"):
            *caught, block = parts(clause)
            if not caught or _CATCHES_FAILURES.search(caught[0].text()):
                return not re.search(
                    r"(?m)^\s*(?:raise|assert|\w+\.(?:fail|assert\w+))\b", block.text()
                )
    return False
