"""Works out the files that a reply's edits lead to, without touching the disk."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from crewgate.agents.actions import Delete, Edit, Refused, Replace, Write
from crewgate.agents.workspace import Workspace
from crewgate.text import one_line

BOM = "\ufeff"


def staged(
    edits: Sequence[Edit], workspace: Workspace, seen_whole: Collection[str]
) -> dict[str, str | None]:
    """The new text of each file that changes, or None if it goes. Raises Refused."""
    changes: dict[str, str | None] = {}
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
            changes[path] = _replaced(path, old or "", edit)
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
        separator = "\n" if old.removeprefix(BOM) and not old.endswith("\n") else ""
        return old + _in_style_of(old, separator + edit.replacement)
    search = edit.search.replace("\r\n", "\n")
    lines = r"\r?\n".join(map(re.escape, search.removesuffix("\n").split("\n")))
    replacement = edit.replacement
    matches = []
    if search.endswith("\n"):
        matches = list(re.finditer(rf"(?:^|(?<=\A{BOM})){lines}(?:\r?\n|\Z)", old, re.MULTILINE))
        replacement = replacement if matches else replacement.removesuffix("\n")
    matches = matches or list(re.finditer(lines, old))  # part of a line
    if len(matches) != 1:
        quoted = f"The SEARCH text that starts with '{one_line(search, 60)}'"
        if matches:
            raise Refused(f"{quoted} is in {path} {len(matches)} times. Add lines around it.")
        raise Refused(f"{quoted} is not in {path}. Copy the lines exactly, spaces included.")
    start, end = matches[0].span()
    return old[:start] + _in_style_of(old, replacement) + old[end:]


def _in_style_of(old: str, new: str, whole: bool = False) -> str:
    """With the file's line ends, and its BOM if `new` is all of it."""
    if old.count("\r\n") * 2 > old.count("\n"):
        new = re.sub(r"\r?\n", "\r\n", new)
    return BOM + new.removeprefix(BOM) if whole and old.startswith(BOM) else new
