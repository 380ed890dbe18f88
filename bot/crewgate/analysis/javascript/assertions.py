"""Whether a piece of a jest or vitest test can fail it."""

import re

from ast_grep_py import SgNode

from crewgate.analysis.files.nodes import field_text, parts, spelling

_ASSERTING = re.compile(r"(?:expect|assert|check|verify)[A-Z]\w*|assert|fail")
_NEEDS_MATCHER = ("expect", "expectTypeOf")
_LITERALS = ("true", "false", "null", "undefined", "number", "string")
_TRANSPARENT = ("await_expression", "parenthesized_expression", "non_null_expression")


def spelt(node: SgNode) -> str:
    return spelling(node.text())


def chain(node: SgNode) -> tuple[list[str], list[SgNode]]:
    """The names and the calls of `it.each(rows)(title, body)`, from the left."""
    names: list[str] = []
    calls: list[SgNode] = []
    while True:
        kind = node.kind()
        if kind == "call_expression":
            calls.append(node)
        elif kind == "member_expression":
            names.append(field_text(node, "property"))
        elif kind == "subscript_expression":
            names.append(field_text(node, "index").strip("\"'`"))
        elif kind not in _TRANSPARENT:
            names.append(node.text() if kind in ("identifier", "this") else "")
            return names[::-1], calls[::-1]
        node = node.field("function") or node.field("object") or parts(node)[0]


def arguments(call: SgNode) -> list[SgNode]:
    return parts(call.field("arguments"))


def is_modifier(names: list[str], call: SgNode) -> bool:
    """Whether it skips the tests that it stands in or beside, and declares none of its own."""
    if names[0] == "cy":
        return names[-1] in ("skipOn", "onlyOn")
    is_playwrights = names[:-1] in (["test"], ["it"], ["testInfo"], ["test", "info"])
    has_title = any(
        argument.kind() in ("string", "template_string") for argument in arguments(call)[:1]
    )
    has_body = any("function" in argument.kind() for argument in arguments(call)[1:])
    return is_playwrights and names[-1] in ("skip", "fixme", "fail") and not (has_title or has_body)


def is_assertion(names: list[str], calls: list[SgNode]) -> bool:
    root = names[0]
    if root in _NEEDS_MATCHER:
        if names[1:2] in (["assertions"], ["hasAssertions"], ["fail"], ["unreachable"]):
            return names[1] in ("fail", "unreachable")
        has_subject = field_text(calls[0], "function") in (root, "expect.soft", "expect.poll")
        has_matcher = len(calls) > 1 or names[1:2] in (["to"], ["not"])
        return has_subject and has_matcher and (root != "expect" or not _is_trivial(calls))
    if root == "cy" and names[-1] == "contains":
        return True
    if root == "assert":
        given = arguments(calls[0])[:2]
        is_reflexive = len(given) == 2 and spelt(given[0]) == spelt(given[1])
        return "fail" in names or not (
            is_reflexive or all(argument.kind() in _LITERALS for argument in given)
        )
    return bool(_ASSERTING.fullmatch(root)) or "expect" in names or "should" in names


def _is_trivial(calls: list[SgNode]) -> bool:
    subject, expected = arguments(calls[0])[:1], arguments(calls[-1])[:1] if calls[1:] else []
    if not subject:
        return True
    is_reflexive = bool(expected) and spelt(subject[0]) == spelt(expected[0])
    if subject[0].kind() in _LITERALS:
        # `expect(true).toBe(false)` marks a line that must not be reached.
        return is_reflexive or not expected
    return is_reflexive and "not" not in chain(calls[-1])[0]


def swallows_failures(attempt: SgNode) -> bool:
    handler = attempt.field("handler")
    return handler is not None and is_silent(handler)


def is_silent(handler: SgNode) -> bool:
    """Whether a `catch`, clause or callback, keeps the error from the runner."""
    code = re.sub(r"//.*|/\*[\s\S]*?\*/", "", handler.text())
    return not re.search(r"\b(?:throw|expect|assert|fail|reject)\b|\bdone\b(?!\(\))", code)
