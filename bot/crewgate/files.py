"""Writes files so that none is ever cut, whatever fails."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def write_file(file: Path, content: str | bytes) -> None:
    write_files({file: content})


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """None takes its place until all are on the disk. Modes and links are kept."""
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
