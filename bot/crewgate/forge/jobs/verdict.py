"""The last job. It takes what the others made, checks it, and gives the verdict."""

from crewgate.base.errors import CrewgateError
from crewgate.forge.actions.context import JobContext, open_job
from crewgate.forge.actions.events import read_event
from crewgate.forge.actions.ticket import CheckReport, Ticket, unpack
from crewgate.forge.crews import results
from crewgate.forge.output.display import failure_shown
from crewgate.forge.pulls import judging, merge_queue, reruns
from crewgate.forge.pulls.state import read_pull_state
from crewgate.gate import evidence


def run(ticket: Ticket, packed_report: str) -> None:
    with open_job(read_event().default_branch, ticket.login) as job:
        _conclude(job, ticket, packed_report)


def _conclude(job: JobContext, ticket: Ticket, packed_report: str) -> None:
    group = ticket.group
    commit, base = (group.head_sha, group.base_branch) if group else (ticket.head, ticket.base_ref)
    with failure_shown(job, ticket.pull, commit, base):
        if ticket.crew:
            results.receive(job, ticket, ticket.crew)
            reruns.start_rerun(job, ticket, read_event())
            return
        if not packed_report:
            raise CrewgateError(
                "the job that runs the checks did not finish, and its log tells why"
            )
        report = unpack(packed_report, CheckReport)
        if group is None:
            try:
                judging.judge_pull(job, ticket, report)
            except judging.BaseMoved:
                if not reruns.start_rerun(job, ticket, read_event()):
                    raise
            return
        pr = read_pull_state(job, ticket.pull, as_pushed=True)
        case = evidence.with_evidence(merge_queue.queued_case(job, pr, group), report.evidence)
        merge_queue.judge_queued(job, pr, group, evidence.without_stale_evidence(case))
