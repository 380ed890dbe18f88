"""Writes files into a copy. It follows no link: a commit or a set-up may have aimed one outside."""

import glob
import shutil
from contextlib import suppress
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line


def require_plain_path(path: str) -> None:
    if "\0" in path or any(part.lower() in ("", ".", "..", ".git") for part in path.split("/")):
        raise CrewgateError(f"'{one_line(path, 200)}' is not a path inside the repository")


def write_text(root: Path, path: str, text: str | None) -> None:
    """None removes the file. A file that is replaced keeps its mode."""
    target = root / path
    try:
        mode = target.stat().st_mode if is_plain_file(root, path) else None
        if text is None:
            remove(root, path)
        else:
            clear(root, path, make_folders=True)
            target.write_bytes(text.encode(errors="surrogateescape"))
            if mode:
                target.chmod(mode)
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not valid text"
        raise CrewgateError(f"cannot write '{one_line(path, 200)}' in the copy: {cause}") from None


def copy_file(source: Path, root: Path, path: str) -> None:
    clear(root, path, make_folders=True)
    shutil.copy(source, root / path, follow_symlinks=False)


def remove(root: Path, path: str) -> None:
    """With the folders that it leaves empty, which Python would import as packages."""
    clear(root, path)
    with suppress(OSError):
        for folder in (root / step for step in Path(path).parents[:-1]):
            if folder.resolve() == folder:
                folder.rmdir()


def is_plain_file(root: Path, path: str) -> bool:
    return (root / path).is_file() and (root / path).resolve() == root / path


def clear(root: Path, path: str, make_folders: bool = False) -> None:
    """Remove what is at `path`, and its bytecode, which Python dates only to the second."""
    target = root / path
    for step in reversed(Path(path).parents[:-1]):
        folder = root / step
        if folder.is_symlink() or not folder.is_dir():
            if not make_folders:
                return
            folder.unlink(missing_ok=True)
            folder.mkdir()
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    if target.suffix == ".py" and not (cache := target.parent / "__pycache__").is_symlink():
        for compiled in cache.glob(f"{glob.escape(target.stem)}.*.pyc"):
            compiled.unlink()
        with suppress(OSError):
            cache.rmdir()
