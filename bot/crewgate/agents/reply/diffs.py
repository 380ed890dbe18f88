"""Reads a unified diff as edits. A hunk is placed by its text: models miscount lines."""

import re
from collections.abc import Collection, Iterator, Sequence

from crewgate.agents.reply.actions import Delete, Edit, Refused, Replace, Write

_HUNK = re.compile(r"@@(?: -(\d{1,9})(?:,\d+)? \+(\d{1,9})|\s|$)")
_GIT_LINE = re.compile(r"diff -|index \w+\.\.|(?:new|deleted) file mode |similarity index ")
_UNSUPPORTED = re.compile(r"(?:rename|copy) (?:from|to) |(?:old|new) mode |Binary files ")
_NO_FILE = "/dev/null"


def opens_diff(lines: Sequence[str]) -> bool:
    """Whether `lines` start with the headers of a file's diff."""
    return _is_header(lines, 0) or bool(lines and lines[0].startswith("diff --git "))


def is_diff(lines: Sequence[str]) -> bool:
    filled = [line for line in lines if line.strip()]
    return opens_diff(filled) or bool(filled and _HUNK.match(filled[0]))


def continues_diff(line: str) -> bool:
    return line[:1] in " +-@\\" or bool(_GIT_LINE.match(line) or _UNSUPPORTED.match(line))


def diff_edits(lines: Sequence[str], path: str | None, known: Collection[str]) -> Iterator[Edit]:
    """The diff's edits. Hunks with no file header apply to `path`. Raises Refused."""
    headers = [at for at in range(len(lines)) if _is_header(lines, at)]
    if any(map(_UNSUPPORTED.match, lines)):
        raise Refused("A diff can only change text. To move a file, write it and DELETE the old.")
    for start, end in zip([-2, *headers], [*headers, len(lines)], strict=True):
        old = new = path
        if start >= 0:
            old, new = (_path(line, known) for line in lines[start : start + 2])
        hunks = _hunks(lines[start + 2 : end])
        if new == _NO_FILE and old:
            yield Delete(old)
        elif hunks and new is None:
            raise Refused("A diff has no path. Start it with the lines --- and +++.")
        elif new and old != new and old in known:
            raise Refused("A diff cannot move a file. Write the new one, and DELETE the old.")
        elif new:
            yield from (edit for hunk in hunks if (edit := _edit(new, hunk, known)))


def _is_header(lines: Sequence[str], at: int) -> bool:
    starts = [line[:4] for line in lines[at : at + 3]]
    return starts[:2] == ["--- ", "+++ "] and all(each[:2] == "@@" for each in starts[2:])


def _path(header: str, known: Collection[str]) -> str:
    path = header[4:].partition("\t")[0].strip().strip('"')
    return path[2:] if path.startswith(("a/", "b/")) and path not in known else path


def _hunks(lines: Sequence[str]) -> list[list[str]]:
    hunks: list[list[str]] = []
    for line in lines:
        if _HUNK.match(line):
            hunks.append([line])
        elif hunks and not line.startswith("\\") and not _GIT_LINE.match(line):
            hunks[-1].append(line)
    return hunks


def _edit(path: str, hunk: list[str], known: Collection[str]) -> Edit | None:
    header, *body = hunk
    while body and not body[-1].strip():
        body.pop()
    # A model may leave out the space that marks a line of context.
    marked = [line if line.startswith((" ", "+", "-")) else f" {line}" for line in body]
    old, new = ("".join(f"{line[1:]}\n" for line in marked if line[0] != sign) for sign in "+-")
    if old == new:
        return None
    numbers = _HUNK.match(header)
    if old.strip():
        return Replace(path, old, new, line=int(numbers[2]) if numbers and numbers[2] else 0)
    if path in known and not (numbers and numbers[1] == "0"):
        raise Refused(f"A hunk for {path} has no old line to place it by. Add lines of context.")
    return Write(path, new) if path not in known else Replace(path, "", new, line=0)
