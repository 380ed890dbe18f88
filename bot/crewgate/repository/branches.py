"""Reads and moves branches, never one that the user has checked out."""

import time

from crewgate.repository.git import GitError, Repository, decode
from crewgate.text import one_line

_LOCK_PATIENCE_SECONDS = 2


class BranchMoved(GitError):
    """Someone else moved the branch first."""


def tip(repository: Repository, branch: str) -> str | None:
    return repository.optional("show-ref", "--verify", "--hash", f"refs/heads/{branch}")


def list_refs(repository: Repository, *patterns: str) -> dict[str, str]:
    rows = repository.text("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
    return dict(row.split(" ") for row in rows.splitlines())


def list_branches(repository: Repository, *prefixes: str) -> dict[str, str]:
    refs = list_refs(repository, *(f"refs/heads/{prefix}" for prefix in prefixes))
    return {ref.removeprefix("refs/heads/"): sha for ref, sha in refs.items()}


def branch_name(repository: Repository, revision: str) -> str | None:
    """The branch that `revision` names, if it names one."""
    flags = ("--verify", "--quiet", "--abbrev-ref=loose", "--end-of-options")
    name = repository.optional("rev-parse", *flags, revision)
    return name if name and name != "HEAD" else None


def default_branch(repository: Repository) -> str:
    remote = repository.optional("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
    preferred = [remote.removeprefix("origin/"), remote] if remote else []
    for name in [*preferred, "main", "master", "origin/main", "origin/master"]:
        if repository.find_commit(name):
            return name
    raise GitError("there is no main or master branch to judge against: name one with --base")


def require_movable(repository: Repository, branches: list[str]) -> None:
    """Refuse a branch that is checked out, or whose name another branch blocks."""
    tops = {f"refs/heads/{branch.partition('/')[0]}" for branch in branches}
    rows = repository.text("for-each-ref", "--format=%(refname:strip=2) %(worktreepath)", *tops)
    for existing, _, worktree in (row.partition(" ") for row in rows.splitlines()):
        for branch in branches:
            if existing == branch and worktree:
                raise GitError(
                    f"the branch {branch} is checked out in {worktree}, and crewgate must move it: "
                    "switch to another branch there"
                )
            if branch.startswith(f"{existing}/") or existing.startswith(f"{branch}/"):
                raise GitError(
                    f"Git cannot hold both the branch {existing} and crewgate's {branch}: "
                    f"rename yours with `git branch -m {existing} NEW-NAME`"
                )


def move(repository: Repository, branch: str, new: str | None, old: str | None) -> None:
    """Move `branch` from `old` to `new` in one atomic step. None stands for no branch."""
    require_movable(repository, [branch])
    ref = f"refs/heads/{branch}"
    patience = ("-c", f"core.filesRefLockTimeout={_LOCK_PATIENCE_SECONDS * 1000}")
    change = (ref, new, old or "") if new else ("-d", ref, old or "")
    done = repository.attempt(*patience, "update-ref", *change)
    if done.returncode and _drop_dead_lock(repository, ref):
        done = repository.attempt(*patience, "update-ref", *change)
    if done.returncode:
        if tip(repository, branch) != old:
            raise BranchMoved(f"the branch {branch} was moved meanwhile: run the command again")
        raise GitError(f"cannot move the branch {branch}: {one_line(decode(done.stderr), 400)}")


def _drop_dead_lock(repository: Repository, ref: str) -> bool:
    # Git holds a ref's lock for milliseconds: an old one was left by a killed process.
    lock = repository.common_dir / f"{ref}.lock"
    try:
        if time.time() - lock.stat().st_mtime < _LOCK_PATIENCE_SECONDS:
            return False
        lock.unlink()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True
