"""The first job: reads the event, and gives the verdict unless checks or a crew must run."""

import json

from crewgate.base.errors import CrewgateError
from crewgate.forge.actions import runner
from crewgate.forge.actions.context import JobContext, open_job
from crewgate.forge.actions.events import Event, MergeGroup, Relay, read_event
from crewgate.forge.actions.ticket import Ticket, pack
from crewgate.forge.api.models import Issue, Pull
from crewgate.forge.crews import from_issue, requests
from crewgate.forge.decisions import expiry, handling, reviews
from crewgate.forge.decisions.posted import read_posted_command
from crewgate.forge.output import comments, issues
from crewgate.forge.output.display import failure_shown
from crewgate.forge.pulls import judging, merge_queue, next_job
from crewgate.forge.pulls.state import PullState, read_pull_state
from crewgate.gate import evidence


def run() -> None:
    event = read_event()
    with open_job(event.default_branch) as job:
        ticket = _handle(job, event)
    if ticket:
        runner.set_outputs(ticket=pack(ticket), work="crew" if ticket.crew else "checks")
    if ticket and ticket.crew and ticket.crew.tasks:
        runner.set_outputs(tasks=json.dumps(ticket.crew.tasks))


def _handle(job: JobContext, event: Event) -> Ticket | None:
    """What is left for the other jobs, if anything."""
    if event.rerun:
        with failure_shown(job, event.rerun.pull):
            pr = read_pull_state(job, event.rerun.pull)
            trusted = pr.pull.is_trusted
            return next_job.judge_or_check(job, pr, judging.ticket_for(job, pr), trusted)
    if group := event.merge_group:
        with failure_shown(job, group.pull_number, group.head_sha, group.base_branch):
            return _on_merge_group(job, group)
    if posted := read_posted_command(job.forge, event):
        return handling.handle_command(job, posted)
    if event.schedule:
        _on_new_day(job)
        return None
    if event.issue and not event.comment:
        return _on_issue(job, event, event.issue)
    pull = event.pull_request or (event.workflow_run and _relayed(job, event, event.workflow_run))
    if pull and not _is_our_own_doing(job, event, pull):
        with failure_shown(job, pull.number, pull.head, pull.base_ref):
            if event.is_review:
                return _on_review(job, pull.number)
            return _on_change(job, pull.number, event)
    runner.say("This event asks nothing of the PMO.")
    return None


def _is_our_own_doing(job: JobContext, event: Event, pull: Pull) -> bool:
    """The run that opened a pull request, or answered a review, goes on by itself."""
    is_from_issue = pull.head_ref.startswith(from_issue.BRANCH)
    may_be = event.is_review or (event.action == "opened" and is_from_issue)
    return may_be and event.sender.is_called(job.forge.login)


def _relayed(job: JobContext, event: Event, relay: Relay) -> Pull | None:
    """The relay ran the pull request's own workflow, so only the forge's API is trusted."""
    forge, branch = job.forge, relay.head_branch
    # The run of a review may name the base as the home of a fork's branch.
    pulls = forge.open_pulls() if event.is_review else forge.pulls_from(relay.owner, branch)
    return next((p for p in pulls if (p.head_ref, p.head) == (branch, relay.head_sha)), None)


def _on_change(job: JobContext, number: int, event: Event) -> Ticket | None:
    pr = read_pull_state(job, number)
    as_pushed = _drops_the_crews_work(job, pr, event)
    if as_pushed:
        pr = read_pull_state(job, number, as_pushed)
    ticket = judging.ticket_for(job, pr, as_pushed=as_pushed)
    if story := requests.story_to_start(job, pr, event):
        crew = requests.request_crew(job, pr, story)
        return next_job.run_crew(job, pr, ticket, crew)
    return next_job.judge_or_check(job, pr, ticket, trusted=pr.pull.is_trusted)


def _on_review(job: JobContext, number: int) -> Ticket | None:
    if not reviews.read_reviews(job, read_pull_state(job, number)):
        return None
    pr = read_pull_state(job, number)
    return next_job.judge_or_check(job, pr, judging.ticket_for(job, pr), pr.pull.is_trusted)


def _on_issue(job: JobContext, event: Event, issue: Issue) -> Ticket | None:
    if event.action == "closed" and not event.sender.is_called(job.forge.login):
        issues.answer_closing(job, issue)
    if not (pull := from_issue.pull_for(job, event, issue)):
        return None
    with failure_shown(job, pull.number):
        pr = read_pull_state(job, pull.number)
        ticket = judging.ticket_for(job, pr)
        if pr.story is None or requests.has_run(pr, pr.story):
            return next_job.judge_or_check(job, pr, ticket, trusted=True)
        crew = requests.request_crew(job, pr, pr.story)
        return next_job.run_crew(job, pr, ticket, crew)


def _on_new_day(job: JobContext) -> None:
    """Judges again what has expired. A failure on one must not leave the others green."""
    failure = None
    for number in list(expiry.expired_pulls(job.clone.fetch_ledger())):
        try:
            with failure_shown(job, number):
                _on_expiry(job, number)
        except CrewgateError as error:
            runner.say(f"warning: pull request {number} was not judged again: {error}")
            failure = error
    if failure:
        raise failure


def _on_expiry(job: JobContext, number: int) -> None:
    """A scheduled run may write to the Actions cache, so it must not run the checks."""
    pr = read_pull_state(job, number)
    if not evidence.awaits_evidence(pr.case):
        next_job.judge_or_check(job, pr, judging.ticket_for(job, pr), pr.pull.is_trusted)
    elif pr.pull.is_open and not pr.is_observing:
        text = "A decision has expired. Comment /pmo judge"
        job.set_status(pr.pull.head, pr.pull.base_ref, "pending", text, pr.pull.html_url)
        notice = "A decision has expired, and the checks must run again. Comment `/pmo judge`."
        comments.reply(job.forge, number, f"expired {len(pr.history)}", notice)


def _drops_the_crews_work(job: JobContext, pr: PullState, event: Event) -> bool:
    """Whether this push takes the branch back to where the crew started."""
    pull, case = pr.pull, pr.case
    if not (event.is_push and pull.is_open) or case.change.head == pull.head:
        return False
    synthesis = job.clone.remote.tip(case.head_ref or "")
    return job.has_seen(synthesis or case.change.head, pull.base_ref)


def _on_merge_group(job: JobContext, group: MergeGroup) -> Ticket | None:
    pr = read_pull_state(job, group.pull_number, as_pushed=True)
    case = merge_queue.queued_case(job, pr, group)
    if evidence.awaits_evidence(case):
        # A maintainer put it in the queue.
        return judging.ticket_for(
            job, pr, group=group, checks=next_job.checks_for(case, group.head_sha, True)
        )
    merge_queue.judge_queued(job, pr, group, case)
    return None
