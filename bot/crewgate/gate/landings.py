"""Recognises a judged change on the main line, however it was merged."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from crewgate.base.text import digest
from crewgate.gate.cases import is_ledger_copy
from crewgate.records.change import FileChange
from crewgate.repository.changes import diff
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger
from crewgate.repository.mainline import Mainline, diff_many, existing_commits
from crewgate.repository.merges import automatic_merge, neutral_git

LONGEST_REBASE = 50  # commits
How = Literal["merge", "fast-forward", "squash", "rebase"]


class Judged(NamedTuple):
    """A change, as a verdict's subject names it."""

    merge_base: str
    head: str
    change: str


class Landing(NamedTuple):
    """A stretch of the main line: what follows `before`, up to `after`."""

    before: str
    after: str
    how: How


class Landings:
    def __init__(self, repository: Repository, tip: str, ledgers: Sequence[Ledger]) -> None:
        self._repository = repository
        self._ledgers = ledgers
        self.line = Mainline(repository, tip)

    def by_ancestry(self, judged: Judged) -> Landing | None:
        """Where the judged commits themselves reached the line."""
        landed = self.line.landing_of(judged.head)
        if landed == judged.head:
            return Landing(judged.merge_base, landed, "fast-forward")
        return Landing(self.line.parents[landed][0], landed, "merge") if landed else None

    def by_content(
        self, candidates: Iterable[Judged], ends: Sequence[str], around: str | None = None
    ) -> Iterator[tuple[Judged, Landing]]:
        """The stretches that make the same change, end at one of `ends`, and hold `around`."""
        by_digest: dict[str, list[Judged]] = {}
        for judged in candidates:
            by_digest.setdefault(judged.change, []).append(judged)
        by_paths = self._by_paths([judged for group in by_digest.values() for judged in group])
        on_same_files: list[tuple[Judged, Landing]] = []
        for landing, files in self._stretches(ends, around):
            change = digest(files)
            yield from ((judged, landing) for judged in by_digest.get(change, ()))
            alike = by_paths.get(tuple(file.path for file in files), ())
            on_same_files += [(judged, landing) for judged in alike if judged.change != change]
        # The line may have edited the same files meanwhile. Git then has to merge them again.
        for judged, landing in on_same_files:
            if self.is_clean_merge(landing, judged.head):
                yield judged, landing

    def is_clean_merge(self, landing: Landing, head: str) -> bool:
        """Whether the stretch brings in `head`, and nothing else but the ledger's copies."""
        with neutral_git(self._repository) as git:
            tree, conflicts = automatic_merge(git, [landing.before, head])
            extras = diff(git, tree, landing.after)
        return not conflicts and all(is_ledger_copy(file, self._ledgers) for file in extras)

    def _stretches(
        self, ends: Sequence[str], around: str | None
    ) -> Iterator[tuple[Landing, list[FileChange]]]:
        """Single commits, and the runs that a rebase leaves, each with its net change."""
        if not ends:
            return
        commits, parents, positions = self.line.commits, self.line.parents, self.line.positions
        first = max(positions[ends[0]] - LONGEST_REBASE, 0)
        diffs = self.line.diffs(commits[first : positions[ends[-1]] + 1])
        for end in ends:
            net: dict[str, FileChange] = {}
            for start in range(positions[end], max(positions[end] - LONGEST_REBASE, 0), -1):
                commit = commits[start]
                is_merge = len(parents[commit]) > 1
                if is_merge and commit != end:
                    break
                for file in diffs.get(commit, ()):
                    net[file.path] = net.get(file.path, file)._replace(old=file.old)
                holds_it = around is None or start <= positions[around]
                if holds_it and (files := self.own(net.values())):
                    how: How = "merge" if is_merge else "squash" if commit == end else "rebase"
                    yield Landing(commits[start - 1], end, how), files
                if is_merge:
                    break

    def _by_paths(self, candidates: list[Judged]) -> dict[tuple[str, ...], list[Judged]]:
        present = existing_commits(self._repository, (judged.head for judged in candidates))
        usable = {
            judged.head: judged
            for judged in candidates
            if judged.head in present
            and judged.head not in self.line.positions
            and judged.merge_base in self.line.positions
        }
        diffs = diff_many(self._repository, [(j.head, j.merge_base) for j in usable.values()])
        by_paths: dict[tuple[str, ...], list[Judged]] = {}
        for head, files in diffs.items():
            by_paths.setdefault(tuple(f.path for f in self.own(files)), []).append(usable[head])
        return by_paths

    def own(self, files: Iterable[FileChange]) -> list[FileChange]:
        """As the judge lists a change's files."""
        kept = (f for f in files if f.old != f.new and not is_ledger_copy(f, self._ledgers))
        return sorted(kept, key=lambda file: file.path)
