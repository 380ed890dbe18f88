"""The worktree as an agent may touch it: reads stay in it, and writes stay in the perimeter."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from crewgate.agents.reply.actions import Refused
from crewgate.base.errors import CrewgateError
from crewgate.base.files import write_file
from crewgate.base.text import one_line
from crewgate.contracts.policy import Perimeter
from crewgate.records.names import is_ledger_path

_MAX_TEXT_BYTES = 2 * 1024 * 1024
_MAX_DATA_BYTES = 50 * 1024 * 1024
_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 1000
# Includes the other spellings that Windows treats as the same folder.
_GIT_FOLDER = re.compile(r"(\.git|git~1)[. ]*(:.*)?", re.IGNORECASE)


class Workspace:
    def __init__(self, root: Path, files: Iterable[str], perimeter: Perimeter) -> None:
        self.root = root.resolve()
        self.files = frozenset(files)
        self.perimeter = perimeter
        self.own_files = sorted(path for path in self.files if path in perimeter)
        self._by_folded_case = {path.casefold(): path for path in self.files}
        self.pending: dict[str, str | None] = {}  # staged, and not on disk yet
        # Files that the agent has seen whole, other than in the prompt.
        self.read_whole: set[str] = set()
        self.written_whole: set[str] = set()

    def text(self, path: str) -> str | None:
        """A tracked text file, with its own line ends and BOM. Links are never followed."""
        if (data := self.data(path, _MAX_TEXT_BYTES)) is None:
            return None
        try:
            text = data.decode()
        except UnicodeDecodeError:
            return None
        return None if "\0" in text else text

    def data(self, path: str, max_bytes: int = _MAX_DATA_BYTES) -> bytes | None:
        if path not in self.files:
            return None
        if (text := self.pending.get(path)) is not None:
            return text.encode()
        target = self.root / path
        if self._has_link(path) or not target.is_file() or target.stat().st_size > max_bytes:
            return None
        return target.read_bytes()

    def exists(self, path: str) -> bool:
        if path in self.pending:
            return self.pending[path] is not None
        return (self.root / path).exists()

    def writable(self, given: str) -> str:
        """The normalised path, if the agent may write there. Raises Refused."""
        path = PurePosixPath(given).as_posix()
        if reason := _malformed(path) or self._forbidden(path) or self._obstructed(path):
            raise Refused(
                f"You may not write {one_line(given, 200)}: {reason}. "
                f"You may write only: {self.perimeter.describe()}."
            )
        return path

    def stage(self, changes: Mapping[str, str | None]) -> None:
        """Keeps changes in memory, where reads see them.

        Paths come from `writable`; None deletes.
        """
        for path, text in changes.items():
            self.pending[path] = text
            if text is None:
                self.files -= {path}
                if not os.path.lexists(self.root / path):
                    del self.pending[path]
            else:
                self.files |= {path}
                self._by_folded_case[path.casefold()] = path

    def land(self, changes: Mapping[str, str | None]) -> list[str]:
        """Write `changes` and all that was staged. Returns their paths."""
        self.stage(changes)
        landing, self.pending = self.pending, {}
        for path, text in landing.items():
            target = self.root / path
            try:
                if text is None:
                    target.unlink()
                else:
                    write_file(target, text)
            except OSError as error:
                raise CrewgateError(f"could not write {target}: {error.strerror}") from None
        return sorted(landing)

    def _forbidden(self, path: str) -> str | None:
        if self.perimeter.policy.is_policy_file(path):
            return "it is a policy file, which only a human may change"
        if path in self.perimeter.policy.sealed:
            return "that path is kept for sealed tests"
        if is_ledger_path(path):
            return "only the PMO writes verdicts"
        if path not in self.perimeter:
            owner = self.perimeter.policy.owner_of(path)
            return "it is outside your perimeter" + (f", and belongs to {owner}" if owner else "")
        return None

    def _obstructed(self, path: str) -> str | None:
        if self._has_link(path):
            return "it goes through a symbolic link"
        if (self.root / path).is_dir() or any(new.startswith(f"{path}/") for new in self.pending):
            return "it is a folder"
        for parent in map(str, PurePosixPath(path).parents):
            if parent in self.files or (self.root / parent).is_file():
                return f"{parent} is a file or a submodule"
        twin = self._by_folded_case.get(path.casefold())
        if twin and path not in self.files:
            return f"it differs from {twin} only by case"
        return None

    def _has_link(self, path: str) -> bool:
        steps = (PurePosixPath(path), *PurePosixPath(path).parents)
        return any((self.root / step).is_symlink() for step in steps)


def _malformed(path: str) -> str | None:
    parts = path.split("/")
    if re.match(r"/|~|[A-Za-z]:", path):
        return "the path is absolute"
    if ".." in parts:
        return "the path holds '..'"
    if "\\" in path or not path.isprintable():
        return "the path holds a backslash or an invisible character"
    if any(_GIT_FOLDER.fullmatch(part) for part in parts):
        return "it is in Git's own folder"
    longest = max(len(part.encode()) for part in parts)
    if longest > _MAX_NAME_BYTES or len(path.encode()) > _MAX_PATH_BYTES:
        return "the path is too long"
    return None
