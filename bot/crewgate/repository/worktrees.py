"""An agent's own worktree. It is detached, so that no crash leaves a branch checked out."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from crewgate.repository.git import Git, Repository, decode, encode

_WHOLE_TREE = ("-c", "core.sparseCheckout=false")


class Worktree:
    def __init__(self, repository: Repository, folder: Path) -> None:
        self._repository = repository
        self._git = Git(folder, {"GIT_LFS_SKIP_SMUDGE": "1"})
        self.folder = folder
        self._is_ours = False

    def start_from(self, commit: str) -> None:
        """Hold `commit` and nothing else, whatever an earlier task or a crash left."""
        if self._is_ours:
            self._git.run("clean", "-ffdxq")
        else:
            shutil.rmtree(self.folder, ignore_errors=True)  # `add` takes over its registration
            flags = ("--quiet", "--force", "--force", "--detach", "--no-checkout")
            self._repository.run(*_WHOLE_TREE, "worktree", "add", *flags, str(self.folder), commit)
            self._is_ours = True
        self._git.run(*_WHOLE_TREE, "reset", "--quiet", "--hard", "--no-recurse-submodules", commit)

    def files(self) -> list[str]:
        return decode(self._git.run("ls-files", "-z")).split("\0")[:-1]

    def tree_with(self, paths: Sequence[str]) -> str:
        """The starting tree, with these paths as they are on disk now."""
        names = encode("".join(f"{path}\0" for path in paths))
        flags = ("--add", "--remove", "--replace", "-z", "--stdin")
        self._git.run(*_WHOLE_TREE, "update-index", *flags, stdin=names)
        return self._git.text("write-tree")

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        # Not `prune`, which would also forget the user's worktrees on a disk that is away.
        self._repository.attempt("worktree", "remove", "--force", "--force", str(self.folder))
        self._is_ours = False


def uncommitted_paths(repository: Repository) -> tuple[set[str], set[str]]:
    """In the user's work tree: the edited paths, and the untracked ones."""
    flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    rows = decode(repository.run("status", *flags)).split("\0")[:-1]
    untracked = {row[3:] for row in rows if row.startswith("??")}
    return {row[3:] for row in rows} - untracked, untracked
