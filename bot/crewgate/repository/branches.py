"""Reads and moves branches, never one that the user has checked out."""

import re
import time

from crewgate.base.text import one_line
from crewgate.repository.git import GitError, Repository, decode

_LOCK_PATIENCE_SECONDS = 2
_FULL_NAME = re.compile(r"refs/.*|[0-9a-f]{40}|[0-9a-f]{64}")
_FETCH_ALL = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"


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


def without_remote(repository: Repository, branch: str) -> str:
    is_remote = "/" in branch and repository.find_commit(f"refs/remotes/{branch}")
    return branch.partition("/")[2] if is_remote else branch


def default_branch(repository: Repository) -> str:
    remote = repository.optional("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
    preferred = [remote.removeprefix("origin/"), remote] if remote else []
    for name in [*preferred, "main", "master", "origin/main", "origin/master"]:
        if repository.find_commit(name):
            return name
    _refuse_if_shallow(repository, "main")
    raise GitError("there is no main or master branch to judge against: name one with --base")


def base_branch(repository: Repository, name: str | None) -> str:
    """Where a change to the branch `name` will land: on the remote's, if that has more commits."""
    name = name or default_branch(repository)
    if _FULL_NAME.fullmatch(name):
        return name
    local, remote = f"refs/heads/{name}", f"refs/remotes/origin/{name}"
    layout = "--format=%(refname) %(objectname) %(upstream)"
    listing = repository.text("for-each-ref", layout, local, f"refs/remotes/*/{name}")
    rows = {ref: rest for ref, *rest in (row.split(" ") for row in listing.splitlines())}
    if local not in rows:
        if repository.find_commit(name):
            return name
        if remote in rows:
            return f"origin/{name}"
        _refuse_if_shallow(repository, name)
        return name
    ours, upstream = rows[local]
    remote = upstream if upstream in rows and upstream != local else remote
    theirs = rows[remote][0] if remote in rows else ours
    is_stale = theirs != ours and repository.optional("merge-base", ours, theirs) not in (
        None,
        theirs,
    )
    return remote.removeprefix("refs/remotes/") if is_stale else name


def _refuse_if_shallow(repository: Repository, missing: str) -> None:
    if repository.shallow_boundary:
        raise GitError(f"this clone is shallow, and lacks '{missing}': run `{_FETCH_ALL}`")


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
