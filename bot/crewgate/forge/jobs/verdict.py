"""The last job. It takes what the others made, checks it, and gives the verdict."""

from crewgate.base.errors import CrewgateError
from crewgate.forge.actions import runner
from crewgate.forge.actions.events import RERUN, Event, read_event
from crewgate.forge.actions.job import JobContext, open_job
from crewgate.forge.actions.ticket import CheckReport, CrewRequest, Ticket, unpack
from crewgate.forge.decide import crews, verdicts
from crewgate.forge.read.relay import pushed_pull
from crewgate.forge.read.state import PullState, PullTarget, read_pull_state, story_was_edited
from crewgate.forge.write import crew_results, display, recording

_MOST_RERUNS = 3  # in a row: a base that moves faster than the checks run needs a merge queue
_UNFINISHED = "the job that runs the checks did not finish, and its log tells why"


def run(ticket: Ticket | None, packed_report: str) -> None:
    event = read_event()
    with open_job(event.default_branch, ticket.login if ticket else None) as job:
        if ticket is None:
            _after_a_push(job, event, packed_report)
        elif ticket.crew:
            _after_a_crew(job, event, ticket, ticket.crew)
        else:
            _after_checks(job, event, ticket, packed_report)


def _after_a_push(job: JobContext, event: Event, packed_report: str) -> None:
    """No intake job ran. The checks job is trusted with the evidence alone, so all is read here."""
    if not (pull := pushed_pull(job.forge, event)):
        runner.say("This event asks nothing of the PMO.")
        return
    number = pull.number
    with display.failure_shown(job, number):
        report = unpack(packed_report, CheckReport) if packed_report else None
        pr = read_pull_state(job, PullTarget(number, after_push=True, report=report))
        if not pr.pull.is_open:
            runner.say("The pull request has moved on, and a newer run judges it.")
        elif crews.story_to_start(pr, event, story_was_edited(job, pr, event)):
            display.show_pending(job, pr, "The crew is starting")
            job.forge.dispatch(RERUN, {"pull": number, "crew": True})
        elif report is None and verdicts.needs_checks(pr):
            raise CrewgateError(_UNFINISHED)
        else:
            _give_verdict(job, event, pr, verdicts.ticket_for(pr))


def _after_a_crew(job: JobContext, event: Event, ticket: Ticket, wanted: CrewRequest) -> None:
    with (
        display.failure_shown(job, ticket.pull, ticket.head, ticket.base_ref, of_a_crew=True),
        display.crew_ended(job, ticket),
    ):
        crew_results.receive(job, read_pull_state(job, PullTarget(ticket.pull)), ticket, wanted)
        _start_rerun(job, ticket, event)


def _after_checks(job: JobContext, event: Event, ticket: Ticket, packed_report: str) -> None:
    group = ticket.group
    commit, base = (group.head_sha, group.base_branch) if group else (ticket.head, ticket.base_ref)
    with display.failure_shown(job, ticket.pull, commit, base):
        if not packed_report:
            raise CrewgateError(_UNFINISHED)
        report = unpack(packed_report, CheckReport)
        target = PullTarget(ticket.pull, ticket.as_pushed, group=group, report=report)
        _give_verdict(job, event, read_pull_state(job, target), ticket)


def _give_verdict(job: JobContext, event: Event, pr: PullState, ticket: Ticket) -> None:
    try:
        recording.give_verdict(job, pr, ticket)
    except recording.BaseMoved:
        if not _start_rerun(job, ticket, event):
            raise


def _start_rerun(job: JobContext, ticket: Ticket, event: Event) -> bool:
    """Starts the workflow again if the base moved under the checks. Whether it did."""
    count = event.rerun.count + 1 if event.rerun else 1
    would_be_lost = ticket.exception or ticket.as_pushed  # a rerun is told only the number
    if count > _MOST_RERUNS or would_be_lost:
        return False
    # A newer head has a run of its own, and another run may have checked the new base.
    pr = read_pull_state(job, PullTarget(ticket.pull))
    if verdicts.is_superseded(ticket, pr) or not verdicts.needs_checks(pr):
        return False
    text = "The base moved, so the checks run again"
    runner.say(text)
    display.show_pending(job, pr, text)
    return job.forge.dispatch(RERUN, {"pull": ticket.pull, "count": count})
