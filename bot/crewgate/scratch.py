"""Temporary folders that a killed crewgate does not leave behind for good.

Each is locked for as long as its process lives. Making one removes those that nobody holds.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = "crewgate-"
_LOCK = "crewgate-scratch.lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Empty, private, and with no link in its path."""
    from tempfile import TemporaryDirectory

    with ExitStack() as stack:
        name = stack.enter_context(TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True))
        outer = Path(name).resolve()
        # The lock gets its name only once it is held, or another process could take it first.
        lock = stack.enter_context((outer / "new").open("wb"))
        with suppress(OSError):  # on a disk with no locks, the folder is never taken for abandoned
            fcntl.flock(lock, fcntl.LOCK_EX)
            (outer / "new").rename(outer / _LOCK)
        with TemporaryDirectory(dir=outer, ignore_cleanup_errors=True) as trash:
            for folder in outer.parent.glob(f"{_PREFIX}*"):
                _take_if_abandoned(folder, Path(trash))
        # Removed before the lock, so that being killed meanwhile leaves the rest to be found.
        with TemporaryDirectory(dir=outer, ignore_cleanup_errors=True) as inner:
            yield Path(inner)


def _take_if_abandoned(folder: Path, trash: Path) -> None:
    with suppress(OSError):  # it is held, or is no scratch folder, or has just gone
        if folder.lstat().st_uid == os.getuid() and not folder.is_symlink():
            with (folder / _LOCK).open("r+b") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                folder.rename(trash / folder.name)
