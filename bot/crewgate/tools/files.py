"""Reading, changing and finding files. The guards on a change are those of `Files`."""

import time
from collections.abc import Sequence
from pathlib import PurePosixPath

import regex
from pydantic import PositiveInt

from crewgate.base.text import counted, one_line
from crewgate.contracts.globs import Globs, checked_glob
from crewgate.memory.chunking import ChunkSettings
from crewgate.memory.knowledge import DocumentSet, cited
from crewgate.tools.context import Files, ToolContext
from crewgate.tools.definition import MAX_RESULT, ToolError, tool

_ROOM = MAX_RESULT - 200  # for the closing remark
_KEPT = "It is delivered when you finish."
_GREP_SECONDS = 10.0
_PASSAGES = 5
_PASSAGE = ChunkSettings(max_tokens=200, overlap=0)
_MAX_LISTED = 200


@tool
def file_read(
    context: ToolContext, path: str, first_line: PositiveInt = 1, last_line: int | None = None
) -> str:
    """Read a text file of the repository, or some of its lines."""
    text = text_of(context.files, path)
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    if first_line > len(lines) or (last_line is not None and last_line < first_line):
        raise ToolError(f"{plain(path)} has {counted(len(lines), 'line')}: ask for some of those.")
    shown, size = [lines[first_line - 1]], len(lines[first_line - 1])
    for line in lines[first_line:last_line]:
        if (size := size + len(line) + 1) > _ROOM:
            break
        shown.append(line)
    if len(shown) < len(lines):
        shown.append(f"[lines {first_line}-{first_line + len(shown) - 1} of {len(lines)}]")
    elif size <= _ROOM:
        context.files.mark_as_read(plain(path))
    return "\n".join(shown)


@tool
def file_write(context: ToolContext, path: str, content: str) -> str:
    """Write a whole file, inside your perimeter."""
    context.files.write(path, content)
    return f"Wrote {plain(path)}. {_KEPT}"


@tool
def edit_file(context: ToolContext, path: str, search: str, replace: str) -> str:
    """Replace text that occurs exactly once in a file, inside your perimeter."""
    context.files.replace(path, search, replace)
    return f"Changed {plain(path)}. {_KEPT}"


@tool
def directory_read(context: ToolContext, path: str = ".") -> str:
    """List the files and folders in a folder of the repository."""
    inside = (file.removeprefix(f"{plain(path)}/") for file in under(context.files, path))
    return listing(sorted({"".join(file.partition("/")[:2]) for file in inside}))


@tool
def glob(context: ToolContext, pattern: str) -> str:
    """List the files whose path matches a pattern such as src/**/*.py."""
    try:
        globs = Globs([checked_glob(pattern if "/" in pattern else f"**/{pattern}")])
    except ValueError as error:
        raise ToolError(f"Unusable pattern: {one_line(str(error), 300)}.") from None
    return listing([path for path in context.files.paths() if path in globs])


@tool
def grep(context: ToolContext, pattern: str, path: str = ".", ignore_case: bool = False) -> str:
    """Find the lines that match a regular expression, in a file or a folder."""
    try:
        compiled = regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except regex.error as error:
        raise ToolError(f"Unusable regular expression: {error}.") from None
    deadline, found = time.monotonic() + _GREP_SECONDS, []
    try:
        for file in under(context.files, path):
            text = context.files.text(file)
            for number, line in enumerate(text.split("\n") if text else (), 1):
                left = max(deadline - time.monotonic(), 0)
                if compiled.search(line.removesuffix("\r"), timeout=left):
                    found.append(f"{file}:{number}: {one_line(line, 200)}")
    except TimeoutError:
        raise ToolError("The search took too long: simplify it, or narrow the path.") from None
    return listing(found)


@tool
def directory_search(context: ToolContext, query: str, path: str = ".") -> str:
    """Find the passages of a folder's files that are most about some words."""
    texts = {file: context.files.text(file) or "" for file in under(context.files, path)}
    return cited(DocumentSet(texts, _PASSAGE).search(query, _PASSAGES)) or "No match."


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
