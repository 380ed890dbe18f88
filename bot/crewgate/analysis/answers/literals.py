"""The strings and numbers in code of any language, with nothing left of their spelling."""

import re
from contextlib import suppress

from ast_grep_py import SgNode

from crewgate.analysis.javascript.literals import unescape
from crewgate.analysis.nodes import line_of, of_kinds, parts
from crewgate.analysis.source import Source

Scalar = str | float  # a number has no sign

# By language: the kinds of node that are strings, and those that are numbers.
_SCRIPT = ("string template_string", "number")
_KINDS = {
    "python": ("string", "integer float"),
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "go": ("interpreted_string_literal raw_string_literal", "int_literal float_literal"),
    "java": ("string_literal", "decimal_integer_literal decimal_floating_point_literal"),
    "rust": ("string_literal raw_string_literal", "integer_literal float_literal"),
}
_STRINGS = {kind for strings, _ in _KINDS.values() for kind in strings.split()}
_NUMBERS = {kind for _, numbers in _KINDS.values() for kind in numbers.split()}
_QUOTED = re.compile(r"(\w*)(#*)(\"\"\"|'''|[\"'`])(.*)\3\2", re.DOTALL)
_NUMBER_SUFFIX = re.compile(r"_|(?:[iuf](?:\d+|size)|[nLlfFdD])$")
_VARIABLES = ("identifier", "shorthand_property_identifier", "this", "self")
_NAMING_FIELDS = ("function", "constructor", "name", "type", "macro")
_CONSTRUCTOR = re.compile(r"\w+|(?:\w+(?:\.|::))+(?:[A-Z]\w*|date\w*|time\w*|array|from)")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "literal_element")
_IN_SERIALISED = re.compile(r""""([^"]*)"|'([^']*)'|(\d+(?:\.\d+)?)""")


def scalars(node: SgNode) -> tuple[Scalar, ...] | None:
    """Those of an expression such as `[1, Decimal("2")]`. None if it reads a variable."""
    kind = node.kind()
    if kind in _STRINGS or kind in _NUMBERS:
        is_computed = any(
            it.kind() in ("interpolation", "template_substitution") for it in parts(node)
        )
        return None if is_computed else (_scalar(node),)
    if kind in _VARIABLES:
        return () if node.text() in ("undefined", "None") else None
    names = [node.field(it) for it in _NAMING_FIELDS]
    if names[0] and not _CONSTRUCTOR.fullmatch(names[0].text()):
        names[0] = None  # a method, whose receiver may be a variable
    found: list[Scalar] = []
    for part in parts(node):
        if not any(part == it for it in names if it):
            if (inner := scalars(part)) is None:
                return None
            found += inner
    return tuple(found)


def lines_by_scalar(source: Source) -> dict[Scalar, list[int]]:
    """Raises Unreadable."""
    lines: dict[Scalar, list[int]] = {}
    for node in of_kinds(source.root, *" ".join(_KINDS[source.language or ""]).split()):
        lines.setdefault(_scalar(node), []).append(line_of(node))
    return lines


def string_kinds(language: str) -> list[str]:
    return _KINDS[language][0].split()


def deserialised(text: str) -> tuple[Scalar, ...]:
    """The scalars of `"[1, 'a']"`."""
    return tuple(float(n) if n else one or other for one, other, n in _IN_SERIALISED.findall(text))


def unwrapped(node: SgNode) -> SgNode:
    while parts(node) and (
        node.kind() in _WRAPPERS or (node.kind() == "expression_list" and len(parts(node)) == 1)
    ):
        node = parts(node)[0]
    return node


def _scalar(node: SgNode) -> Scalar:
    text = node.text()
    if quoted := _QUOTED.fullmatch(text):
        is_raw = "r" in quoted[1].lower() or node.kind() == "raw_string_literal"
        return quoted[4] if is_raw else unescape(quoted[4])
    with suppress(ValueError, OverflowError):
        return float(int(text, 0))
    with suppress(ValueError):
        return abs(float(_NUMBER_SUFFIX.sub("", text)))
    return text
