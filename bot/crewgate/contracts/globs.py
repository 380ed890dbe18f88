"""Sets of paths, in gitignore style but anchored at the repository's root."""

import re
from collections.abc import Iterable

from pathspec import PathSpec

_WILDCARD = re.compile(r"\*+|\?|\[([^!^\]])[^\]]*\]")


def checked_glob(pattern: str) -> str:
    if re.search(r"\\(?![\[\]!#? ])", pattern):
        raise ValueError(f"write the path '{pattern}' with '/' between its folders")
    if ".." in pattern.split("/"):
        raise ValueError(f"the path '{pattern}' must start at the repository's root, without '..'")
    if re.search(r"\{.*,.*\}|, ", pattern):
        raise ValueError(f"'{pattern}' looks like several paths: list each on its own")
    Globs([pattern])
    return pattern


def literal_glob(path: str) -> str:
    return re.sub(r"[\[\]!#?*]", lambda match: "[*]" if match[0] == "*" else f"\\{match[0]}", path)


class Globs:
    def __init__(self, patterns: Iterable[str]) -> None:
        self.patterns = tuple(patterns)
        self._spec = PathSpec.from_lines("gitignore", map(_anchor, self.patterns), backend="simple")

    def __contains__(self, path: str) -> bool:
        # pathspec's expressions stop at a line feed, which a file's name may hold.
        return self._spec.match_file(path.replace("\n", "\0"))

    def samples(self) -> dict[str, str]:
        """For each pattern, a path that it stands for."""
        paths = {
            pattern: _WILDCARD.sub(lambda match: match[1] or "_", _anchor(pattern)[1:])
            for pattern in self.patterns
            if not pattern.startswith("!")
        }
        paths = {pattern: re.sub("/$", "/_", path) for pattern, path in paths.items()}
        return {pattern: path for pattern, path in paths.items() if path in self}


def _anchor(pattern: str) -> str:
    if pattern.startswith("!"):
        return "!" + _anchor(pattern[1:])
    relative = pattern.removeprefix("./").lstrip("/")
    return "/**" if relative in ("", ".") else f"/{relative}"
