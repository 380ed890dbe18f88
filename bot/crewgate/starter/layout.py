"""The repository's files, as a tree that is quick to ask."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from crewgate.analysis import language_of
from crewgate.records.change import Snapshot
from crewgate.starter import conventions


class Layout:
    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = sorted(paths)
        self._files: dict[str, list[str]] = defaultdict(list)
        self._folders: dict[str, dict[str, None]] = defaultdict(dict)
        self._below: dict[str, list[str]] = defaultdict(list)
        for path in self.paths:
            folder = posixpath.dirname(path)
            self._files[folder].append(path)
            while folder:
                self._below[folder].append(path)
                self._folders[posixpath.dirname(folder)][folder] = None
                folder = posixpath.dirname(folder)
        self._below[""] = self.paths

    @classmethod
    def of(cls, tree: Snapshot) -> "Layout":
        """The project's own files: nothing installed, built or vendored."""
        files = [path for path, entry in tree.files().items() if not entry.is_submodule]
        environments = tuple(
            path.removesuffix("pyvenv.cfg") for path in files if path.endswith("/pyvenv.cfg")
        )
        return cls(path for path in files if not (path.startswith(environments) or _foreign(path)))

    @cached_property
    def languages(self) -> list[str]:
        return sorted(set(filter(None, map(_main_language, self.paths))))

    def files(self, folder: str = "", *names: re.Pattern[str]) -> list[str]:
        """Those directly in `folder`; with `names`, only those that bear one."""
        return [path for path in self._files[folder] if not names or is_named(path, *names)]

    def folders(self, folder: str = "", *names: re.Pattern[str]) -> list[str]:
        return [path for path in self._folders[folder] if not names or is_named(path, *names)]

    def below(self, folder: str) -> list[str]:
        return self._below[folder]

    def sources(self, folder: str) -> list[str]:
        return [path for path in self._below[folder] if _main_language(path)]

    def has(self, path: str) -> bool:
        return path in self._files[posixpath.dirname(path)]

    def is_python_package(self, folder: str) -> bool:
        return self.has(f"{folder}/__init__.py")

    def outermost(self, names: re.Pattern[str], folder: str = "") -> Iterator[str]:
        """The folders of these names at any depth, less those inside another or a hidden one."""
        for child in self._folders[folder]:
            if is_named(child, names):
                yield child
            elif not is_hidden(child):
                yield from self.outermost(names, child)


def is_named(path: str, *names: re.Pattern[str]) -> bool:
    return any(pattern.match(posixpath.basename(path)) for pattern in names)


def is_hidden(path: str) -> bool:
    return posixpath.basename(path).startswith(".")


def _foreign(path: str) -> bool:
    folders = path.split("/")[:-1]
    return any(map(conventions.TOP_FOREIGN_FOLDER.match, folders[:1])) or any(
        map(conventions.FOREIGN_FOLDER.match, folders)
    )


def _main_language(path: str) -> str | None:
    """Shell scripts serve the tooling of any project."""
    language = language_of(path)
    return None if language == "shell" else language
