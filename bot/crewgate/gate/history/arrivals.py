"""Splits a branch's commits into the changes that brought them, however each was merged."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from crewgate.base.text import digest
from crewgate.gate.cases import is_ledger_copy
from crewgate.pmo.authorship import title_digest
from crewgate.records.change import FileChange
from crewgate.repository.changes import diff
from crewgate.repository.git import Repository
from crewgate.repository.graph import CommitGraph
from crewgate.repository.ledger import Ledger
from crewgate.repository.mainline import diff_many, existing_commits
from crewgate.repository.merges import NeutralGit, automatic_merge, neutral_git

_LONGEST_REBASE = 50  # commits, where the verdict does not say how many it judged
_MERGES_TRIED = 10  # for one squash or rebase, among the verdicts on the same files
_DIFFS_AT_ONCE = 1000
# As `git pull` and `git merge` name the branch that they take in.
_PULLED = re.compile(r"Merge (?:branch '|remote-tracking branch '[^/']+/)([^']+)'")


class Judged(NamedTuple):
    """A change, as a verdict names it."""

    merge_base: str
    head: str
    change: str
    commits: int = _LONGEST_REBASE
    title: str | None = None  # its digest
    workflow: str | None = None


class Arrival(NamedTuple):
    """Commits that reached the branch together: what follows `before`, up to `after`."""

    before: str | None
    after: str
    commits: Sequence[str]  # oldest first
    alike: Collection[Judged] = ()  # those that make the same change with other commits
    is_pull: bool = False  # a merge of two copies of the branch, which each have their own changes


def pulls(graph: CommitGraph, branch: str | None) -> dict[str, str]:
    """By each merge whose title says that it took the branch in: where the branch stood."""
    merges = filter(graph.is_merge, graph.order)
    titles = ((merge, _PULLED.match(graph.nodes[merge].title)) for merge in merges)
    return {
        merge: graph.nodes[merge].parents[1]
        for merge, named in titles
        if named and named[1] == branch
    }


def carriers(graph: CommitGraph, branch: str) -> dict[str, str]:
    """By each commit that was made beside the branch: the first of those merges that holds it."""
    return {
        commit: merge
        for merge, tip in reversed(pulls(graph, branch).items())
        for commit in graph.between(graph.nodes[merge].parents[0], tip)
    }


class Arrivals(ExitStack):
    """Use it in `with`."""

    def __init__(
        self,
        repository: Repository,
        graph: CommitGraph,
        ledgers: Sequence[Ledger],
        judged: Iterable[Judged],
        branch: str | None = None,
        tips: Collection[str] = (),
    ) -> None:
        """`tips` are commits where the branch is known to have stood."""
        super().__init__()
        self._repository, self._graph, self._ledgers = repository, graph, ledgers
        self._by_head: dict[str, list[Judged]] = {}
        self._by_change: dict[str, list[Judged]] = {}
        for each in dict.fromkeys(judged):
            self._by_head.setdefault(each.head, []).append(each)
            self._by_change.setdefault(each.change, []).append(each)
        self._rebased: dict[str | None, int] = {}  # by title, the most commits
        for head in self._by_head.keys() - graph.positions.keys():
            for each in self._by_head[head]:
                self._rebased[each.title] = max(each.commits, self._rebased.get(each.title, 1))
        self._longest = max(self._rebased.values(), default=1)
        self._pulled = pulls(graph, branch)
        self._tips = {*tips, *self._pulled.values()}
        self._taken: set[str] = set()
        self._files: dict[str, list[FileChange]] = {}

    def __iter__(self) -> Iterator[Arrival]:
        """Newest first. Each commit of the graph is in exactly one."""
        for commit in reversed(self._graph.order):
            if commit not in self._taken:
                as_it_looks = self._merge if self._graph.is_merge(commit) else self._copy
                arrival = self._fast_forward(commit) or as_it_looks(commit)
                self._taken.update(arrival.commits)
                yield arrival

    def files(self, commit: str) -> list[FileChange]:
        """What it changes against its first parent, as the judge would list it."""
        if commit not in self._files:
            end = self._graph.positions[commit] + 1
            older = self._graph.order[max(end - _DIFFS_AT_ONCE, 0) : end]
            unread = [sha for sha in older if sha not in self._files]
            pairs = [[sha, *self._graph.nodes[sha].parents[:1]] for sha in unread]
            diffs = diff_many(self._repository, pairs)
            self._files |= {sha: self._own(diffs.get(sha, ())) for sha in unread}
        return self._files[commit]

    def is_clean_merge(self, parents: Sequence[str], commit: str) -> bool:
        """Whether `commit` holds Git's own merge, and nothing else but the ledger's copies."""
        tree, conflicts = automatic_merge(self._scratch, parents)
        is_same = tree == self._graph.nodes[commit].tree
        return not conflicts and (is_same or not self._own(diff(self._scratch, tree, commit)))

    def _fast_forward(self, head: str) -> Arrival | None:
        """The most that was judged with this head, back to where the branch stood before."""
        ranges = (
            self._graph.between(head, each.merge_base)
            for each in self._by_head.get(head, ())
            if each.merge_base in self._graph.positions
        )
        commits = max(ranges, key=len, default=[])
        if landed := [commit for commit in commits[:-1] if commit in self._tips]:
            later = set(self._graph.between(head, *landed))
            commits = [commit for commit in commits if commit in later]
        if not (commits := self._free(commits)):
            return None
        parents = {parent for commit in commits for parent in self._graph.nodes[commit].parents}
        before = max(parents - {*commits}, key=self._graph.positions.__getitem__, default=None)
        for start, _, files in islice(self._runs(head), len(commits)):
            if start == before:
                return Arrival(before, head, commits, self._alike(files, start, head))
        return Arrival(before, head, commits)

    def _merge(self, merge: str) -> Arrival:
        before, side = self._graph.nodes[merge].parents[0], self._graph.brought_by(merge)
        pull = Arrival(before, merge, [merge], is_pull=True)
        if merge in self._pulled or not self._tips.isdisjoint(side):
            return pull
        alike = self._alike(self.files(merge), before, merge)
        if not alike and self._holds_a_landing(self._graph.nodes[merge].parents[1], {*side}):
            return pull
        return Arrival(before, merge, self._free([*side, merge]), alike)

    def _holds_a_landing(self, top: str | None, side: set[str]) -> bool:
        """Whether judged work was merged into this side of a merge, which was then not judged."""
        while top and top in side and top not in self._by_head:
            if self._graph.is_merge(top):
                brought = self._graph.brought_by(top)  # none, if it only took the branch in
                is_judged = any(sha in self._by_head for sha in brought)
                if is_judged or (brought and self._same(digest(self.files(top)), top)):
                    return True
            elif self._copy(top).alike:
                return True
            top = self._graph.first_parent(top)
        return False

    def _copy(self, end: str) -> Arrival:
        """The squash or the rebase that ends here, or else the commit alone."""
        found = Arrival(self._graph.first_parent(end), end, [end])
        longest = self._longest
        for before, commits, files in self._runs(end):
            alike = [j for j in self._alike(files, before, end) if len(commits) <= j.commits]
            if any(each not in found.alike for each in alike):
                found = Arrival(before, end, commits, alike)
                # A verdict on a branch's last commits must not hide the one on all of them.
                longest = self._rebased.get(title_digest(self._graph.nodes[end].title), 1)
            if len(commits) >= longest:
                break
        return found

    def _runs(self, end: str) -> Iterator[tuple[str, list[str], list[FileChange]]]:
        """Ever longer runs of commits that end here, each with its net change."""
        commits, net = [end], dict[str, FileChange]()
        while self._by_change and (before := self._graph.first_parent(commits[0])):
            for file in self.files(commits[0]):
                net[file.path] = net.get(file.path, file)._replace(old=file.old)
            if not (files := self._own(net.values())):
                return  # commits that undo each other belong to no verdict on what precedes them
            yield before, commits, files
            if before in self._taken or before in self._tips or self._graph.is_merge(before):
                return
            commits = [before, *commits]

    def _alike(self, files: list[FileChange], before: str, after: str) -> list[Judged]:
        found = self._same(digest(files), after) or self._merged_again(files, before, after)
        # Its workflow may also have been judged on another base, and only that verdict in time.
        for workflow in {each.workflow for each in found} - {None}:
            found += self._merged_again(files, before, after, workflow, known=found)
        return found

    def _merged_again(
        self,
        files: list[FileChange],
        before: str,
        after: str,
        workflow: str | None = None,
        known: Collection[Judged] = (),
    ) -> list[Judged]:
        """The branch may have edited the same files meanwhile. Git then has to merge them again."""
        positions, title = self._graph.positions, title_digest(self._graph.nodes[after].title)
        candidates = [
            each
            for each, theirs in self._by_paths.get((workflow, *(file.path for file in files)), ())
            if each not in known and positions[each.merge_base] <= positions[before]
            if all(a.old != b.old or a.new == b.new for a, b in zip(files, theirs, strict=True))
        ]
        candidates.sort(key=lambda each: (each.title == title, positions[each.merge_base]))
        for each in candidates[::-1][:_MERGES_TRIED]:
            is_based = self._graph.contains(before, each.merge_base)
            if is_based and self.is_clean_merge([before, each.head], after):
                return self._same(each.change, after)
        return []

    def _same(self, change: str, after: str) -> list[Judged]:
        """Not those that were made on top of this landing, or that had landed before it."""
        position = self._graph.positions[after]
        return [
            each
            for each in self._by_change.get(change, ())
            if self._graph.positions.get(each.head, position + 1) > position
            and not self._graph.contains(each.merge_base, after)
        ]

    @cached_property
    def _by_paths(self) -> dict[tuple[str | None, ...], list[tuple[Judged, list[FileChange]]]]:
        """The judged changes beside the branch, by workflow or None, and paths."""
        positions = self._graph.positions
        usable = {
            head: each
            for head in sorted(existing_commits(self._repository, self._by_head.keys() - positions))
            for each in self._by_head[head]
            if each.merge_base in positions
        }
        diffs = diff_many(self._repository, [(j.head, j.merge_base) for j in usable.values()])
        by_paths: dict[tuple[str | None, ...], list[tuple[Judged, list[FileChange]]]] = {}
        for head, files in diffs.items():
            own = self._own(files)
            for workflow in {None, usable[head].workflow}:
                key = (workflow, *(file.path for file in own))
                by_paths.setdefault(key, []).append((usable[head], own))
        return by_paths

    @cached_property
    def _scratch(self) -> NeutralGit:
        return self.enter_context(neutral_git(self._repository))

    def _free(self, commits: Iterable[str]) -> list[str]:
        return [commit for commit in commits if commit not in self._taken]

    def _own(self, files: Iterable[FileChange]) -> list[FileChange]:
        kept = (f for f in files if f.old != f.new and not is_ledger_copy(f, self._ledgers))
        return sorted(kept, key=lambda file: file.path)
