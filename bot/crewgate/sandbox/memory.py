"""Measures the resident memory of a command and of all that it started."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

MEGABYTE = 1 << 20
_PAGE = os.sysconf("SC_PAGE_SIZE")
_PROC = Path("/proc")
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def default_megabytes() -> int:
    """Three quarters of the machine, or of the container."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * _PAGE]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(file).read_text()))
    return min(sizes) * 3 // 4 // MEGABYTE


class ProcessTree:
    """The leader of a session, its descendants, and whatever has `mark` among its variables."""

    def __init__(self, leader: int, mark: bytes) -> None:
        self._leader = leader
        self._mark = mark
        self._known: dict[tuple[int, bytes], bool] = {}  # by id and start time: ids are reused

    def holds_more_than(self, megabytes: int) -> bool:
        limit = megabytes * MEGABYTE
        if not (_PROC / "self/statm").exists():
            return self._resident_by_ps() > limit
        members = self.members()
        # Resident sizes count a shared page once for each process. Exact shares are slow to read.
        return sum(map(_resident, members)) > limit and sum(map(_share, members)) > limit

    def members(self) -> list[int]:
        alive = (int(entry.name) for entry in _PROC.glob("[0-9]*"))
        return list(filter(self._belongs, alive))

    def _belongs(self, pid: int) -> bool:
        with suppress(OSError, IndexError):
            status = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            parent, session, key = int(status[1]), int(status[3]), (pid, status[19])
            if key not in self._known:
                self._known[key] = False
                self._known[key] = (
                    session == self._leader
                    or self._belongs(parent)
                    or self._mark in (_PROC / f"{pid}/environ").read_bytes()
                )
            return self._known[key]
        return False

    def _resident_by_ps(self) -> int:
        listing = subprocess.check_output(["ps", "-A", "-o", "pgid=", "-o", "rss="], text=True)
        rows = map(str.split, listing.splitlines())
        return 1024 * sum(int(size) for group, size in rows if int(group) == self._leader)


def _resident(pid: int) -> int:
    with suppress(OSError, IndexError):
        return int((_PROC / f"{pid}/statm").read_bytes().split()[1]) * _PAGE
    return 0


def _share(pid: int) -> int:
    with suppress(OSError, IndexError):
        sizes = (_PROC / f"{pid}/smaps_rollup").read_bytes().partition(b"\nPss:")[2]
        return int(sizes.split()[0]) * 1024
    return _resident(pid)
