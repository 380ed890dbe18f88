"""Works out the files that a reply's edits lead to, without touching the disk."""

import re
from collections.abc import Collection, Sequence
from itertools import accumulate
from pathlib import PurePosixPath

from crewgate.agents.edits.indentation import loose_matches, reindented
from crewgate.agents.reply.actions import Delete, Edit, Mismatch, Refused, Replace, Write
from crewgate.agents.workspace import Workspace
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
