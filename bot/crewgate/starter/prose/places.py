"""Turns the names that a sentence gives to files into path patterns."""

import posixpath
import re
from collections import Counter
from functools import cached_property

from crewgate.analysis import is_code, language_of
from crewgate.analysis.files.languages import suffix_of
from crewgate.contracts.globs import Globs
from crewgate.starter.layout import Layout

_MAIN_SHARE = 0.1
_PATH = re.compile(r"[\w.*@/-]+")


class Places:
    """The part of the repository that one file of instructions speaks for."""

    def __init__(self, layout: Layout, scope: tuple[str, ...]) -> None:
        self._layout = layout
        self.scope = scope
        folders = {glob.removesuffix("/**") for glob in scope if glob.endswith("/**")}
        self._folder = folders.pop() if len(scope) == len(folders) == 1 else ""

    @cached_property
    def paths(self) -> list[str]:
        globs = Globs(self.scope or ["**"])
        return [path for path in self._layout.paths if path in globs]

    @cached_property
    def suffixes(self) -> list[str]:
        """Of its source files, the commonest first."""
        return [suffix for suffix, _ in self._counts.most_common()]

    @property
    def main_suffixes(self) -> list[str]:
        least = self._counts.total() * _MAIN_SHARE
        return [suffix for suffix in self.suffixes if self._counts[suffix] >= least]

    @cached_property
    def _counts(self) -> Counter[str]:
        sources = (path for path in self.paths if is_code(path) and language_of(path) != "shell")
        return Counter(map(suffix_of, sources))

    def of_kinds(self, suffixes: list[str], within: list[str]) -> list[str]:
        """The files with those suffixes: in `within`, or else in the whole scope."""
        found = []
        for glob in within or self.scope or ["**"]:
            if posixpath.basename(glob) in ("*", "**"):
                start = glob.removesuffix("/*") if glob.endswith("**/*") else glob
                stem = start if start.endswith("**") else posixpath.dirname(start)
                found += [posixpath.join(stem, f"*.{suffix}") for suffix in suffixes]
            elif suffix_of(glob) in suffixes:
                found.append(glob)
        return found

    def named(self, name: str, may_be_new: bool = False) -> str | None:
        """None if it is not a path, or no file is there."""
        if not _PATH.fullmatch(name) or ".." in name:
            return None
        plain = name.removeprefix("./").strip("/")
        top = posixpath.join(self._folder, plain)
        anywhere = posixpath.join(self._folder, "**", plain)
        for glob in (top, plain, anywhere) if "/" in name else (anywhere,):
            matches = Globs([glob]).__contains__
            if found := next(filter(matches, self._layout.paths), None):
                is_folder = "*" not in plain and not f"/{found}".endswith(f"/{plain}")
                return f"{glob}/**" if is_folder else glob
        if may_be_new and name.endswith("/"):
            return f"{top}/**"
        return (top if "/" in plain else anywhere) if may_be_new and "." in plain else None
