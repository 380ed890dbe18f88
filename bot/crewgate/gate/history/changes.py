"""The one answer: for each commit of a branch, its change, verdict, decisions and aftermath."""

import datetime
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property

from msgspec import structs

from crewgate.analysis.secrets import redact
from crewgate.base.errors import ConfigError
from crewgate.base.text import one_line
from crewgate.contracts.loader import load_settings
from crewgate.contracts.models import Settings
from crewgate.gate.backtest import MERGED_BRANCH
from crewgate.gate.cases import today
from crewgate.gate.history.answer import LandedChange, LandingOutcome
from crewgate.gate.history.arrivals import Arrival, Arrivals
from crewgate.gate.history.covers import CoveredArrival, Covers
from crewgate.gate.history.outcomes import Outcomes
from crewgate.gate.history.records import PROGRESS_STEP, Stored, day_of, read_workflows
from crewgate.gate.history.standing import why_lapsed
from crewgate.gate.history.timing import Timeline
from crewgate.gate.ledgers import all_ledgers
from crewgate.pmo.authorship import agent_of_change, authorship
from crewgate.records.change import Commit
from crewgate.records.verdict import Authorship, Verdict
from crewgate.repository import branches
from crewgate.repository.git import GitError, Repository
from crewgate.repository.graph import CommitGraph, read_commits
from crewgate.repository.mainline import existing_commits
from crewgate.repository.snapshots import CommitSnapshot

_FORGES_COMMITTER = "<noreply@github.com>"


class BranchHistory:
    """Each question only chooses which changes `_changes` works out."""

    def __init__(
        self, repository: Repository, branch: str, say: Callable[[str], None] = lambda _: None
    ) -> None:
        self._repository, self._say = repository, say
        self.tip = repository.commit(branch)
        self._name = _name_of(repository, branch)
        self.ledgers = all_ledgers(repository)
        self.workflows = read_workflows(self.ledgers, say)
        self._verdicts = [stored for workflow in self.workflows for stored in workflow.verdicts]
        self._graph = CommitGraph(repository, self.tip)
        self._timeline = Timeline(self._graph, self._name, self.workflows)
        self._made_by = cache(self._authorship_of)
        self._covers = Covers(
            repository, self._graph, self._timeline, self._verdicts, self._made_by
        )

    def of_commit(self, commit: str) -> LandedChange | None:
        """None if it has not landed."""
        if commit not in self._graph.positions:
            return None
        first = self._graph.positions[commit]
        [change] = self._changes(first, lambda arrival: commit in arrival.commits)
        return change

    def of_period(self, since: datetime.date, until: datetime.date) -> list[LandedChange]:
        # A commit may land long after it was made, and only a record then tells.
        recent = [commit for commit, time in self._timeline.times.items() if day_of(time) >= since]
        # An older commit may have reached the branch only with a pull of the period.
        pulled = {
            commit
            for commit, merge in self._timeline.carriers.items()
            if since <= day_of(self._timeline.times[merge]) <= until
        }
        for stored in self._verdicts:
            if day_of(stored.time) >= since:
                merged = stored.record.merged
                recent.append(merged.commit if merged else stored.record.subject.head)
        changes = self._changes(self._first_of([*recent, *pulled]), lambda _: True)
        return [each for each in changes if since <= each.date <= until or each.commit in pulled]

    def of_workflow(self, name: str) -> list[LandedChange]:
        """A name may have served several changes."""
        subjects = [s.record.subject for s in self._verdicts if s.workflow.name == name]
        heads = {subject.head for subject in subjects}
        forks = (self._graph.positions.get(subject.merge_base or "", 0) for subject in subjects)

        def is_wanted(arrival: Arrival) -> bool:
            return not heads.isdisjoint([*arrival.commits, *(each.head for each in arrival.alike)])

        changes = self._changes(min(forks, default=len(self._graph.order)), is_wanted)
        return [change for change in changes if change.workflow]  # not a revert's revert

    def of_proposal(self, head: str) -> LandedChange | None:
        """What would hold if `head` landed now. None if it was never judged."""
        verdicts = self._covers.by_head.get(head)
        if not verdicts:
            return None
        stored = max(verdicts, key=lambda stored: stored.age)
        change = LandedChange(commit=head, commits=[head], date=today())
        decisions = stored.workflow.decisions
        Outcomes(self._repository, self._timeline, [stored]).rest_on(change, stored, decisions)
        change.cause = why_lapsed(stored.record, [each.record for each in decisions], today())
        made = self._made_by(stored)
        change.agents, change.people = (made.agents, made.people) if made else ([], [])
        return change

    def _changes(self, first: int, is_wanted: Callable[[Arrival], bool]) -> list[LandedChange]:
        """Oldest first."""
        tips = {tip for _, tip in self._timeline.sightings}
        judged, found = self._covers.by_judged, []
        arrivals = Arrivals(self._repository, self._graph, self.ledgers, judged, self._name, tips)
        with arrivals:
            for covered in self._covers.pair(arrivals, first, is_wanted):
                found.append((covered, self._brings_nothing(arrivals, covered.arrival)))
                if len(found) % PROGRESS_STEP == 0:
                    self._say(f"Traced {len(found):,} changes")
        verdicts = [cover.stored for covered, _ in found for cover in covered.covers]
        outcomes = Outcomes(self._repository, self._timeline, verdicts)
        listed = (commit for covered, _ in found for commit in covered.arrival.commits)
        commits = {c.sha: c for c in read_commits(self._repository, listed, "--no-walk")}
        changes = []
        for covered, brings_nothing in found:
            arrival = covered.arrival
            change = outcomes.of(covered, "merge" if self._graph.is_merge(arrival.after) else None)
            if brings_nothing and not change.verdict:
                change.outcome = LandingOutcome.NOTHING_NEW
                change.cause = "It only joins two copies of the branch" if arrival.is_pull else None
            self._name_people(change, covered, [commits[sha] for sha in arrival.commits])
            changes.append(change)
        return changes

    def _brings_nothing(self, arrivals: Arrivals, arrival: Arrival) -> bool:
        """As with a clean `git pull`, an empty commit, or copies of the ledger's files."""
        if arrival.is_pull:
            return arrivals.is_clean_merge(self._graph.nodes[arrival.after].parents, arrival.after)
        return not any(map(arrivals.files, reversed(arrival.commits)))

    def _name_people(
        self, change: LandedChange, covered: CoveredArrival, commits: list[Commit]
    ) -> None:
        last, cover = self._graph.nodes[change.commit], next(iter(covered.covers), None)
        change.title = one_line(redact(last.title))
        stored = change.verdict or (cover and cover.stored)
        judged = self._made_by(stored) if stored else None
        makers = [judged] if judged else []
        # Whoever squashed or rebased the judged commits did not make them.
        is_copy = stored and stored.record.subject.head not in change.commits
        if not judged or not (is_copy or (change.verdict and not change.unjudged_commits)):
            named = MERGED_BRANCH.match(last.title)
            agent = named and agent_of_change(self._settings, commits, named[1] or named[2])
            makers.append(authorship(self._settings, commits, agent))
        change.agents = sorted({agent for made in makers for agent in made.agents})
        change.people = sorted({person for made in makers for person in made.people})
        # Git does not record who pushed, so nobody is named for a fast-forward.
        lander = {"merge": last.author, "squash": last.committer, "rebase": last.committer}
        name = covered.merged.by if covered.merged else lander.get(change.how or "")
        change.landed_by = one_line(name) if name and _FORGES_COMMITTER not in name else None

    def _authorship_of(self, stored: Stored[Verdict]) -> Authorship | None:
        """As recorded. For a verdict that does not say, from its commits if they are here."""
        verdict, subject = stored.record, stored.record.subject
        if verdict.made:
            return verdict.made
        commits: Sequence[Commit] = []
        if subject.head in self._unrecorded_heads:
            judged = [subject.head, f"^{subject.merge_base}"]
            commits = read_commits(self._repository, judged, "--topo-order", "--reverse")
        if verdict.dossier.crew:  # its deliveries were skipped in reading
            verdict = stored.workflow.ledger.read(stored.path)
        made = authorship(self._settings, commits, subject.claimed_by)
        agents = {finding.agent for finding in (*verdict.findings, *verdict.waived)}
        agents.update(delivery.agent for delivery in verdict.dossier.deliveries if delivery.commit)
        made = structs.replace(made, agents=sorted({*made.agents, *filter(None, agents)}))
        return made if commits or made.agents else None

    @cached_property
    def _unrecorded_heads(self) -> set[str]:
        heads = (stored.record.subject.head for stored in self._verdicts if not stored.record.made)
        return existing_commits(self._repository, heads)

    @cached_property
    def _settings(self) -> Settings:
        with suppress(ConfigError):  # agents are then known by their usual marks alone
            return load_settings(CommitSnapshot(self._repository, self.tip))
        return Settings()

    def _first_of(self, commits: list[str]) -> int:
        """The position of the oldest that the branch has, or else one past the end."""
        known = (self._graph.positions.get(commit) for commit in commits)
        return min((at for at in known if at is not None), default=len(self._graph.order))


def _name_of(repository: Repository, branch: str) -> str:
    """As verdicts name their base. A commit's id is taken to be on the default branch."""
    with suppress(GitError):
        name = branches.branch_name(repository, branch) or branches.default_branch(repository)
        return branches.without_remote(repository, name)
    return branch
