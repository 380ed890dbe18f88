"""Finds the verdicts on many commits of the main line at once. `provenance` does it for one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crewgate.gate.audit.records import Records, Stored
from crewgate.gate.landings import LONGEST_REBASE, Judged, Landing, Landings
from crewgate.repository.git import Repository
from crewgate.repository.mainline import existing_commits


class Match(NamedTuple):
    stored: Stored
    landing: Landing
    is_whole: bool  # else more landed than the verdict saw


def matches_by_commit(
    repository: Repository, landings: Landings, records: Records, commits: Sequence[str]
) -> dict[str, list[Match]]:
    index: dict[Judged, list[Stored]] = {}
    for ledger in records.ledgers:
        for path, fields in ledger.subjects().items():
            if fields.keys() >= set(Judged._fields) and (ledger, path) in records.stored:
                index.setdefault(Judged(**fields), []).append(records.stored[ledger, path])
    found: dict[str, list[Match]] = {commit: [] for commit in commits}
    for judged, landing, is_whole in _landed(repository, landings, list(index), commits):
        for commit in _stretch(repository, landings, landing):
            if commit in found:
                found[commit] += [Match(stored, landing, is_whole) for stored in index[judged]]
    return found


def _landed(
    repository: Repository, landings: Landings, known: list[Judged], commits: Sequence[str]
) -> Iterator[tuple[Judged, Landing, bool]]:
    line = landings.line
    first = line.positions[commits[0]]
    present = existing_commits(repository, (judged.merge_base for judged in known))
    elsewhere: dict[str, list[Judged]] = {}
    for judged in known:
        if judged.head not in line.positions:
            elsewhere.setdefault(judged.head, []).append(judged)
        elif line.positions[judged.head] >= first and judged.merge_base in present:
            is_merge = line.parents[judged.head][:-1] == [judged.merge_base]
            landing = Landing(
                judged.merge_base, judged.head, "merge" if is_merge else "fast-forward"
            )
            yield judged, landing, True

    for commit in commits:
        parents = line.parents[commit]
        if len(parents) < 2:
            continue
        landing = Landing(parents[0], commit, "merge")
        for head in repository.text("rev-list", *parents[1:], f"^{parents[0]}", "--").split():
            for judged in elsewhere.pop(head, ()):
                # A branch that was judged against another brings that other's commits too.
                is_whole = (
                    judged.merge_base in present
                    and repository.is_ancestor(judged.merge_base, parents[0])
                    and landings.is_clean_merge(landing, head)
                )
                yield judged, landing, is_whole

    # A rebased change that starts in the period may end after it.
    ends = line.commits[first : line.positions[commits[-1]] + LONGEST_REBASE]
    copied = [judged for group in elsewhere.values() for judged in group]
    for judged, landing in landings.by_content(copied, ends) if copied else ():
        if line.positions.get(judged.merge_base, -1) <= line.positions[landing.before]:
            yield judged, landing, True


def _stretch(repository: Repository, landings: Landings, landing: Landing) -> list[str]:
    line = landings.line
    if landing.before in line.positions:
        return line.commits[line.positions[landing.before] + 1 : line.positions[landing.after] + 1]
    # The branch had merged the line into itself, and the line then moved up to the branch.
    walk = ("rev-list", "--first-parent", landing.after, f"^{landing.before}", "--")
    return repository.text(*walk).split()
