"""Starts the workflow again when the base moved under its checks, so that nobody has to ask."""

import os

from crewgate.forge.actions import runner
from crewgate.forge.actions.context import JobContext
from crewgate.forge.actions.events import Event
from crewgate.forge.actions.ticket import Ticket
from crewgate.forge.pulls.judging import is_superseded
from crewgate.forge.pulls.state import read_pull_state
from crewgate.forge.workflows import WORKFLOWS
from crewgate.gate.evidence import awaits_evidence
from crewgate.repository.snapshots import CommitSnapshot

_EVENT_TYPE = "crewgate-rerun"
_MOST_RERUNS = 3  # in a row: a base that moves faster than the checks run needs a merge queue


def start_rerun(job: JobContext, ticket: Ticket, event: Event) -> bool:
    """Whether another run will now check the pull request."""
    if os.environ.get("CREWGATE_CACHED_INSTALL") == "true":
        return False  # a dispatched run's judged code could write to the cache
    count = event.rerun.count + 1 if event.rerun else 1
    would_be_lost = ticket.exception or ticket.as_pushed  # a rerun is told only the number
    if count > _MOST_RERUNS or would_be_lost or not _workflow_listens(job):
        return False
    pr = read_pull_state(job, ticket.pull)
    pull = pr.pull
    if is_superseded(ticket, pr) or pr.withheld or pr.is_abandoned or not awaits_evidence(pr.case):
        return False
    runner.say(text := "The base moved, so the checks run again")
    if pull.is_open and pr.case.policy.settings.mode != "observe":
        job.set_status(pull.head, pull.base_ref, "pending", text, pull.html_url)
    return job.forge.dispatch(_EVENT_TYPE, {"pull": pull.number, "count": count})


def _workflow_listens(job: JobContext) -> bool:
    """One that an older `crewgate init` wrote does not."""
    tree = CommitSnapshot(job.repository, job.clone.fetch_branch(job.default_branch))
    entry = tree.entry(WORKFLOWS[0])
    return bool(entry and entry.is_file and _EVENT_TYPE.encode() in tree.read(entry))
