"""Uncommitted work as a commit on no branch, since the judge reads only Git's objects.

As with `git stash create`, the objects stay in the repository until `git gc` drops them.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace

from crewgate.base.files import scratch_folder
from crewgate.gate.cases import Request
from crewgate.repository import branches
from crewgate.repository.git import Git, GitError, Repository, decode

_ROLES = ("AUTHOR", "COMMITTER")
# With a fixed date, the same work is the same commit each time.
_DATES = {f"GIT_{role}_DATE": "2000-01-01T00:00:00Z" for role in _ROLES}
_NOBODY = {f"GIT_{role}_{field}": "crewgate" for role in _ROLES for field in ("NAME", "EMAIL")}


def tree_of_index(repository: Repository) -> str:
    with _copy_of_index(repository) as index:
        if repository.run("ls-files", "--unmerged", variables=index):
            raise GitError("the index has conflicts: settle them, and `git add` the files")
        return repository.text("write-tree", variables=index)


def tree_of_work(repository: Repository) -> str:
    """What `git add --all` would stage."""
    add = ("-c", "core.safecrlf=false", "add", "--all")
    with _copy_of_index(repository) as index:
        if repository.attempt(*add, variables=index).returncode:
            skipped = [f":(exclude,literal){path}" for path in _empty_repositories(repository)]
            repository.run(*add, "--", *skipped, variables=index | {"GIT_LITERAL_PATHSPECS": "0"})
        return repository.text("write-tree", variables=index)


def _empty_repositories(repository: Repository) -> list[str]:
    """Folders where `git init` has run and nothing is committed. Git refuses to add them."""
    untracked = decode(repository.run("ls-files", "-z", "--others", "--exclude-standard"))
    nested = (path for path in untracked.split("\0") if path.endswith("/"))
    has_commit = ("rev-parse", "--verify", "HEAD")
    return [path for path in nested if not Git(repository.folder / path).optional(*has_commit)]


def as_committed(repository: Repository, request: Request, tree: str) -> Request:
    """`request`, for the commit that `git commit` would make of `tree`."""
    parents = next_parents(repository)
    if request.head != "HEAD" and repository.commit(request.head) != parents[0]:
        raise GitError(f"uncommitted work is on HEAD, not on {request.head}: leave out --head")
    commit = commit_of(repository, tree, parents)
    return replace(request, head=commit, head_ref=branches.branch_name(repository, "HEAD"))


def next_parents(repository: Repository) -> list[str]:
    return [repository.commit("HEAD"), *filter(None, [repository.find_commit("MERGE_HEAD")])]


def commit_of(repository: Repository, tree: str, parents: list[str]) -> str:
    """In the user's name if Git knows it, as that name may be an agent's."""
    flags = [flag for parent in parents for flag in ("-p", parent)]
    command = ("commit-tree", *flags, "-m", "Uncommitted work", tree)
    try:
        commit = repository.text(*command, variables=_DATES)
    except GitError:
        commit = repository.text(*command, variables=_DATES | _NOBODY)
    repository.drafts.add(commit)
    return commit


def started_status(repository: Repository) -> AbstractContextManager[Callable[[], bytes | None]]:
    """Its output is empty if all work is committed. It takes longer, the larger the work tree."""
    flags = ("--porcelain", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
    return repository.started("status", *flags)


@contextmanager
def _copy_of_index(repository: Repository) -> Iterator[dict[str, str]]:
    """The variables that point Git at the copy. Even `write-tree` writes to its index."""
    import shutil  # it loads three compressors, and committed work needs no copy

    # `git commit -a` and `git commit PATH` hand their hooks an index of their own.
    index = os.environ.get("GIT_INDEX_FILE") or repository.text(
        "rev-parse", "--path-format=absolute", "--git-path", "index"
    )
    with scratch_folder() as scratch:
        copy = str(scratch / "index")
        with suppress(FileNotFoundError):  # nothing was ever staged
            shutil.copy2(index, copy)  # by its date, Git knows which files to read again
        yield {"GIT_INDEX_FILE": copy}
