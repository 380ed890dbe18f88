"""The strings and numbers in code of any language, with nothing left of their spelling."""

import re
import sys
from contextlib import suppress

from ast_grep_py import SgNode

from crewgate.analysis.files.model import Scalar
from crewgate.analysis.files.nodes import line_of, of_kinds, parts
from crewgate.analysis.files.packs import Syntax
from crewgate.analysis.files.source import Source
from crewgate.base.lazy import lazy_regex

_ESCAPE = lazy_regex(
    r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-7]{1,3})|(.))", re.DOTALL
)
_CONTROLS = {"\n": "", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_QUOTED = lazy_regex(r"([\w@]*)(#*)(\"\"\"|'''|[\"'`])(.*)\3\2", re.DOTALL)
_NUMBER_SUFFIX = lazy_regex(r"_|(?:[iuf](?:\d+|size)|[nLlfFdDmM])$")
_VARIABLES = (
    "identifier",
    "shorthand_property_identifier",
    "this",
    "self",
    "simple_identifier",
    "variable_name",
    "instance_variable",
)
_INTERPOLATED = (
    "interpolation",
    "template_substitution",
    "interpolated_identifier",
    "interpolated_expression",
    "variable_name",
)
_NAMING_FIELDS = ("function", "constructor", "name", "type", "macro")
_CONSTRUCTOR = lazy_regex(r"\w+|(?:\w+(?:\.|::))+(?:[A-Z]\w*|date\w*|time\w*|array|from)")


def scalars(node: SgNode, syntax: Syntax) -> tuple[Scalar, ...] | None:
    """Those of an expression such as `[1, Decimal("2")]`. None if it reads a variable."""
    kind = node.kind()
    if kind in _VARIABLES:
        return () if node.text() in ("undefined", "None") else None
    inner = parts(node)
    if kind in syntax.strings or kind in syntax.numbers:
        is_computed = any(part.kind() in _INTERPOLATED for part in inner)
        return None if is_computed else (_scalar(node),)
    names = list(filter(None, map(node.field, _NAMING_FIELDS)))
    if (callee := node.field("function")) and not _CONSTRUCTOR.fullmatch(callee.text()):
        names.remove(callee)  # a method, whose receiver may be a variable
    found: list[Scalar] = []
    for part in inner:
        values = () if part in names else scalars(part, syntax)
        if values is None:
            return None
        found += values
    return tuple(found)


def lines_by_scalar(source: Source) -> dict[Scalar, list[int]]:
    lines: dict[Scalar, list[int]] = {}
    for node in of_kinds(source.root, *source.syntax.strings, *source.syntax.numbers):
        lines.setdefault(_scalar(node), []).append(line_of(node))
    return lines


def unescape(text: str) -> str:
    return _ESCAPE.sub(_character, text) if "\\" in text else text


def _character(escape: re.Match[str]) -> str:
    braced, wide, narrow, octal, other = escape.groups()
    if other:
        return _CONTROLS.get(other, other)
    code = int(octal, 8) if octal else int(braced or wide or narrow, 16)
    is_character = code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF
    return chr(code) if is_character else "\ufffd"


def _scalar(node: SgNode) -> Scalar:
    text = node.text()
    if quoted := _QUOTED.fullmatch(text):
        is_raw = quoted[1] == "@" or "r" in quoted[1].lower() or node.kind() == "raw_string_literal"
        return quoted[4] if is_raw else unescape(quoted[4])
    with suppress(ValueError, OverflowError):
        return float(int(text, 0))
    with suppress(ValueError):
        return abs(float(_NUMBER_SUFFIX.sub("", text)))
    return text
