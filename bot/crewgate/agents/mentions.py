"""The functions that a text names, and the files that define them."""

import re
from collections.abc import Collection, Iterable, Iterator

from crewgate.agents.workspace import Workspace
from crewgate.analysis import is_code
from crewgate.analysis.symbols import Symbol, symbols_in

_NAME = r"(?<![\w$])[A-Za-z_$][\w$]{0,99}"
_AS_CODE = re.compile(
    rf"({_NAME})(?:\(|`)|, in ({_NAME})|(?:\w\.|::)({_NAME})|\b(\w{{0,99}}(?:_|[a-z][A-Z])\w+)"
)
_MOST_FILES_PARSED = 40


def names_as_code(text: str) -> list[str]:
    """Those that are called, quoted, dotted, in a traceback, or not spelt as a word."""
    found = (name for match in _AS_CODE.findall(text) for name in match if name)
    return list(dict.fromkeys(found))


def definitions_of(
    names: Collection[str], paths: Iterable[str], workspace: Workspace
) -> Iterator[Symbol]:
    """By their last name. Only files that seem to define one are parsed."""
    if not names:
        return
    either = "|".join(map(re.escape, names))
    declared = re.compile(
        rf"\b(?:def|class|function\*?|const|let|var|interface|type|enum) +(?:{either})\b"
        rf"|^(?:{either})\b *[:=]|^[ \t]+(?:\w+ )*(?:{either})\b *[(<=].*(?:\{{|=>|\()\r?$",
        re.MULTILINE,
    )
    left = _MOST_FILES_PARSED
    for path in filter(is_code, paths):
        text = workspace.text(path) or ""
        if left and any(name in text for name in names) and declared.search(text):
            left -= 1
            yield from (each for each in symbols_in(path, text) if each.short_name in names)
