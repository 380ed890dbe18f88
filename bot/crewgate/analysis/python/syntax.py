"""Python's statements, argument lists and string literals."""

import re
import unicodedata
from collections.abc import Iterator

from ast_grep_py import SgNode

from crewgate.analysis.files.nodes import field_text, parent_of, parts
from crewgate.analysis.python.scopes import name_of
from crewgate.base.lazy import lazy_regex

DEFINITIONS = ("function_definition", "class_definition")
_COMPOUND = ("block", "decorated_definition", "if_statement", "try_statement", "with_statement")
_ESCAPE = lazy_regex(
    r"\\(?:(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})|([0-7]{1,3})|N\{([^}]*)\}|(.))",
    re.DOTALL,
)


def statements(body: SgNode | None) -> Iterator[SgNode]:
    """Those of one scope, through `if`, `try`, `with` and decorators."""
    for node in parts(body):
        if node.kind() in _COMPOUND or node.kind().endswith("_clause"):
            yield from statements(node)
        elif node.kind() != "decorator":
            yield node


def decorators(definition: SgNode) -> list[SgNode]:
    """Their expressions."""
    holder = parent_of(definition)
    found = parts(holder) if holder.kind() == "decorated_definition" else []
    return [parts(child)[0] for child in found if child.kind() == "decorator"]


def last_name(node: SgNode) -> str:
    """`skip` for `pytest.mark.skip(...)`, and `Protocol` for `typing.Protocol[T]`."""
    while inner := {"call": node.field("function"), "subscript": node.field("value")}.get(
        node.kind()
    ):
        node = inner
    return field_text(node, "attribute") if node.kind() == "attribute" else node.text()


def base_names(definition: SgNode) -> list[str]:
    listed = parts(definition.field("superclasses"))
    return [last_name(base) for base in listed if base.kind() != "keyword_argument"]


def assignment_in(statement: SgNode) -> SgNode | None:
    inner = statement.child(0) if statement.kind() == "expression_statement" else statement
    return inner if inner and inner.kind() == "assignment" else None


def unescape(content: str) -> str:
    """Undo the escapes that can spell a name."""
    return _ESCAPE.sub(_character, content)


def _character(escape: re.Match[str]) -> str:
    hexadecimal, octal, name, other = escape.groups()
    if hexadecimal or octal:
        return chr(int(hexadecimal[1:], 16) if hexadecimal else int(octal, 8))
    if other == "\n":
        return ""
    try:
        return unicodedata.lookup(name) if name else escape[0]
    except KeyError:
        return escape[0]


def positional_arguments(call: SgNode) -> list[SgNode]:
    arguments = call.field("arguments")
    if arguments is not None and arguments.kind() == "generator_expression":
        return [arguments]
    return [node for node in parts(arguments) if node.kind() != "keyword_argument"]


def argument(call: SgNode, position: int | None, keyword: str = "") -> SgNode | None:
    positional = positional_arguments(call)
    if position is not None and position < len(positional):
        return positional[position]
    for node in parts(call.field("arguments")):
        if node.kind() == "keyword_argument" and name_of(node.field("name")) == keyword:
            return node.field("value")
    return None
