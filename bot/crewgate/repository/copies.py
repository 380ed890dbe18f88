"""A throwaway copy of a commit, for commands to run on."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from crewgate.records.names import is_ledger_path
from crewgate.repository.git import NO_CONFIGURATION, Git, Repository
from crewgate.repository.merges import borrow_objects
from crewgate.repository.partial import require_files
from crewgate.repository.snapshots import CommitSnapshot


def check_out_copy(repository: Repository, commit: str, folder: Path) -> None:
    """Make `folder` a repository of its own, with none of the user's remotes, hooks or filters.

    It has the history and the tags, from which many builds take their version.
    """
    require_files(repository, commit)
    folder.mkdir()
    git = Git(folder, NO_CONFIGURATION)
    git.run("init", "--template=", f"--object-format={repository.object_format}")
    borrow_objects(repository, folder / ".git")
    tags = repository.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    (folder / ".git/packed-refs").write_bytes(tags)
    git.run("checkout", "--quiet", "--detach", commit)
    for path in filter(is_ledger_path, CommitSnapshot(repository, commit).files("verdicts")):
        (folder / path).unlink(missing_ok=True)


def changed_files(repository: Repository, base: str | None, commit: str) -> list[str]:
    """As `git diff --name-only` spells them. With no base, every file is new."""
    listing = ("diff-tree", "--no-renames", base) if base else ("ls-tree",)
    names = repository.text("-c", "core.quotePath=false", *listing, "-r", "--name-only", commit)
    return [name for name in names.split("\n") if name and not is_ledger_path(name)]


def trust_modification_times(copy: Path, files: Iterable[str]) -> None:
    """Spare Git from reading a new copy's files to see that they are unchanged."""
    earlier = time.time() - 2  # Git reads whatever is as recent as its index
    for file in (copy / path for path in files):
        if file.is_file():
            os.utime(file, (earlier, earlier))
    git = Git(copy, NO_CONFIGURATION)
    git.run("config", "core.trustctime", "false")
    git.run("update-index", "-q", "--refresh")


def object_folders(repository: Repository) -> list[Path]:
    """Where a copy's objects are: the repository's own folder, then those that it borrows from."""
    rows = repository.text("-c", "core.quotePath=false", "count-objects", "-v").splitlines()
    borrowed = [row.removeprefix("alternate: ") for row in rows if row.startswith("alternate: ")]
    return [repository.common_dir / "objects", *map(Path, borrowed)]


def borrow_objects_at(copy: Path, objects: Path) -> None:
    """Tell a copy that the repository's objects are now found at `objects`."""
    (copy / ".git/objects/info/alternates").write_text(f"{objects}\n")
