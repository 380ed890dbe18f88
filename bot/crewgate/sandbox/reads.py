"""Finds out, from access times, which files a command read and which folders it listed."""

import os
import posixpath
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_LONG_AGO = 10**9  # in nanoseconds. Under `relatime`, a read updates only an old access time


class ReadWatch:
    """Make it before the command. Where the disk keeps no access times, all counts as read."""

    def __init__(self, root: Path, files: Collection[str]) -> None:
        self._root = root
        self.folders = {"", *(str(up) for file in files for up in Path(file).parents[:-1])}
        self._is_reliable = _keeps_access_times(root.parent)
        for path in (*files, *self.folders):
            with suppress(OSError):
                _forget_access(root / path)
        self._before = {path: self._state(path) for path in files}

    def files_used(self) -> set[str]:
        """Read, linked to, changed or removed."""
        states = self._before.items()
        return {p for p, state in states if not self._is_reliable or self._state(p) != state}

    def folders_listed(self) -> set[str]:
        states = ((folder, self._state(folder)) for folder in self.folders)
        return {f for f, s in states if not self._is_reliable or not s or s[0] != _LONG_AGO}

    def _state(self, path: str) -> tuple[int, ...] | None:
        try:
            status = (self._root / path).lstat()
        except OSError:
            return None
        return status.st_atime_ns, status.st_mtime_ns, status.st_ctime_ns, status.st_nlink


def nearest(path: str, folders: Collection[str]) -> str | None:
    """The deepest of `folders` that is above `path`."""
    while path:
        if (path := posixpath.dirname(path)) in folders:
            return path
    return None


def _forget_access(path: Path) -> None:
    os.utime(path, ns=(_LONG_AGO, path.lstat().st_mtime_ns), follow_symlinks=False)


def _keeps_access_times(place: Path) -> bool:
    with TemporaryDirectory(dir=place) as name, suppress(OSError):
        folder, file = Path(name), Path(name, "probe")
        file.write_text("probe")
        for path in (folder, file):
            _forget_access(path)
        for path in folder.iterdir():
            path.read_bytes()
        return all(path.stat().st_atime_ns != _LONG_AGO for path in (folder, file))
    return False
