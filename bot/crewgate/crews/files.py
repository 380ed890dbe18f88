"""Where a crew's files are read from: a tree of Git's, or the disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from crewgate.records.change import Entry, Snapshot, follow_links


class CrewFiles(Protocol):
    def read(self, path: str) -> bytes | None:
        """None if there is no such file."""

    def names(self, folder: str) -> list[str] | None:
        """What lies directly in `folder`, sorted. None if there is no such folder."""


class DiskFiles:
    def read(self, path: str) -> bytes | None:
        return Path(path).read_bytes() if Path(path).is_file() else None

    def names(self, folder: str) -> list[str] | None:
        place = Path(folder)
        return sorted(child.name for child in place.iterdir()) if place.is_dir() else None


@dataclass(frozen=True)
class TreeFiles:
    """The files of a Git tree. Links are followed only while they stay in it."""

    tree: Snapshot

    def read(self, path: str) -> bytes | None:
        entry = self._find(path)[1]
        return self.tree.read(entry) if entry and entry.is_file else None

    def names(self, folder: str) -> list[str] | None:
        real, entry = self._find(folder)
        if entry is None or not entry.is_folder:
            return None
        return sorted({path[len(real) + 1 :].partition("/")[0] for path in self.tree.files(real)})

    def _find(self, path: str) -> tuple[str, Entry | None]:
        real = follow_links(self.tree, path)
        return real or "", self.tree.entry(real) if real else None
