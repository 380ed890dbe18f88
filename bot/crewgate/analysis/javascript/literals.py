"""JavaScript's spelling of names and strings."""

import re
import sys

from ast_grep_py import SgNode

_ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-7]{1,3})|(.))", re.DOTALL
)
_CONTROLS = {"\n": "", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


def unescape(text: str) -> str:
    return _ESCAPE.sub(_character, text) if "\\" in text else text


def name_of(node: SgNode | None) -> str:
    """An identifier's name, or a plain string's content."""
    if node is None:
        return ""
    return unescape(node.text()[1:-1] if node.kind() == "string" else node.text())


def _character(escape: re.Match[str]) -> str:
    braced, wide, narrow, octal, other = escape.groups()
    if other:
        return _CONTROLS.get(other, other)
    code = int(octal, 8) if octal else int(braced or wide or narrow, 16)
    is_character = code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF
    return chr(code) if is_character else "\ufffd"
