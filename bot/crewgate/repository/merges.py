"""Git's automatic merge, free of the repository's merge drivers, attributes and settings."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from crewgate.base.files import scratch_folder
from crewgate.base.text import one_line
from crewgate.repository.git import NO_CONFIGURATION, Git, GitError, Repository, decode
from crewgate.repository.partial import fetch_for_merge

_NOBODY = {
    f"GIT_{role}_{field}": "crewgate"
    for role in ("AUTHOR", "COMMITTER")
    for field in ("NAME", "EMAIL")
}


class Merge(NamedTuple):
    tree: str
    conflicts: frozenset[str]


class NeutralGit(Git):
    """A scratch repository on the objects of `source`."""

    def __init__(self, source: Repository, folder: Path) -> None:
        super().__init__(folder, {**NO_CONFIGURATION, **_NOBODY, "GIT_DIR": str(folder / ".git")})
        self.source = source


def borrow_objects(repository: Repository, git_dir: Path) -> None:
    """Let the new repository at `git_dir` read the objects of `repository`."""
    (git_dir / "objects/info/alternates").write_text(f"{repository.common_dir / 'objects'}\n")
    if repository.shallow_boundary:
        (git_dir / "shallow").write_text("".join(f"{sha}\n" for sha in repository.shallow_boundary))


@contextmanager
def neutral_git(repository: Repository, keep_objects: bool = False) -> Iterator[NeutralGit]:
    """What it writes is dropped, unless kept."""
    with scratch_folder() as scratch:
        git = NeutralGit(repository, scratch)
        git.run("init", "--bare", "--template=", f"--object-format={repository.object_format}")
        borrow_objects(repository, git.folder / ".git")
        if keep_objects:
            git.environment["GIT_OBJECT_DIRECTORY"] = str(repository.common_dir / "objects")
        yield git


def merge_commit(repository: Repository, parents: Sequence[str]) -> str:
    """Their automatic merge, on no branch. The same parents always give the same commit."""
    dated = re.search(rb"^committer .* (\d+) [+-]\d+$", repository.read_object(parents[-1]), re.M)
    date = f"@{int(dated[1]) if dated else 0} +0000"
    flags = [flag for parent in parents for flag in ("-p", parent)]
    with neutral_git(repository, keep_objects=True) as git:
        tree = automatic_merge(git, parents).tree
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        return git.text("commit-tree", *flags, "-m", "Merge", tree, variables=dates)


def automatic_merge(git: NeutralGit, parents: Sequence[str]) -> Merge:
    """Merge two commits or more, in order."""
    fetch_for_merge(git.source, parents)
    return _merge(git, parents)


def _merge(git: Git, parents: Sequence[str]) -> Merge:
    ours, theirs, *others = parents
    flags = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
    done = git.attempt("merge-tree", *flags, ours, theirs)
    if done.returncode not in (0, 1) or not done.stdout:
        git.require_version()
        raise GitError(f"git merge-tree failed: {one_line(decode(done.stderr), 400)}")
    tree, *conflicts = filter(None, decode(done.stdout).split("\0"))
    if not others:
        return Merge(tree, frozenset(conflicts))
    so_far = git.text("commit-tree", "-p", ours, "-p", theirs, "-m", "Merge", tree)
    rest = _merge(git, [so_far, *others])
    return Merge(rest.tree, rest.conflicts.union(conflicts))
