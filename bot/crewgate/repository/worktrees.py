"""An agent's own worktree. It is detached, so that no crash leaves a branch checked out."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from crewgate.base.files import write_file
from crewgate.records.change import Entry
from crewgate.repository.git import Git, Repository, decode, encode
from crewgate.repository.merges import borrow_objects
from crewgate.repository.redacted import RedactedRepository

_WHOLE_TREE = ("-c", "core.sparseCheckout=false")
# Agents write LF whatever the user's checkout holds, and Git's conversion loses nothing of theirs.
_STAGING = (*_WHOLE_TREE, "-c", "core.safecrlf=false")


class Worktree:
    """The files that `redacted` hides are not in it, and are delivered as they were."""

    def __init__(
        self, repository: Repository, folder: Path, redacted: RedactedRepository | None = None
    ) -> None:
        self._repository = repository
        self._redacted = redacted
        self._hidden: dict[str, Entry] = {}
        self._git = Git(folder, {"GIT_LFS_SKIP_SMUDGE": "1"})
        self.folder = folder
        self._is_ours = False

    def start_from(self, commit: str) -> None:
        """Hold `commit` and nothing else, whatever an earlier task or a crash left."""
        if self._redacted:
            self._hidden = self._redacted.hidden_in(commit)
            commit = self._redacted.redact(commit)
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
        self._git.run(*_STAGING, "update-index", *flags, stdin=names)
        tree = self._git.text("write-tree")
        return self._repository.write_tree(tree, self._hidden) if self._hidden else tree

    @contextmanager
    def lent_to(self, agent: str) -> Iterator[list[str]]:
        """For a program to work in. The list then gets the paths that it changed.

        Meanwhile the folder is a repository of its own, so that the program's commits, branches,
        hooks and settings never reach the user's.
        """
        link, head = self.folder / ".git", self._git.text("rev-parse", "HEAD")
        pointer, changed = link.read_bytes(), list[str]()
        own = Git(self.folder, {"GIT_DIR": str(link), "GIT_WORK_TREE": str(self.folder)})
        link.unlink()
        try:
            kind = f"--object-format={self._repository.object_format}"
            self._repository.run("init", "--template=", "-b", agent, kind, str(self.folder))
            borrow_objects(self._redacted or self._repository, link)
            own.run("reset", "--quiet", head, "--")
            own.run("config", "--local", "core.safecrlf", "false")
            own.run("config", "--local", "user.name", agent)
            own.run("config", "--local", "user.email", f"{agent}@crewgate.invalid")
            yield changed
            # Ignored files count if it made a point of adding them.
            added = own.attempt("diff-index", "--cached", "--name-only", "-z", head).stdout
        finally:
            self.folder.mkdir(exist_ok=True)
            shutil.rmtree(link, ignore_errors=True)
            link.unlink(missing_ok=True)
            write_file(link, pointer)
        self._git.attempt(*_STAGING, "add", "--all", "--ignore-errors")
        left = self._git.run("diff-index", "--cached", "--name-only", "-z", head)
        changed += sorted(set(decode(left + added).split("\0")[:-1]))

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
