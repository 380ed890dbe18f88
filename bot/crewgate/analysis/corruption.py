"""Marks that a tool leaves in a text by accident: conflict markers and garbled characters."""

import re
from collections import Counter

from crewgate.analysis.comments import outside_code_blocks
from crewgate.analysis.facts import Use
from crewgate.analysis.source import Source

# `=======` alone is no marker: it underlines headings.
_MARKER = r"(?:<{7}|>{7}) [^\s<>].*"
_WRONG_ENCODINGS = ("cp1252", "latin-1", "cp437", "cp850", "mac-roman", "cp1250", "cp1251")
_REPLACEMENT = "\ufffd"
_CHARACTERS_TRIED = 20  # the most often lost, which keeps the search linear


def conflict_markers(source: Source) -> list[Use]:
    """Git's, and those of a SEARCH/REPLACE block. Markdown may show them in a code block."""
    lines = source.data.decode("utf-8-sig", errors="replace").split("\n")
    return [
        Use("marker", number, line.rstrip())
        for number, line in outside_code_blocks(source.path, lines)
        if line.startswith(("<", ">")) and re.fullmatch(_MARKER, line)
    ]


def garbled_line(old: Source, new: Source) -> int | None:
    """The first line where a character of `old` has become what a wrong encoding makes of it."""
    try:
        were = old.data.decode().split("\n")
    except UnicodeDecodeError:
        return None
    are = new.data.decode(errors="replace").split("\n")
    removed, added = Counter(were) - Counter(are), Counter(are) - Counter(were)
    before, after = "\n".join(removed.elements()), "\n".join(added.elements())
    lost = Counter(it for it in before if not it.isascii() and it != "\ufeff") - Counter(after)
    if not lost:
        return None
    signs = {_REPLACEMENT}
    for character, _ in lost.most_common(_CHARACTERS_TRIED):
        readings = (character.encode().decode(name, errors="ignore") for name in _WRONG_ENCODINGS)
        signs.update(it for it in readings if len(it) > 1)
    signs = {sign for sign in signs if after.count(sign) > before.count(sign)}
    # An encoding that lacks a character writes a question mark for it, or one for each byte.
    questioned = {
        re.sub(r"[^\0-\x7f]", "?", spelling)
        for line in removed
        if not line.isascii() and "\N{FULLWIDTH QUESTION MARK}" not in line
        for spelling in (line, line.encode().decode("latin-1"))
    }
    for number, line in enumerate(are, 1):
        if line in added and (line in questioned or any(sign in line for sign in signs)):
            return number
    return None
