"""What a change comes to when its base has moved on since it forked."""

from dataclasses import replace

from crewgate.records.change import Change
from crewgate.repository.changes import diff
from crewgate.repository.git import Repository
from crewgate.repository.merges import automatic_merge, merge_commit, neutral_git
from crewgate.repository.partial import merge_bases
from crewgate.repository.snapshots import CommitSnapshot


def as_it_will_land(repository: Repository, change: Change) -> Change:
    """The change with the tree of its merge into the base's tip, or else with its conflicts."""
    if change.merge_base in (None, change.base, change.head):
        return change
    change = _after_criss_cross(repository, change)
    with neutral_git(repository) as git:
        tree, conflicts = automatic_merge(git, [change.base, change.head])
        if conflicts:
            return replace(change, conflicts=conflicts)
        with Repository(git.folder) as scratch:
            digest = CommitSnapshot(scratch, tree).evidence_digest()
        paths = [file.path for file in diff(git, change.base, tree)]
    return replace(change, tree=digest, merged_paths=paths)


def commit_to_check(repository: Repository, base: str | None, head: str) -> str:
    """The commit that has a change's `tree`, given its `checked_base` and its head."""
    if base is None or repository.is_ancestor(base, head):
        return head
    return merge_commit(repository, [base, head])


def _after_criss_cross(repository: Repository, change: Change) -> Change:
    """Each of several merge bases lacks some of the base's work. Their merge has it all."""
    bases = merge_bases(repository, change.base, change.head)
    if len(bases) < 2:
        return change
    fork, tip = merge_commit(repository, bases), CommitSnapshot(repository, change.base)
    # Where the merge bases conflict, the head may have taken the base's answer.
    files = [f for f in diff(repository, fork, change.head) if f.new != tip.entry(f.path)]
    return replace(change, files=files, before=CommitSnapshot(repository, fork))
