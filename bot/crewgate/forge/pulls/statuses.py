"""Takes the results of the project's own CI as evidence, for the checks that name a `status`."""

import time
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from crewgate.forge.actions import runner
from crewgate.forge.actions.context import JobContext
from crewgate.forge.api.models import CiResult
from crewgate.pmo import Case, judge
from crewgate.pmo.rules.evidence import awaits_status, required_statuses
from crewgate.records.base import Status
from crewgate.records.dossier import StatusResult
from crewgate.repository.snapshots import CommitSnapshot

_POLL_SECONDS = 30  # GITHUB_TOKEN has 1,000 requests an hour, for all runs together
_LONGEST_WAIT_SECONDS = 3600  # within the job's own limit


def with_statuses(job: JobContext, case: Case, commit: str | None) -> Case:
    """As the forge has them now, since CI can be run again. None: no CI has seen this work."""
    names = dict.fromkeys(required_statuses(case).values())
    found = [_read(job, case, commit, name) for name in names] if commit else []
    return replace(case, dossier=structs.replace(case.dossier, statuses=found or None))


def wait_for_statuses(job: JobContext, case: Case, commit: str, base: str, url: str) -> bool:
    """Until they end, for the policy's `timeout` at most. Whether there was any to wait for."""
    if not (pending := _worth_waiting_for(case)):
        return False
    runner.say(text := f"Waiting for {', '.join(pending)}")
    if case.policy.settings.mode != "observe":
        job.set_status(commit, base, "pending", text, url)
    left = min(case.policy.settings.timeout, _LONGEST_WAIT_SECONDS)
    while left > 0 and _worth_waiting_for(case):
        time.sleep(min(left, _POLL_SECONDS))
        left -= _POLL_SECONDS
        case = with_statuses(job, case, commit)
    return True


def _worth_waiting_for(case: Case) -> list[str]:
    """The pending statuses, unless the work must be redone whatever they say."""
    pending = [each.status for each in case.dossier.statuses or () if each.is_pending]
    findings = judge(case).findings if pending else []
    is_lost = any(f.status is Status.NON_CONFORME and not awaits_status(f) for f in findings)
    return pending if any(map(awaits_status, findings)) and not is_lost else []


def _read(job: JobContext, case: Case, commit: str, name: str) -> StatusResult:
    results = job.forge.ci_results(commit, name)
    # Several workflows may have a job of this name, and all must pass.
    worst = max(
        results, key=lambda it: (it.state != "success", it.state != "pending"), default=None
    )
    return StatusResult(
        status=name,
        commit=commit,
        tree=case.change.tree,
        state=worst.state if worst else "missing",
        url=worst.url if worst else None,
        predates_base=_predates_base(job, case, results) or None,
    )


def _predates_base(job: JobContext, case: Case, results: Sequence[CiResult]) -> bool:
    """CI reports on the head, and does not say which base it merged that into."""
    change = case.change
    if CommitSnapshot(job.repository, change.head).evidence_digest() == change.tree:
        return False
    moved = job.repository.text("rev-list", "-1", "--no-commit-header", "--format=%ct", change.base)
    return any(each.started and each.started.timestamp() < int(moved) for each in results)
