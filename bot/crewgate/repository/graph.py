"""Every commit that a branch reaches, read once, so that no question of ancestry needs Git."""

import heapq
from collections.abc import Iterable
from typing import NamedTuple

from crewgate.records.change import Commit
from crewgate.repository.changes import parse_trailers
from crewgate.repository.git import Repository

_LISTING = ("rev-list", "--no-commit-header", "--encoding=UTF-8")


class GraphNode(NamedTuple):
    parents: list[str]
    tree: str
    time: int  # in seconds
    author: str
    committer: str
    title: str


class CommitGraph:
    """In `order`, parents come first, and a merge directly follows the commits that it brought."""

    def __init__(self, repository: Repository, tip: str) -> None:
        layout = "--format=%H%x00%P%x00%T%x00%ct%x00%an <%ae>%x00%cn <%ce>%x00%s"
        rows = repository.run(*_LISTING, layout, tip, "--").decode(errors="replace")
        self.nodes = {
            sha: GraphNode(parents.split(), tree, int(time or 0), *texts)
            for sha, parents, tree, time, *texts in (
                row.split("\0", 6) for row in rows.split("\n") if row
            )
        }
        self.order: list[str] = []
        self.positions: dict[str, int] = {}
        self._starts: dict[str, int] = {}
        path = [tip]
        while path:
            parents = self.nodes[path[-1]].parents
            waiting = [parent for parent in parents if parent not in self.positions]
            if not waiting or waiting[0] != parents[0]:
                self._starts.setdefault(path[-1], len(self.order))
            if waiting:
                path.append(waiting[0])
            else:
                self.positions[path[-1]] = len(self.order)
                self.order.append(path.pop())

    def first_parent(self, commit: str) -> str | None:
        return next(iter(self.nodes[commit].parents), None)

    def is_merge(self, commit: str) -> bool:
        return len(self.nodes[commit].parents) > 1

    def brought_by(self, merge: str) -> list[str]:
        """The commits that no earlier one in the order reaches, without the merge itself."""
        return self.order[self._starts[merge] : self.positions[merge]]

    def between(self, head: str, *bases: str) -> list[str]:
        """What `head` reaches and no base does, oldest first. An unknown base reaches nothing."""
        is_wanted = {head: True} | {base: False for base in bases if base in self.positions}
        queue = sorted(-self.positions[commit] for commit in is_wanted)
        found, left = [], int(is_wanted[head])
        while left:
            commit = self.order[-heapq.heappop(queue)]
            if is_wanted[commit]:
                found.append(commit)
                left -= 1
            for parent in self.nodes[commit].parents:
                if parent not in is_wanted:
                    heapq.heappush(queue, -self.positions[parent])
                left -= is_wanted.get(parent, False)
                is_wanted[parent] = is_wanted.get(parent, True) and is_wanted[commit]
                left += is_wanted[parent]
        return found[::-1]

    def contains(self, tip: str | None, commit: str) -> bool:
        """False if the branch lacks either."""
        if tip is None or not 0 <= self.positions.get(commit, -1) <= self.positions.get(tip, -1):
            return False
        return not self.between(commit, tip)


def read_commits(repository: Repository, revisions: Iterable[str], *flags: str) -> list[Commit]:
    """Those that `git rev-list` gives, without their files."""
    layout = "--format=%x00%H%x00%P%x00%an%x00%ae%x00%B"
    lines = "".join(f"{revision}\n" for revision in revisions).encode()
    listing = repository.run(*_LISTING, layout, *flags, "--stdin", stdin=lines) if lines else b""
    fields = iter(listing.decode(errors="replace").split("\0")[1:])
    return [
        Commit(sha, " " in parents, name, email, parse_trailers(text), (), frozenset(), text)
        for sha, parents, name, email, text in zip(*[fields] * 5, strict=False)
    ]
