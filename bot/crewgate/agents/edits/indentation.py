"""Finds lines that a model copied with other spaces, and indents their replacement to match."""

from collections.abc import Sequence
from itertools import pairwise


def loose_matches(lines: Sequence[str], search: Sequence[str]) -> list[int]:
    """Where `search` starts in `lines`, whatever the spaces at either end of each line."""
    bare, wanted = [line.strip() for line in lines], [line.strip() for line in search]
    return [
        at
        for at, line in enumerate(bare)
        if line == wanted[0] and bare[at : at + len(wanted)] == wanted
    ]


def reindented(
    replacement: Sequence[str], search: Sequence[str], found: Sequence[str]
) -> list[str] | None:
    """`replacement`, indented like `found`, the file's lines that `search` matched.

    None if `search` and `found` are nested differently.
    """
    pairs = [(indent_of(a), indent_of(b)) for a, b in zip(search, found, strict=True) if a.strip()]
    levels = sorted(set(pairs), key=lambda pair: len(pair[0]))
    for (ours, theirs), (deeper, their_deeper) in pairwise(levels):
        if len(ours) >= len(deeper) or len(theirs) >= len(their_deeper):
            return None
    filled = [line for line in replacement if line.strip()]
    given, real = pairs[0]
    if not filled or all(a == b for a, b in levels) or given != real == indent_of(filled[0]):
        return list(replacement)
    if len(pairs) == 1 and not given and _lacks_only_its_first_indent(filled, real):
        return [real + replacement[0], *replacement[1:]]
    return [_moved(line, levels) if line.strip() else line for line in replacement]


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _lacks_only_its_first_indent(lines: Sequence[str], indent: str) -> bool:
    first, *rest = lines
    if not rest or indent_of(first) or not all(line.startswith(indent) for line in rest):
        return False
    opens_block = first.rstrip().endswith((":", "{", "(", "["))
    return not opens_block or len(indent_of(rest[0])) > len(indent)


def _moved(line: str, levels: Sequence[tuple[str, str]]) -> str:
    width, (given, real) = len(indent_of(line)), levels[0]
    if len(levels) > 1:
        scale = (len(levels[1][1]) - len(real)) / (len(levels[1][0]) - len(given))
    else:  # with one level, the scale is known only if one text has tabs and the other spaces
        scale = len(real) / len(given) if given and real and given[0] != real[0] else 1
    given, real = next((pair for pair in reversed(levels) if len(pair[0]) <= width), levels[0])
    character = (levels[-1][1] or indent_of(line) or " ")[0]
    return character * (len(real) + round((width - len(given)) * scale)) + line.lstrip(" \t")
