"""Splits a reply into prose and blocks, and finds the paths and the diffs in them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from crewgate.agents.reply.actions import Delete, Edit, Refused, Replace, Write

_LEAD = re.compile(r"(?:#+ |[-*] |\d+\. |// |\*\*|(?:new )?(?:file(?:name)?|path) ?:\**\s*)*", re.I)
_REMARK = re.compile(r" \([^()]*\)$")
_PATH = re.compile(r"[^\s`\"'<>|=,;]*[./\\][^\s`\"'<>|=,;]*[\w-]|[\w.-]+/[\w ./-]+\.\w+")
_BARE_NAME = re.compile(r"[A-Z][a-z]+file|LICEN[CS]E|CHANGELOG|CHANGES|README|NOTICE|CODEOWNERS")
_HUNK = re.compile(r"@@(?: -(\d{1,9})(?:,\d+)? \+(\d{1,9})|\s|$)")
_GIT_LINE = re.compile(r"diff -|index \w+\.\.|(?:new|deleted) file mode |similarity index ")
_UNSUPPORTED = re.compile(r"(?:rename|copy) (?:from|to) |(?:old|new) mode |Binary files ")
_NO_FILE = "/dev/null"
SEARCH = re.compile(r"\s*<{5,9} ?SEARCH\s*")
REPLACE = re.compile(r"\s*>{5,9} ?REPLACE\s*")
_FENCE = re.compile(r"(?P<indent> *)(?P<marker>`{3,}|~{3,})\s*(?P<info>[^`]*?)\s*")
_MARKUP_SUFFIXES = (".md", ".mdx", ".markdown", ".rst", ".txt")


def path_in(line: str, known: Collection[str]) -> str | None:
    """The path, if the line holds nothing else."""
    line = line.strip()
    if line in known:
        return line
    bare = _LEAD.sub("", line, count=1).rstrip(":* ")
    bare = _REMARK.sub("", bare).strip("`\"'*: ")
    if len(bare) > 1000 or "://" in bare:
        return None
    return bare if bare in known or _PATH.fullmatch(bare) or _BARE_NAME.fullmatch(bare) else None


def path_introduced_by(sentence: str, known: Collection[str]) -> str | None:
    """The one file that a sentence such as "Here is `src/a.py`:" announces."""
    words = {word.strip("`\"'*:,()").rstrip(".") for word in sentence.split()}
    paths = [
        word for word in words if word in known or re.fullmatch(r"[\w./-]+/[\w.-]+\.\w+", word)
    ]
    return paths[0] if len(paths) == 1 and sentence.rstrip("* ").endswith(":") else None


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


@dataclass(frozen=True)
class Block:
    heading: str  # the last line of prose before it
    info: str  # what follows the opening fence
    lines: Sequence[str]
    closed: bool


def fenced(text: str, info: str = "") -> str:
    """`text` in a fence that nothing in it can close."""
    marker = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    body = text.removesuffix("\n")
    return f"{marker}{info}\n{body}\n{marker}"


def split(text: str, known: Collection[str]) -> Iterator[str | Block]:
    lines = text.split("\n")
    heading, index = "", 0
    while index < len(lines):
        line = lines[index]
        if opener := _FENCE.fullmatch(line):
            end = _closing_line(lines, index, opener, path_in(heading, known), known)
            body = [inner.removeprefix(opener["indent"]) for inner in lines[index + 1 : end]]
            yield Block(heading, opener["info"], body, closed=end < len(lines))
            heading, index = "", end
        elif SEARCH.fullmatch(line):
            ends = (at for at in range(index, len(lines)) if REPLACE.fullmatch(lines[at]))
            end = next(ends, len(lines))
            yield Block(heading, "", lines[index : end + 1], closed=end < len(lines))
            heading, index = "", end
        elif opens_diff(lines[index : index + 3]):
            ends = (at for at in range(index, len(lines)) if not continues_diff(lines[at]))
            end = next(ends, len(lines))
            # An unfenced diff is incomplete if more hunk lines follow the prose that ended it.
            is_whole = not any(line.startswith(("@@", "+")) for line in lines[end : end + 4])
            yield Block(heading, "diff", lines[index:end], is_whole or _starts_anew(lines[end:]))
            heading, index = "", end - 1
        else:
            yield line
            heading = line if line.strip() else heading
        index += 1


def _starts_anew(lines: Sequence[str]) -> bool:
    return any(opens_diff(lines[at : at + 3]) for at in range(4))


def _closing_line(
    lines: Sequence[str],
    start: int,
    opener: re.Match[str],
    path: str | None,
    known: Collection[str],
) -> int:
    fences = list(_rival_fences(lines, start, opener))
    nested = False
    for position, (index, has_info) in enumerate(fences):
        if nested or has_info:
            nested = has_info
            continue
        # A bare fence may close the block or open one inside it. The later fences decide which.
        following = fences[position + 1 :]
        if len(following) < 2 or following[0][1]:
            return index
        if path and path.lower().endswith(_MARKUP_SUFFIXES):
            between = [line for line in lines[index + 1 : following[0][0]] if line.strip()]
            nested = bool(between) and path_in(between[-1], known) is None
        else:
            nested = "\n".join(lines[start:index]).count('"""') % 2 == 1
        if not nested:
            return index
    return len(lines)


def _rival_fences(
    lines: Sequence[str], start: int, opener: re.Match[str]
) -> Iterator[tuple[int, bool]]:
    """The later fences that are long enough to close `opener`, and whether each has a language."""
    in_edit = False
    for index in range(start + 1, len(lines)):
        line = lines[index]
        in_edit = bool(SEARCH.fullmatch(line)) or (in_edit and not REPLACE.fullmatch(line))
        fence = None if in_edit else _FENCE.fullmatch(line)
        if fence is None or len(fence["indent"]) > len(opener["indent"]):
            continue
        if fence["marker"].startswith(opener["marker"]):
            yield index, bool(fence["info"])
