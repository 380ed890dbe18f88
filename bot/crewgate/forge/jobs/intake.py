"""The first job: reads the event, and gives the verdict unless checks or a crew must run."""

import json
from contextlib import suppress
from functools import partial

from crewgate import pmo
from crewgate.errors import CrewgateError
from crewgate.forge.actions import runner
from crewgate.forge.actions.context import JobContext, open_job
from crewgate.forge.actions.events import Event, MergeGroup, Relay, read_event
from crewgate.forge.actions.ticket import MAX_PACKED, Checks, Ticket, pack
from crewgate.forge.api.models import Issue, Pull
from crewgate.forge.crews import from_issue, requests, rework
from crewgate.forge.decisions import expiry, recording, reviews
from crewgate.forge.decisions.commands import DECISIONS, Command, CommandRefused, parse_command
from crewgate.forge.decisions.posted import PostedCommand, read_posted_command
from crewgate.forge.output import comments, issues, views
from crewgate.forge.output.display import failure_shown
from crewgate.forge.pulls import judging, merge_queue
from crewgate.forge.pulls.state import PullState, read_pull_state
from crewgate.gate import evidence
from crewgate.pmo import Case
from crewgate.records.decision import Decision
from crewgate.records.dossier import ExceptionRequest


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
            trusted = not pr.pull.is_fork or pr.pull.merged
            return _judged(job, pr, judging.ticket_for(job, pr), trusted)
    if group := event.merge_group:
        with failure_shown(job, group.pull_number, group.head_sha, group.base_branch):
            return _on_merge_group(job, group)
    if posted := read_posted_command(job.forge, event):
        return _on_command(job, posted)
    if event.schedule:
        return _on_new_day(job)
    if event.issue and not event.comment:
        return _on_issue(job, event, event.issue)
    pull = event.pull_request or (event.workflow_run and _relayed(job, event, event.workflow_run))
    if pull and not _is_our_own_doing(job, event):
        with failure_shown(job, pull.number, pull.head, pull.base_ref):
            if event.is_review:
                return _on_review(job, pull.number)
            return _on_change(job, pull.number, event)
    runner.say("This event asks nothing of the PMO.")
    return None


def _is_our_own_doing(job: JobContext, event: Event) -> bool:
    """The run that opened a pull request, or answered a review, goes on by itself."""
    is_opened_for_issue = event.pull_request and event.pull_request.head_ref.startswith(
        "crew/issue-"
    )
    may_be = event.is_review or (event.action == "opened" and is_opened_for_issue)
    return bool(may_be) and event.sender.is_called(job.forge.login)


def _relayed(job: JobContext, event: Event, relay: Relay) -> Pull | None:
    """The relay ran the pull request's own workflow, so only the forge's API is trusted."""
    forge = job.forge
    if event.is_review:  # whose run may name the base as the home of a fork's branch
        pulls = [pull for pull in forge.open_pulls() if pull.head_ref == relay.head_branch]
        return next((pull for pull in pulls if pull.head == relay.head_sha), None)
    pulls = forge.pulls_from(relay.owner, relay.head_branch)
    return next((pull for pull in pulls if pull.head == relay.head_sha), None)


def _on_change(job: JobContext, number: int, event: Event) -> Ticket | None:
    pr = read_pull_state(job, number)
    as_pushed = _drops_the_crews_work(job, pr, event)
    if as_pushed:
        pr = read_pull_state(job, number, as_pushed)
    ticket = judging.ticket_for(job, pr, as_pushed=as_pushed)
    if story := requests.story_to_start(job, pr, event):
        crew = requests.request_crew(job, pr, story)
        return _pass_to_next_job(job, pr, ticket.model_copy(update={"crew": crew}))
    return _judged(job, pr, ticket, trusted=not pr.pull.is_fork or pr.pull.merged)


def _on_review(job: JobContext, number: int) -> Ticket | None:
    if not reviews.read_reviews(job, read_pull_state(job, number)):
        return None
    pr = read_pull_state(job, number)
    return _judged(job, pr, judging.ticket_for(job, pr), not pr.pull.is_fork or pr.pull.merged)


def _on_issue(job: JobContext, event: Event, issue: Issue) -> Ticket | None:
    if event.action == "closed" and not event.sender.is_called(job.forge.login):
        issues.answer_closing(job, issue)
    if not event.new_crew_labels or not (pull := from_issue.pull_for(job, event, issue)):
        return None
    with failure_shown(job, pull.number):
        pr = read_pull_state(job, pull.number)
        ticket = judging.ticket_for(job, pr)
        if pr.story is None or requests.has_run(pr, pr.story):
            return _judged(job, pr, ticket, trusted=True)
        crew = requests.request_crew(job, pr, pr.story)
        return _pass_to_next_job(job, pr, ticket.model_copy(update={"crew": crew}))


def _on_new_day(job: JobContext) -> Ticket | None:
    """Judges again what has expired. One run can check only one pull request."""
    ticket = None
    for number in list(expiry.expired_pulls(job.clone.fetch_ledger())):
        # Its status tells of a failure, which must not keep the others green.
        with suppress(CrewgateError), failure_shown(job, number):
            pr = read_pull_state(job, number)
            pull, trusted = pr.pull, not pr.pull.is_fork or pr.pull.merged
            if not (ticket and evidence.awaits_evidence(pr.case)):
                ticket = _judged(job, pr, judging.ticket_for(job, pr), trusted) or ticket
            elif pull.is_open and not pr.is_observing:
                text = "A decision has expired. Comment /pmo judge"
                job.set_status(pull.head, pull.base_ref, "pending", text, pull.html_url)
    return ticket


def _drops_the_crews_work(job: JobContext, pr: PullState, event: Event) -> bool:
    """Whether this push takes the branch back to where the crew started."""
    pull, case = pr.pull, pr.case
    if not (event.is_push and pull.is_open) or case.change.head == pull.head:
        return False
    synthesis = job.clone.remote.tip(case.head_ref or "")
    return job.has_seen(synthesis or case.change.head, pull.base_ref)


def _on_command(job: JobContext, posted: PostedCommand) -> Ticket | None:
    forge = job.forge
    try:
        command = parse_command(posted.comment.body)
        if command.verb == "help":
            comments.reply(forge, posted.thread, posted.comment.id, views.help_text())
            return None
        posted.require_unedited(forge)
        is_writer = posted.is_from_a_writer(forge)
        if not is_writer and not _is_the_authors_right(job, posted, command):
            raise CommandRefused(f"`/pmo {command.verb}` takes write permission")
    except CommandRefused as refusal:
        comments.refuse(forge, posted.origin, str(refusal))
        return None
    with failure_shown(job, posted.pull):
        try:
            return _carry_out(job, posted, command, is_writer)
        except CommandRefused as refusal:
            comments.refuse(forge, posted.origin, str(refusal))
            return None


def _is_the_authors_right(job: JobContext, posted: PostedCommand, command: Command) -> bool:
    only_asks = command.verb in ("judge", "exception")
    return only_asks and job.forge.pull(posted.pull).user.is_called(posted.comment.user.login)


def _carry_out(
    job: JobContext, posted: PostedCommand, command: Command, is_writer: bool
) -> Ticket | None:
    decision = None
    if command.verb in DECISIONS:
        comment, saw = posted.comment, partial(posted.saw_question, job.forge)
        name = f"comment {comment.id}"
        source = recording.Source(comment.user.login, posted.pull, posted.thread, name, saw)
        decision = recording.record_decision(job, source, command)
    pr = read_pull_state(job, posted.pull)
    # GitHub relays no review of a pull request with conflicts.
    may_count = command.verb == "judge" and job.clone.settings.reviews
    if may_count and reviews.read_reviews(job, pr):
        pr = read_pull_state(job, posted.pull)
    pull, ticket = pr.pull, judging.ticket_for(job, pr, origin=posted.origin)
    # A maintainer's command covers the commit that they saw, and not one pushed since.
    vouches = is_writer and command.verb not in ("reject", "revoke")
    trusted = not pull.is_fork or pull.merged or (vouches and posted.saw_head(job.forge, pull.head))
    if command.verb == "run":
        return _run(job, pr, ticket, command.text, trusted)
    if command.rule:
        by = posted.comment.user.login
        asked = ExceptionRequest(rule=command.rule, reason=command.text, by=by)
        ticket = ticket.model_copy(update={"exception": asked})
    left = _judged(job, pr, ticket, trusted, afresh=command.verb == "judge")
    if decision and trusted and rework.sends_back(decision):
        return _reworked(job, ticket, decision) or left
    return left


def _reworked(job: JobContext, ticket: Ticket, decision: Decision) -> Ticket | None:
    """Starts the crew again, if the work that was sent back is its own."""
    pr = read_pull_state(job, ticket.pull)
    if judging.is_superseded(ticket, pr) or not rework.is_called_for(job.forge, pr, decision):
        return None
    return _run(job, pr, ticket, "", trusted=True)


def _run(
    job: JobContext, pr: PullState, ticket: Ticket, advice: str, trusted: bool
) -> Ticket | None:
    if requests.was_done(pr, requests.run_name(ticket)):
        return _judged(job, pr, ticket, trusted)
    if not trusted:
        raise CommandRefused("this fork's last commit was not yet judged. Read it, then ask again")
    try:
        story = requests.story_to_run(pr)
        crew = requests.request_crew(job, pr, story, advice)
    except CrewgateError as error:
        raise CommandRefused(str(error)) from None
    return _pass_to_next_job(job, pr, ticket.model_copy(update={"crew": crew}))


def _judged(
    job: JobContext, pr: PullState, ticket: Ticket, trusted: bool, afresh: bool = False
) -> Ticket | None:
    case = evidence.with_evidence(pr.case, None) if afresh and trusted else pr.case
    if pr.is_abandoned or pr.withheld or not evidence.awaits_evidence(case):
        judging.judge_pull(job, ticket, pr=pr)
        return None
    checks = _checks(case, case.change.head, trusted)
    return _pass_to_next_job(job, pr, ticket.model_copy(update={"checks": checks}))


def _on_merge_group(job: JobContext, group: MergeGroup) -> Ticket | None:
    pr = read_pull_state(job, group.pull_number, as_pushed=True)
    case = merge_queue.queued_case(job, pr, group)
    if evidence.awaits_evidence(case):
        # A maintainer put it in the queue.
        return judging.ticket_for(job, pr, group=group, checks=_checks(case, group.head_sha, True))
    merge_queue.judge_queued(job, pr, group, case)
    return None


def _checks(case: Case, commit: str, trusted: bool) -> Checks:
    settings = case.policy.settings
    return Checks(
        commit=commit,
        base=case.change.checked_base,
        tree=case.change.tree,
        setup=settings.setup,
        commands=pmo.required_commands(case),
        timeout=settings.timeout,
        memory=settings.memory,
        baseline=evidence.baseline_of(case),
        proof=evidence.proof_request(case),
        trusted=trusted,
    )


def _pass_to_next_job(job: JobContext, pr: PullState, ticket: Ticket) -> Ticket:
    if len(pack(ticket)) > MAX_PACKED:
        raise CrewgateError("the story is too long to pass between jobs: shorten it")
    pull = pr.pull
    if pull.is_open and not pr.is_observing:
        text = "The crew is at work" if ticket.crew else "The checks are running"
        job.set_status(pull.head, pull.base_ref, "pending", text, pull.html_url)
    return ticket
