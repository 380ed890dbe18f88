"""Normalises the paths that models give. Only paths in the agent's worktree resolve."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from crewgate.base.text import one_line
from crewgate.tools.context import Files
from crewgate.tools.definition import ToolError

_MAX_LISTED = 200


def plain(path: str) -> str:
    return PurePosixPath(path.strip()).as_posix()


def known(files: Files, given: str) -> str:
    if (path := plain(given)) not in files.paths():
        raise ToolError(
            f"The repository has no file {one_line(given, 200)}. Give a path from its root."
        )
    return path


def text_of(files: Files, given: str) -> str:
    text = files.text(known(files, given))
    if text is None:
        raise ToolError(f"{one_line(given, 200)} is a link, binary, too large or not in UTF-8.")
    return text.removeprefix("\ufeff")


def under(files: Files, given: str) -> list[str]:
    """The files of a folder and of those below it; or the one file that `given` names."""
    place = plain(given)
    if place == ".":
        return list(files.paths())
    found = [path for path in files.paths() if f"{path}/".startswith(f"{place}/")]
    if not found:
        raise ToolError(
            f"The repository has no file or folder {one_line(given, 200)}. "
            "Give a path from its root, or '.'."
        )
    return found


def listing(lines: Sequence[str]) -> str:
    more = len(lines) - _MAX_LISTED
    cut = [f"[… {more} more: narrow the search …]"] if more > 0 else []
    return "\n".join([*lines[:_MAX_LISTED], *cut]) or "No match."
