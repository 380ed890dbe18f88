"""What a Git hook is about to let through, as a case for the judge."""

import os
from dataclasses import replace

from crewgate.gate.cases import Request, open_case
from crewgate.gate.fact_cache import local_cache
from crewgate.gate.uncommitted import commit_of, next_parents, tree_of_index
from crewgate.pmo import Case
from crewgate.repository import branches
from crewgate.repository.git import Repository
from crewgate.repository.merges import merge_commit
from crewgate.repository.partial import merge_bases


def staged_case(repository: Repository, base: str | None, agent: str | None) -> Case | None:
    """The branch as the commit will leave it. None for a first commit, which no rules precede.

    It is judged as one commit, since the last one may be about to be amended away.
    """
    if repository.find_commit("HEAD") is None:
        return None
    base = branches.base_branch(repository, base)
    forks = merge_bases(repository, repository.commit(base), *next_parents(repository), *_merging())
    parents = [merge_commit(repository, forks)] if len(forks) > 1 else forks or ["HEAD"]
    commit = commit_of(repository, tree_of_index(repository), parents)
    head_ref = branches.branch_name(repository, "HEAD")
    request = Request(base, commit, agent=agent, head_ref=head_ref, cache=local_cache(repository))
    case = open_case(repository, request)
    # Work must be committed before the base can be merged into it.
    return replace(case, change=replace(case.change, conflicts=frozenset()))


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


def _merging() -> list[str]:
    """`git merge` writes MERGE_HEAD only after pre-merge-commit, but names its heads like this."""
    return [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
