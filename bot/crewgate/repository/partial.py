"""Has a partial clone fetch what it lacks. Scratch repositories borrow its objects, and cannot."""

from collections.abc import Sequence
from itertools import combinations

from crewgate.base.text import counted, one_line
from crewgate.repository.git import GitError, Repository, decode


def require_files(repository: Repository, commit: str) -> None:
    """Git checks a commit out even if some of its files are missing, and exits with 0."""
    if not _missing(repository, commit):
        return
    empty_tree = repository.text("hash-object", "-t", "tree", "--stdin")
    cause = _fetch_difference(repository, empty_tree, commit)
    if missing := _missing(repository, commit):
        raise GitError(
            f"this clone lacks {counted(missing, 'object')} of the commit {commit[:10]}, so no "
            f"command can run on it: make its remote reachable, or clone it in full ({cause})"
        )


def fetch_for_merge(repository: Repository, commits: Sequence[str]) -> None:
    """Only the files that either side changed. If one is still missing, the merge fails."""
    if not any(repository.common_dir.glob("objects/pack/*.promisor")):
        return
    for pair in combinations(commits, 2):
        bases = merge_bases(repository, *pair)
        fetch_for_merge(repository, bases)
        for base in bases:
            for commit in pair:
                _fetch_difference(repository, base, commit)


def merge_bases(repository: Repository, commit: str, *others: str) -> list[str]:
    """There are several after a criss-cross merge."""
    return (repository.optional("merge-base", "--all", commit, *others) or "").split()


def _missing(repository: Repository, commit: str) -> int:
    flags = ("--objects", "--no-walk", "--quiet", "--missing=print")
    return len(repository.run("rev-list", *flags, commit, "--").splitlines())


def _fetch_difference(repository: Repository, old: str, new: str) -> str:
    """To count the changed lines, Git fetches their files in one request. Returns its complaint."""
    done = repository.attempt("diff-tree", "-r", "--shortstat", "--no-renames", old, new)
    return one_line(decode(done.stderr), 200)
