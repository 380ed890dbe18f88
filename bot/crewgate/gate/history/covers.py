"""Which verdicts bear on a change that landed, and how much of it each one saw."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from crewgate.base.errors import ConfigError
from crewgate.base.text import digest
from crewgate.contracts.loader import load_policy
from crewgate.gate.history.arrivals import Arrival, Arrivals, Judged
from crewgate.gate.history.records import Stored
from crewgate.gate.history.timing import How, Moment, Timeline, Timing
from crewgate.gate.ledgers import is_forges
from crewgate.pmo.authorship import title_digest
from crewgate.records.verdict import Authorship, ForgeMerge, Verdict
from crewgate.repository.git import GitError, Repository
from crewgate.repository.graph import CommitGraph
from crewgate.repository.snapshots import CommitSnapshot


class Cover(NamedTuple):
    stored: Stored[Verdict]
    moment: Moment
    when: Timing
    unseen: list[str]  # the commits that bring what it did not judge
    has_rules: bool  # it applied those that the branch had

    @property
    def is_exact(self) -> bool:
        return self.has_rules and not self.unseen

    @property
    def passes(self) -> bool:
        return self.stored.record.status.may_merge


class CoveredArrival(NamedTuple):
    arrival: Arrival
    merged: ForgeMerge | None
    covers: list[Cover]  # oldest first


def judged_of(verdict: Verdict) -> Judged:
    subject, made = verdict.subject, verdict.made
    workflow = verdict.pmo_verdict.workflow
    judged = Judged(subject.merge_base or "", subject.head, subject.change, workflow=workflow)
    return judged._replace(commits=made.commits, title=made.title) if made else judged


def in_effect(covers: list[Cover]) -> Cover | None:
    """The last verdict on exactly what landed. Else, of each workflow's last, one that said no."""
    covers = [cover for cover in covers if cover.is_exact] or covers
    covers = [
        cover
        for cover in covers
        if is_forges(cover.stored.workflow.ledger, cover.stored.record.subject.pull_request)
    ] or covers
    if not covers or covers[-1].is_exact:
        return covers[-1] if covers else None
    latest = {cover.stored.workflow: cover for cover in covers}.values()
    return max(latest, key=lambda cover: (not cover.passes, cover.stored.age))


class Covers:
    def __init__(
        self,
        repository: Repository,
        graph: CommitGraph,
        timeline: Timeline,
        verdicts: list[Stored[Verdict]],
        made_by: Callable[[Stored[Verdict]], Authorship | None],
    ) -> None:
        self._repository, self._graph, self._timeline = repository, graph, timeline
        self._made_by = made_by
        self._contracts = cache(self._read_contracts)
        self._policies: dict[tuple[bytes | None, str], bool] = {}
        self.by_head: dict[str, list[Stored[Verdict]]] = {}
        self.by_judged: dict[Judged, list[Stored[Verdict]]] = {}
        self._closures: dict[str, Stored[Verdict]] = {}  # by the commit that the forge merged
        for stored in verdicts:
            subject, merged = stored.record.subject, stored.record.merged
            if merged and timeline.is_base_of(stored.record):
                self._closures[merged.commit] = stored
            if subject.merge_base in (None, subject.head):
                continue  # it judged no change
            self.by_head.setdefault(subject.head, []).append(stored)
            # Unless the forge gave it, a verdict on landed commits does not tell how they arrived.
            is_late = subject.head in graph.positions and timeline.follows(stored, subject.head)
            if merged or not is_late:
                self.by_judged.setdefault(judged_of(stored.record), []).append(stored)

    def pair(
        self, arrivals: Arrivals, first: int, is_wanted: Callable[[Arrival], bool]
    ) -> Iterator[CoveredArrival]:
        """The wanted arrivals from the position `first` on, oldest first."""
        positions, found, floor = self._graph.positions, [], first
        for arrival in arrivals:
            if positions[arrival.after] < floor:
                break
            found.append((arrival, positions[arrival.after] >= first and is_wanted(arrival)))
            if found[-1][1]:  # the same content may have landed earlier, and used up its verdict
                floor = min([floor, *(positions.get(each.merge_base, 0) for each in arrival.alike)])
        used: set[Stored[Verdict]] = set()
        for arrival, wanted in reversed(found):
            closure = self._closures.get(arrival.after)
            merged = closure.record.merged if closure else None
            own = [stored for commit in arrival.commits for stored in self.by_head.get(commit, ())]
            alike = [stored for judged in arrival.alike for stored in self.by_judged[judged]]
            alike = [stored for stored in alike + self._vouched_for(closure) if stored not in used]
            moments = {
                stored: self._timeline.moment(arrival.after, self._how(stored, arrival), merged)
                for stored in sorted(own + alike, key=lambda stored: stored.age)
            }
            used.update(s for s in alike if self._timeline.when(s, moments[s]) is not Timing.AFTER)
            if wanted:
                yield CoveredArrival(arrival, merged, [*self._covers(arrivals, arrival, moments)])

    def _vouched_for(self, closure: Stored[Verdict] | None) -> list[Stored[Verdict]]:
        """The verdicts on the head that the forge squashed, which this clone may well lack."""
        merged = closure.record.merged if closure and closure.record.status.may_merge else None
        if not (closure and merged) or merged.head in self._graph.positions:
            return []
        return [s for s in self.by_head.get(merged.head, ()) if s.workflow is closure.workflow]

    def _how(self, stored: Stored[Verdict], arrival: Arrival) -> How:
        head, last = stored.record.subject.head, arrival.after
        if head != last and self._graph.is_merge(last):
            return "merge"
        if head in arrival.commits:
            return "fast-forward"
        if len(arrival.commits) > 1:
            return "rebase"
        made = self._made_by(stored)
        is_kept = made and (made.commits, made.title) == (
            1,
            title_digest(self._graph.nodes[last].title),
        )
        return "rebase" if is_kept else "squash"

    def _covers(
        self, arrivals: Arrivals, arrival: Arrival, moments: dict[Stored[Verdict], Moment]
    ) -> Iterator[Cover]:
        unseen: dict[Judged, list[str]] = {}
        for stored, moment in moments.items():
            verdict, onto = stored.record, arrival.before or arrival.after
            carrier = self._timeline.carriers.get(arrival.after)
            if carrier and moment.how == "fast-forward":
                onto = self._graph.nodes[carrier].parents[1]
            has_rules = self._has_rules_of(verdict, onto)
            is_ours = has_rules or self._timeline.is_base_of(verdict)
            if is_ours or self._graph.contains(onto, verdict.subject.base):
                judged = judged_of(verdict)
                if judged not in unseen:
                    unseen[judged] = self._unseen(arrivals, arrival, judged)
                when = self._timeline.when(stored, moment)
                yield Cover(stored, moment, when, unseen[judged], has_rules)

    def _unseen(self, arrivals: Arrivals, arrival: Arrival, judged: Judged) -> list[str]:
        before, after, commits, *_ = arrival
        if judged.head not in commits:
            return []  # it was found by its content
        seen = set(self._graph.between(judged.head, judged.merge_base))
        others = [commit for commit in commits if commit not in seen]
        merges = list(filter(self._graph.is_merge, others))
        edits = [commit for commit in others if commit not in merges and arrivals.files(commit)]
        if edits or not (merges and before):
            return edits
        is_one_step = before == self._graph.first_parent(after)
        if is_one_step and digest(arrivals.files(after)) == judged.change:
            return []
        is_based = self._graph.contains(before, judged.merge_base)
        return [] if is_based and arrivals.is_clean_merge([before, judged.head], after) else merges

    def _has_rules_of(self, verdict: Verdict, commit: str) -> bool:
        base, wanted = verdict.subject.base, verdict.subject.policy
        if base == commit:
            return True
        contracts = self._contracts(commit)
        if base in self._graph.positions and contracts == self._contracts(base):
            return True
        if (contracts, wanted) not in self._policies:  # other files there may differ
            self._policies[contracts, wanted] = False
            with suppress(ConfigError):
                tree = CommitSnapshot(self._repository, commit)
                policy = load_policy(tree, copies=verdict.inherited or ())
                self._policies[contracts, wanted] = policy.digest == wanted
        return self._policies[contracts, wanted]

    def _read_contracts(self, commit: str) -> bytes | None:
        with suppress(GitError):
            return self._repository.read_object(f"{commit}:contracts")
        return None
