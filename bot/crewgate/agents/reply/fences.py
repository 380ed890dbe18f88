"""Splits a reply into lines of prose and blocks, even where a block holds fences of its own."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from crewgate.agents.reply.diffs import continues_diff, opens_diff
from crewgate.agents.reply.paths import path_in

SEARCH = re.compile(r"\s*<{5,9} ?SEARCH\s*")
REPLACE = re.compile(r"\s*>{5,9} ?REPLACE\s*")
_FENCE = re.compile(r"(?P<indent> *)(?P<marker>`{3,}|~{3,})\s*(?P<info>[^`]*?)\s*")
_MARKUP_SUFFIXES = (".md", ".mdx", ".markdown", ".rst", ".txt")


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
            is_whole = not any(each.startswith(("@@", "+")) for each in lines[end : end + 4])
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
