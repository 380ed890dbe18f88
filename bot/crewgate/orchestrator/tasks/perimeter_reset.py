"""Resets what a program wrote outside its perimeter, before it does its task again."""

from crewgate.contracts.policy import Perimeter
from crewgate.orchestrator.journal import Journal
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot


def reset_outside_perimeter(
    repository: Repository, journal: Journal, agent: str, perimeter: Perimeter, start: str
) -> tuple[str, list[str]]:
    """Returns a commit on `start` that reverts those files, and their paths.

    A file that another agent has changed since is left alone.
    """
    before: dict[str, str] = {}
    for delivery in journal.merged:
        for path in delivery.files:
            if delivery.agent != agent:
                before.pop(path, None)
            elif path not in perimeter:
                before.setdefault(path, f"{delivery.commit}^")
    now = CommitSnapshot(repository, start)
    old = {p: CommitSnapshot(repository, repository.commit(c)).entry(p) for p, c in before.items()}
    if entries := {path: entry for path, entry in old.items() if entry != now.entry(path)}:
        tree = repository.write_tree(start, entries)
        start = repository.write_commit(
            tree, [start], "Reset the files outside the perimeter\n", agent
        )
    return start, sorted(entries)
