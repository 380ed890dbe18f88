"""Python's string literals and argument lists."""

import re
import unicodedata

from ast_grep_py import SgNode

from crewgate.analysis.nodes import parts
from crewgate.analysis.python.scopes import name_of

_ESCAPE = re.compile(
    r"\\(?:(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})|([0-7]{1,3})|N\{([^}]*)\}|(.))",
    re.DOTALL,
)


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
