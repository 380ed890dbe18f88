"""Code that nobody expects a test to pin: logging, messages, types and tuning."""

import re

from ast_grep_py import SgNode

from crewgate.analysis.nodes import field_text, parts

CALLS = ("call", "call_expression", "new_expression")
ASSIGNMENTS = (
    *("assignment", "augmented_assignment", "variable_declarator"),
    *("assignment_expression", "augmented_assignment_expression"),
)
_NAMED_VALUES = (
    *("keyword_argument", "pair", "default_parameter", "typed_default_parameter"),
    *("assignment_pattern", "required_parameter", "field_definition", "public_field_definition"),
)
_TYPES = ("type", "type_annotation", "type_arguments", "type_parameters", "decorator")

_QUIET_CALL = re.compile(
    r"(^|\.)[_#]*(\w*logger|log|logging|console|warnings|metrics?|statsd|tracer|std(err|out))\."
    r"|(^|\.)_*(print|pprint|s?echo|log|debug|warn|warning|sleep|flush|close|getLogger|TypeVar)$"
    r"|^(gc\.collect|require|NewType)$",
    re.IGNORECASE,
)
_QUIET_NAME = re.compile(
    r"(^|\.)__\w+__$"
    r"|(^|[._])(msg|message|help|description|hint|stacklevel|maxsize|version)$"
    r"|timeout|delay|interval|backoff|(buffer|chunk|batch|pool)_?size|(cache|memo)\w*\[",
    re.IGNORECASE,
)
_OTHER_MACHINES = re.compile(
    r"\b(TYPE_CHECKING|__name__ *==|version_info|sys\.platform|os\.name|process\.platform"
    r"|require\.main|import\.meta\.main|isEnabledFor)"
)
_MISSING_IMPORT = re.compile(r"except\W+(ImportError|ModuleNotFoundError)\b")
_QUIET_FUNCTIONS = ("__repr__", "__del__")


def is_exempt_block(node: SgNode) -> bool:
    """Whether all that the statement holds is exempt."""
    return bool(
        _OTHER_MACHINES.search(field_text(node, "condition"))
        or (node.kind() == "except_clause" and _MISSING_IMPORT.match(node.text()))
        or (node.kind() == "function_definition" and field_text(node, "name") in _QUIET_FUNCTIONS)
    )


def is_exempt_statement(node: SgNode) -> bool:
    inner = parts(node)
    if node.kind() in ("raise_statement", "throw_statement"):
        return "NotImplemented" in node.text() or "AssertionError" in node.text()
    if node.kind() == "expression_statement" and len(inner) == 1:
        only = parts(inner[0])[-1] if inner[0].kind() in ("await", "await_expression") else inner[0]
        is_annotation = only.kind() == "assignment" and only.field("right") is None
        is_inert = only.kind() in ("string", "concatenated_string", "ellipsis")
        return is_annotation or is_inert or is_exempt_part(only)
    is_declaration = node.kind() in ("lexical_declaration", "variable_declaration")
    return is_declaration and all(is_exempt_part(it) or not it.field("value") for it in inner)


def is_exempt_part(node: SgNode) -> bool:
    kind = node.kind()
    if kind in CALLS:
        return bool(_QUIET_CALL.search(field_text(node, "function")))
    if kind in ASSIGNMENTS or kind in _NAMED_VALUES:
        name = parts(node)[0].text().strip("'\"")
        value = node.field("right") or node.field("value")
        is_tuning = _QUIET_NAME.search(name) and not (value and "function" in value.kind())
        return bool(is_tuning or (value and value.kind() in CALLS and is_exempt_part(value)))
    if kind in ("argument_list", "arguments"):
        call = node.parent() or node
        return (call.parent() or call).kind() in ("raise_statement", "throw_statement")
    return kind in _TYPES
