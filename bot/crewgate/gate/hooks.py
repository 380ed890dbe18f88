"""What a Git hook is about to let through, as a case for the judge."""

import os
from pathlib import Path

from crewgate.gate.cases import Request, open_case
from crewgate.pmo import Case
from crewgate.repository import branches
from crewgate.repository.git import Repository

_NOBODY = {"GIT_COMMITTER_NAME": "crewgate", "GIT_COMMITTER_EMAIL": "crewgate@crewgate.invalid"}


def staged_case(repository: Repository, base: str | None, agent: str | None) -> Case | None:
    """The branch as the commit will leave it. None for a first commit, which no rules precede.

    It is judged as one commit, since the last one may be about to be amended away.
    """
    if repository.find_commit("HEAD") is None:
        return None
    base = base or branches.default_branch(repository)
    # `git commit -a` and `git commit PATH` hand their hooks an index of their own.
    index = os.environ.get("GIT_INDEX_FILE")
    variables = {"GIT_INDEX_FILE": str(Path(index).absolute())} if index else {}
    tree = repository.text("write-tree", variables=variables)
    parents = filter(None, map(repository.find_commit, ("HEAD", "MERGE_HEAD")))
    fork = repository.optional("merge-base", repository.commit(base), *parents)
    commit = repository.text(
        "commit-tree",
        *("-p", fork or "HEAD", "-m", "Staged", tree),
        variables=_NOBODY | {key.replace("COMMITTER", "AUTHOR"): v for key, v in _NOBODY.items()},
    )
    head_ref = branches.branch_name(repository, "HEAD")
    return open_case(repository, Request(base, commit, agent=agent, head_ref=head_ref))


def pushed_case(repository: Repository, base: str | None, agent: str | None) -> Case:
    """The commits that pre-commit says are being pushed, against the remote's main branch."""
    if base is None:
        base = branches.default_branch(repository)
        theirs = f"refs/remotes/{os.environ.get('PRE_COMMIT_REMOTE_NAME', 'origin')}/{base}"
        base = theirs if repository.find_commit(theirs) else base
    name = os.environ.get("PRE_COMMIT_LOCAL_BRANCH", "HEAD")
    head = os.environ.get("PRE_COMMIT_TO_REF", name)
    head_ref = branches.branch_name(repository, name)
    return open_case(repository, Request(base, head, agent=agent, head_ref=head_ref))
