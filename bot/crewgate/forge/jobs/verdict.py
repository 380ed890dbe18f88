"""The last job. It takes what the others made, checks it, and gives the verdict."""

import os

from crewgate.base.errors import CrewgateError
from crewgate.forge.actions import runner
from crewgate.forge.actions.events import Event, read_event
from crewgate.forge.actions.job import JobContext, open_job
from crewgate.forge.actions.ticket import CheckReport, Ticket, unpack
from crewgate.forge.decide import verdicts
from crewgate.forge.read.state import PullTarget, read_pull_state
from crewgate.forge.workflows import WORKFLOWS
from crewgate.forge.write import crew_results, display, recording
from crewgate.repository.snapshots import CommitSnapshot

_EVENT_TYPE = "crewgate-rerun"
_MOST_RERUNS = 3  # in a row: a base that moves faster than the checks run needs a merge queue


def run(ticket: Ticket, packed_report: str) -> None:
    event, group = read_event(), ticket.group
    commit, base = (group.head_sha, group.base_branch) if group else (ticket.head, ticket.base_ref)
    with (
        open_job(event.default_branch, ticket.login) as job,
        display.failure_shown(job, ticket.pull, commit, base),
    ):
        pr = read_pull_state(job, _target(ticket, packed_report))
        if ticket.crew:
            crew_results.receive(job, pr, ticket, ticket.crew)
            _start_rerun(job, ticket, event)
            return
        try:
            recording.give_verdict(job, pr, ticket)
        except recording.BaseMoved:
            if not _start_rerun(job, ticket, event):
                raise


def _target(ticket: Ticket, packed_report: str) -> PullTarget:
    if ticket.crew:
        return PullTarget(ticket.pull)
    if not packed_report:
        raise CrewgateError("the job that runs the checks did not finish, and its log tells why")
    report = unpack(packed_report, CheckReport)
    return PullTarget(ticket.pull, ticket.as_pushed, group=ticket.group, report=report)


def _start_rerun(job: JobContext, ticket: Ticket, event: Event) -> bool:
    """Starts the workflow again if the base moved under the checks. Whether it did."""
    if os.environ.get("CREWGATE_CACHED_INSTALL") == "true":
        return False  # a dispatched run's judged code could write to the cache
    count = event.rerun.count + 1 if event.rerun else 1
    would_be_lost = ticket.exception or ticket.as_pushed  # a rerun is told only the number
    if count > _MOST_RERUNS or would_be_lost or not _workflow_listens(job.default_tree):
        return False
    # A newer head has a run of its own, and another run may have checked the new base.
    pr = read_pull_state(job, PullTarget(ticket.pull))
    if verdicts.is_superseded(ticket, pr) or not verdicts.needs_checks(pr):
        return False
    text = "The base moved, so the checks run again"
    runner.say(text)
    display.show_pending(job, pr, text)
    return job.forge.dispatch(_EVENT_TYPE, {"pull": ticket.pull, "count": count})


def _workflow_listens(tree: CommitSnapshot) -> bool:
    """One that an older `crewgate init` wrote does not."""
    entry = tree.entry(WORKFLOWS[0])
    return bool(entry and entry.is_file and _EVENT_TYPE.encode() in tree.read(entry))
