"""crewgate's own files: whole writes, temporary folders, and the place of the caches."""

import fcntl
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = "crewgate-"
_LOCK = "crewgate-scratch.lock"


def cache_folder() -> Path:
    """Raises RuntimeError if the user has no home folder."""
    if own := os.environ.get("CREWGATE_CACHE_DIR"):
        return Path(own)
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path("~/.cache").expanduser()) / "crewgate"


def write_file(file: Path, content: str | bytes) -> None:
    write_files({file: content})


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """No file is ever cut: none takes its place until all are on the disk.

    Modes and links are kept.
    """
    drafts: dict[Path, Path] = {}
    try:
        for file, content in contents.items():
            target = file.resolve()
            drafts[target] = target.with_name(f".crewgate-{os.urandom(6).hex()}")
            try:
                _write_draft(drafts[target], target, content)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(file)) from None
        for target, draft in drafts.items():
            draft.replace(target)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _write_draft(draft: Path, target: Path, content: str | bytes) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("xb") as stream:
        with suppress(FileNotFoundError):
            draft.chmod(target.stat().st_mode)
        stream.write(content.encode() if isinstance(content, str) else content)
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Empty, private, and with no link in its path.

    It is locked for as long as its process lives. Making one removes those that nobody holds, so
    a killed crewgate leaves nothing behind for good.
    """
    from tempfile import TemporaryDirectory  # slow to import, and few judgements need it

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
