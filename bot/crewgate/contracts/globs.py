"""Sets of paths, in gitignore style but anchored at the repository's root."""

import posixpath
import re
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import Annotated

from crewgate.base.structs import Text, read_with
from crewgate.contracts.spelling import composed, paths_in
from crewgate.records.change import Snapshot

_WILDCARD = re.compile(r"\*+|\?|\[([^!^\]])[^\]]*\]")
_BRACKETS = re.compile(r"(?<![\\\[])\[+(?:\.\.\.)?\w[\w=-]*\]+")
_NAME = r"[\w.@+-]+"
_PLAIN = re.compile(rf"(!?)((?:/{_NAME})*)(/\*\*/\*\.[\w.]+|/\*\*|/|)")


def checked_glob(pattern: str) -> str:
    if re.search(r"\\(?![\[\]!#? ])", pattern):
        raise ValueError(f"write the path '{pattern}' with '/' between its folders")
    if any(".." in part.split("/") for part in paths_in(pattern)):
        raise ValueError(f"the path '{pattern}' must start at the repository's root, without '..'")
    if re.search(r"\{.*,.*\}", pattern):
        raise ValueError(f"'{pattern}' looks like several paths: list each on its own")
    Globs([pattern])
    return pattern


Glob = Annotated[Text, read_with(checked_glob)]


def literal_glob(path: str) -> str:
    return re.sub(r"[*,;]", r"[\g<0>]", re.sub(r"[\[\]!#?]", r"\\\g<0>", path))


def from_root(pattern: str) -> str:
    return pattern.removeprefix("./").lstrip("/")


def fixed_start(pattern: str) -> str:
    """What every path that matches starts with."""
    start = re.split(r"[*?\[\\]", from_root(pattern))[0]
    return "" if start == "." else start


class Globs:
    def __init__(self, patterns: Iterable[str]) -> None:
        meant = [(composed(written), paths_in(written)) for written in patterns]
        self.patterns = tuple(part for _, parts in meant for part in parts)
        # A file's own name may hold a comma or a quote, so what was written counts too.
        spelt = (line for written, parts in meant for line in dict.fromkeys([written, *parts]))
        lines = (line for each in spelt for line in _readings(each))
        anchored = [_anchor(line) for line in lines]
        self._matches = _matcher(anchored)
        # Every path that matches is one of these, or lies below one. "" is the repository.
        self.roots = {_root(line) for line in anchored if not line.startswith("!")}

    def __contains__(self, path: str) -> bool:
        return self._matches(as_matched(path))

    @property
    def included(self) -> list[str]:
        return [pattern for pattern in self.patterns if not pattern.startswith("!")]

    def files_in(self, tree: Snapshot) -> list[str]:
        """Sorted. It lists only the folders that the patterns start from."""
        # The tree may store an accent in another way than the pattern does.
        starts = (re.split(r"[^\x00-\x7f]", fixed_start(each))[0] for each in self.included)
        paths = {path for start in starts for path in tree.files(posixpath.dirname(start))}
        return sorted(path for path in paths if path in self)

    def is_in(self, tree: Snapshot) -> bool:
        """Whether anything matches. A whole folder or one file takes no listing."""
        plain = (from_root(each).removesuffix("/**").rstrip("/") for each in self.included)
        return any(map(tree.entry, plain)) or bool(self.files_in(tree))

    def samples(self) -> dict[str, str]:
        """For each pattern, a path that it stands for."""
        paths = {
            pattern: _WILDCARD.sub(lambda match: match[1] or "_", _anchor(pattern)[1:])
            for pattern in self.included
        }
        paths = {pattern: re.sub("/$", "/_", path) for pattern, path in paths.items()}
        return {pattern: path for pattern, path in paths.items() if path in self}


def as_matched(path: str) -> str:
    # pathspec's expressions stop at a line feed, which a file's name may hold.
    return composed(path).replace("\n", "\0").removeprefix("/" if path[:1] == "/" else "./")


def _readings(pattern: str) -> list[str]:
    """`[lang]` is a range of letters, and in a web project the name of a folder. Both match."""
    if not _BRACKETS.search(pattern):
        return [pattern]

    def escaped(found: re.Match[str]) -> str:
        return re.sub(r"[\[\]]", r"\\\g<0>", found[0])

    in_folders = re.sub(rf"{_BRACKETS.pattern}(?=.*/)|(?<=/){_BRACKETS.pattern}", escaped, pattern)
    is_backwards = any(
        first > last for first, last in re.findall(r"(\w)-(?=(\w)[^\[/]*\])", pattern)
    )
    ranges = [] if is_backwards else [pattern]  # as `[product-id]` would be
    return list(dict.fromkeys([*ranges, in_folders, _BRACKETS.sub(escaped, pattern)]))


def _matcher(lines: list[str]) -> Callable[[str], bool]:
    """Most patterns are a folder, a file or a suffix, and do without pathspec's import."""
    plain = [match.groups() for line in reversed(lines) if (match := _PLAIN.fullmatch(line))]
    if len(plain) < len(lines):
        from pathspec import PathSpec

        return PathSpec.from_lines("gitignore", lines, backend="simple").match_file

    def matches(path: str) -> bool:
        whole = f"/{path}"
        for negation, start, below in plain if path else ():
            suffix = below[len("/**/*") :]
            is_below = whole.startswith(f"{start}/") and f"{suffix}/" in f"{whole[len(start) :]}/"
            if is_below or (whole == start and not below):
                return not negation
        return False

    return matches


def _root(line: str) -> str:
    return "/".join(takewhile(lambda part: re.fullmatch(_NAME, part), line[1:].split("/")))


def _anchor(pattern: str) -> str:
    if pattern.startswith("!"):
        return "!" + _anchor(pattern[1:])
    relative = from_root(pattern)
    return "/**" if relative in ("", ".") else f"/{relative}"
