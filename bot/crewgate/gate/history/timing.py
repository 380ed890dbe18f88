"""Whether a record was made before a change landed. Git does not always tell."""

import datetime
import math
from bisect import bisect_left
from enum import Enum
from typing import Any, Literal, NamedTuple

from crewgate.gate.cases import today
from crewgate.gate.history.arrivals import carriers
from crewgate.gate.history.records import Stored, WorkflowRecords, day_of
from crewgate.records.base import Gate
from crewgate.records.decision import Choice, Decision
from crewgate.records.verdict import ForgeMerge, Verdict
from crewgate.repository.graph import CommitGraph

How = Literal["merge", "fast-forward", "squash", "rebase"]


class Timing(Enum):
    BEFORE = "before"
    AFTER = "after"
    UNKNOWN = "unknown"


class Moment(NamedTuple):
    """When `commit` landed."""

    commit: str
    how: How | None
    time: int  # in seconds. Unless it is exact, the earliest that it can have been
    is_exact: bool


class Timeline:
    def __init__(self, graph: CommitGraph, branch: str, workflows: list[WorkflowRecords]) -> None:
        self._graph, self._branch = graph, branch
        self.carriers = carriers(graph, branch)
        verdicts = [stored for workflow in workflows for stored in workflow.verdicts]
        seen = [(stored.time, self.tip_at(stored)) for stored in verdicts]
        seen += [(s.time, s.record.subject.base) for s in verdicts if self.is_base_of(s.record)]
        # By the time of a record, a commit that the branch held then.
        self.sightings = sorted((time, tip) for time, tip in seen if tip)
        # Where in its ledger each workflow first says that the forge merged a commit.
        self._merges = {
            (stored.workflow, stored.record.merged.commit): stored.position
            for stored in reversed(verdicts)
            if stored.record.merged
        }
        # A commit cannot have landed before its parent, nor in the future, whatever its date says.
        tonight = datetime.datetime.combine(today(), datetime.time.max, datetime.UTC).timestamp()
        self.times: dict[str, int] = {}
        for commit in graph.order:
            own, parent = graph.nodes[commit].time, graph.first_parent(commit)
            self.times[commit] = max(own if own <= tonight else 0, self.times.get(parent or "", 0))

    def moment(self, commit: str, how: How | None, merged: ForgeMerge | None) -> Moment:
        """A merge or a squash is made in order to land. Any other commit may wait for its push."""
        if merged:
            return Moment(commit, how, int(merged.at.timestamp()), True)
        return Moment(commit, how, self.times[commit], how in ("merge", "squash"))

    def last_day(self, moment: Moment) -> datetime.date:
        """The latest on which it can have landed."""
        if moment.is_exact:
            return day_of(moment.time)
        later = self.sightings[bisect_left(self.sightings, (moment.time, "")) :]
        days = (day_of(time) for time, tip in later if self._graph.contains(tip, moment.commit))
        return next(days, today())

    def is_base_of(self, verdict: Verdict) -> bool:
        return verdict.subject.base_ref in (self._branch, f"origin/{self._branch}")

    def tip_at(self, stored: Stored[Any]) -> str | None:
        """Where the branch stood when the record was made, if it says."""
        seen = stored.record.seen
        tip = seen.tips.get(self._branch) if seen else None
        return tip if tip in self._graph.positions else None

    def follows(self, stored: Stored[Any], commit: str) -> bool:
        """Whether the record itself says that `commit` had landed, whatever the clocks say."""
        if tip := self.tip_at(stored):
            return self._graph.contains(tip, commit)
        if stored.position >= self._merges.get((stored.workflow, commit), math.inf):
            return True
        return isinstance(stored.record, Verdict) and stored.record.gate is Gate.CLOSURE

    def when(self, stored: Stored[Any], moment: Moment) -> Timing:
        if self.follows(stored, moment.commit):
            return Timing.AFTER
        if moment.is_exact and stored.time <= moment.time:
            return Timing.BEFORE
        if moment.is_exact:
            # The record's clone did not see it on the branch, so it may have waited for its push.
            may_have_waited = self.tip_at(stored) and _holds_back(stored.record)
            return Timing.UNKNOWN if may_have_waited else Timing.AFTER
        was_open = isinstance(stored.record, Verdict) and stored.record.subject.pull_request
        is_older = moment.how != "fast-forward" and stored.time < moment.time
        was_here_only = self.tip_at(stored) and not stored.record.seen.pushed
        return Timing.BEFORE if is_older or was_open or was_here_only else Timing.UNKNOWN


def _holds_back(record: Verdict | Decision) -> bool:
    """Doubt about a date counts against a change, and never for it."""
    if isinstance(record, Verdict):
        return not record.status.may_merge
    return record.pmo_decision.choice is not Choice.APPROVE
