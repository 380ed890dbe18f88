"""Works out the files that a reply's edits lead to, without touching the disk."""

import re
from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise
from pathlib import PurePosixPath

from crewgate.agents.reply.actions import Delete, Edit, Mismatch, Refused, Replace, Write
from crewgate.agents.task.workspace import Workspace
from crewgate.base.text import one_line

BOM = "\ufeff"
_REASONS_GIVEN = 3
# Start, end, and the replacement (None if it cannot be indented to fit).
_Place = tuple[int, int, str | None]


def staged(
    edits: Sequence[Edit], workspace: Workspace, seen_whole: Collection[str]
) -> dict[str, str | None]:
    """The new text of each changed file, or None for a deleted one. Raises Refused."""
    changes: dict[str, str | None] = {}
    right: list[Edit] = []
    wrong: list[tuple[Replace, str]] = []
    for edit in edits:
        path = workspace.writable(edit.path)
        exists = changes[path] is not None if path in changes else workspace.exists(path)
        old = changes[path] if path in changes else workspace.text(path)
        if isinstance(edit, Delete):
            if not exists:
                raise Refused(f"{path} does not exist, so it cannot be deleted.")
            changes[path] = None
        elif exists and old is None:
            raise Refused(f"{path} is binary, too large or not in UTF-8: leave it as it is.")
        elif isinstance(edit, Write):
            if (workspace.text(path) or "").strip() and path not in seen_whole:
                raise Refused(
                    f"You had not seen all of {path}, so you cannot replace it whole. "
                    "Change it with SEARCH/REPLACE blocks."
                )
            changes[path] = _in_style_of(old or "", edit.text, whole=True)
        else:
            try:
                changes[path] = _replaced(path, old or "", edit)
            except Refused as refusal:
                wrong.append((edit, str(refusal)))
                continue
        right.append(edit)
    if wrong:
        reasons = " ".join(reason for _, reason in wrong[:_REASONS_GIVEN])
        raise Mismatch(reasons, right, [edit for edit, _ in wrong])
    for path in changes:
        if clash := next(
            (up for up in map(str, PurePosixPath(path).parents) if up in changes), None
        ):
            raise Refused(f"{clash} cannot be both a file and the folder of {path}.")
    return {path: text for path, text in changes.items() if _differs(workspace, path, text)}


def _differs(workspace: Workspace, path: str, text: str | None) -> bool:
    if text is None:
        return workspace.exists(path)
    old = workspace.text(path)
    return old is None or old.rstrip("\r\n") != text.rstrip("\r\n")


def _replaced(path: str, old: str, edit: Replace) -> str:
    if not edit.search.strip():
        if edit.line is not None and old.strip():
            raise Refused(f"{path} is not empty. Give the hunk lines of context.")
        separator = "\n" if old.removeprefix(BOM) and not old.endswith("\n") else ""
        return old + _in_style_of(old, separator + edit.replacement)
    search = edit.search.replace("\r\n", "\n")
    places = _places(old, search, edit)
    if len(places) > 1 and edit.line:
        claimed = [each for each in places if old.count("\n", 0, each[0]) + 1 == edit.line]
        places = claimed or places
    quoted = f"The SEARCH text that starts with '{one_line(search, 60)}'"
    if len(places) > 1:
        raise Refused(f"{quoted} is in {path} {len(places)} times. Add lines around it.")
    start, end, replacement = places[0] if places else (0, 0, None)
    if replacement is None:
        raise Refused(f"{quoted} is not in {path}. Copy the lines exactly, spaces included.")
    return old[:start] + _in_style_of(old, replacement) + old[end:]


def _places(old: str, search: str, edit: Replace) -> list[_Place]:
    """Where `search` matches in `old`. Exact whole lines win over looser matches."""
    lines = r"\r?\n".join(map(re.escape, search.removesuffix("\n").split("\n")))
    replacement = edit.replacement
    if search.endswith("\n"):
        whole = re.finditer(rf"(?:^|(?<=\A{BOM})){lines}(?:\r?\n|\Z)", old, re.MULTILINE)
        if places := [(match.start(), match.end(), replacement) for match in whole]:
            return [*places]
        replacement = replacement.removesuffix("\n")
    loose = _loose_places(old, search, edit.replacement)
    is_one_line = search.endswith("\n") and "\n" not in search.strip("\n")
    if edit.line is not None or (loose and is_one_line):
        return loose
    in_part: list[_Place] = [(m.start(), m.end(), replacement) for m in re.finditer(lines, old)]
    return in_part or loose


def _loose_places(old: str, search: str, replacement: str) -> list[_Place]:
    lines = re.findall(r"[^\n]*\n|[^\n]+", old.removeprefix(BOM))
    starts = list(accumulate(map(len, lines), initial=int(old.startswith(BOM))))
    wanted = search.removesuffix("\n").split("\n")
    new = replacement.replace("\r\n", "\n").removesuffix("\n").split("\n") if replacement else []
    places: list[_Place] = []
    for at in loose_matches(lines, wanted):
        moved = reindented(new, wanted, lines[at : at + len(wanted)])
        text = None if moved is None else "".join(f"{line}\n" for line in moved)
        places.append((starts[at], starts[at + len(wanted)], text))
    return places


def _in_style_of(old: str, new: str, whole: bool = False) -> str:
    """`new` with the line ends of `old`, and with its BOM if `new` is the whole file."""
    if old.count("\r\n") * 2 > old.count("\n"):
        new = re.sub(r"\r?\n", "\r\n", new)
    return BOM + new.removeprefix(BOM) if whole and old.startswith(BOM) else new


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
