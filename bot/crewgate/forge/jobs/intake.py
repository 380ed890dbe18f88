"""The first job: reads the event, and gives the verdict unless checks or a crew must run.

Each `_on_` function returns what is left for the other jobs, if anything.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from msgspec import structs

from crewgate.base.errors import CrewgateError
from crewgate.crews import Story, find_crew
from crewgate.forge.actions import runner
from crewgate.forge.actions.events import RERUN, Event, read_event
from crewgate.forge.actions.job import JobContext, open_job
from crewgate.forge.actions.ticket import MAX_PACKED, Ticket, pack
from crewgate.forge.api import Forge, RequestRefused
from crewgate.forge.api.models import Issue, Pull, PullReview
from crewgate.forge.decide import crews, verdicts
from crewgate.forge.decide.rulings import DecisionSource
from crewgate.forge.read import conversation
from crewgate.forge.read.commands import DECISIONS, Command, CommandRefused, parse_command
from crewgate.forge.read.conversation import Posted
from crewgate.forge.read.people import Authors
from crewgate.forge.read.relay import pull_of
from crewgate.forge.read.state import (
    PullState,
    PullTarget,
    expired_pulls,
    read_pull_state,
    story_was_edited,
)
from crewgate.forge.write import comments, display, from_issue, recording, views
from crewgate.gate import evidence
from crewgate.records.dossier import ExceptionRequest
from crewgate.repository.snapshots import CommitSnapshot

Step = Callable[[JobContext, PullState], Ticket | None]

_AT_WORK = "The crew is at work on this, and the verdict on that work will replace this one."


def run() -> None:
    event = read_event()
    with open_job(event.default_branch) as job:
        ticket = _handle(job, event)
    if ticket:
        runner.set_outputs(ticket=pack(ticket), work="crew" if ticket.crew else "checks")
    if ticket and ticket.crew and ticket.crew.tasks:
        runner.set_outputs(tasks=json.dumps(ticket.crew.tasks))


def _handle(job: JobContext, event: Event) -> Ticket | None:
    """Finds the pull request that the event is about, and the step that it asks for."""
    if rerun := event.rerun:
        step: Step = partial(_on_change, event) if rerun.crew else _judge
        return _serve(job, PullTarget(rerun.pull), step)
    if group := event.merge_group:
        target = PullTarget(group.pull_number, as_pushed=True, group=group)
        return _serve(job, target, _on_merge_group, group.head_sha, group.base_branch)
    if posted := conversation.read_posted(job.forge, event):
        return _on_comment(job, posted)
    if event.is_nightly:
        _on_new_day(job)
        return None
    if event.issue and not event.comment:
        return _on_issue(job, event, event.issue)
    pull = pull_of(job.forge, event)
    if pull and not _is_our_own_doing(job, event, pull):
        target = PullTarget(pull.number, after_push=event.is_push)
        step = _on_review if event.is_review else partial(_on_change, event)
        return _serve(job, target, step, pull.head, pull.base_ref)
    runner.say("This event asks nothing of the PMO.")
    return None


def _serve(
    job: JobContext, target: PullTarget, step: Step, commit: str | None = None, base: str = ""
) -> Ticket | None:
    """Reads the pull request for `step`. A failure becomes the status of `commit`, or the head."""
    with display.failure_shown(job, target.number, commit, base):
        return step(job, read_pull_state(job, target))


def _carry_out(job: JobContext, pr: PullState, ticket: Ticket) -> Ticket | None:
    """Gives the verdict, unless the ticket has work for another job."""
    if not (ticket.checks or ticket.crew):
        recording.give_verdict(job, pr, ticket)
        return None
    if len(pack(ticket)) > MAX_PACKED:
        raise CrewgateError("the story is too long to pass between jobs: shorten it")
    if ticket.crew and not display.claim_crew(job, pr.pull, ticket):
        runner.say("Another run has started the crew for this.")
        return None
    if not ticket.group:
        text = "The crew is at work" if ticket.crew else "The checks are running"
        display.show_pending(job, pr, text)
    return ticket


def _judge(job: JobContext, pr: PullState) -> Ticket | None:
    ticket = verdicts.with_checks(pr, verdicts.ticket_for(pr), pr.pull.is_trusted)
    return _carry_out(job, pr, ticket)


def _with_crew(
    job: JobContext, pr: PullState, ticket: Ticket, story: Story, advice: str = ""
) -> Ticket:
    base = CommitSnapshot(job.repository, pr.case.change.base)
    crew = find_crew(base, crews.crew_name(pr, story), runner.say)
    remarks, general = [], []
    if crews.has_run(pr):
        remarks = conversation.open_remarks(job.forge, pr)
        general = conversation.open_general_remarks(job.forge, pr.pull.number)
    request = crews.crew_request(pr, story, crew, remarks, general, advice)
    return structs.replace(ticket, crew=request)


def _is_our_own_doing(job: JobContext, event: Event, pull: Pull) -> bool:
    """The run that opened or labelled a pull request, or answered a review, goes on by itself."""
    is_from_issue = pull.head_ref.startswith(from_issue.BRANCH)
    may_be = event.is_review or event.is_edit or (event.action == "opened" and is_from_issue)
    return may_be and event.sender.is_called(job.forge.login)


def _on_change(event: Event, job: JobContext, pr: PullState) -> Ticket | None:
    if story := crews.story_to_start(pr, event, story_was_edited(job, pr, event)):
        return _carry_out(job, pr, _with_crew(job, pr, verdicts.ticket_for(pr), story))
    if event.is_edit and _can_wait(job, pr, event):
        runner.say("This edit changes nothing that is judged.")
        return None
    return _judge(job, pr)


def _can_wait(job: JobContext, pr: PullState, edit: Event) -> bool:
    """An edit must not overtake a crew at work, nor run the checks for nothing."""
    if job.crews_at_work(pr.pull):
        return True
    if not verdicts.needs_checks(pr) or verdicts.is_outdated_by_an_edit(pr):
        return False
    return not edit.may_change_base or job.has_seen(pr.pull.head, pr.pull.base_ref)


def _on_review(job: JobContext, pr: PullState) -> Ticket | None:
    is_crews = pr.pull.is_open and crews.has_run(pr)
    if is_crews and (review := conversation.request_for_changes(job.forge, pr.pull.number)):
        return _on_request_for_changes(job, pr, review)
    decided = recording.record_reviews(job, pr)
    return _judge(job, decided) if len(decided.case.decisions) > len(pr.case.decisions) else None


def _on_request_for_changes(job: JobContext, pr: PullState, review: PullReview) -> Ticket | None:
    ticket, text = None, "the crew reworks this now, and will answer here."
    try:
        if job.crews_at_work(pr.pull):
            raise CommandRefused("it is at work already. Comment `/pmo run` once it has ended")
        asked = structs.replace(verdicts.ticket_for(pr), review=review.id)
        ticket = _run_crew(
            job, pr, asked, "", pr.pull.is_trusted or review.commit_id == pr.pull.head
        )
    except CommandRefused as refusal:
        text = f"the crew does not start: {refusal}."
    text = f"{comments.mentions([review.user.login])} {comments.as_markdown(text)}"
    comments.reply(job.forge, pr.pull.number, f"review {review.id}", text)
    return ticket


def _on_merge_group(job: JobContext, pr: PullState) -> Ticket | None:
    # A maintainer put it in the queue.
    return _carry_out(job, pr, verdicts.with_checks(pr, verdicts.ticket_for(pr), trusted=True))


def _on_issue(job: JobContext, event: Event, issue: Issue) -> Ticket | None:
    if event.action == "closed" and not event.sender.is_called(job.forge.login):
        marker = conversation.own_marker(job.forge, issue)
        if marker and marker.question:
            display.reopen_issue(job, read_pull_state(job, PullTarget(marker.pull)), issue)
    pull = from_issue.pull_for(job, event, issue)
    return _serve(job, PullTarget(pull.number), _on_story_from_issue) if pull else None


def _on_story_from_issue(job: JobContext, pr: PullState) -> Ticket | None:
    if pr.story is None or crews.has_run(pr, pr.story):
        return _judge(job, pr)
    return _carry_out(job, pr, _with_crew(job, pr, verdicts.ticket_for(pr), pr.story))


def _on_new_day(job: JobContext) -> None:
    """Judges what has expired or was missed. A failure on one must not leave the others green."""
    failure = None
    for number in list(expired_pulls(job.fetch_ledger())):
        try:
            _serve(job, PullTarget(number), _on_expiry)
        except CrewgateError as error:
            runner.say(f"warning: pull request {number} was not judged again: {error}")
            failure = error
    for pull in job.forge.open_pulls():  # GITHUB_TOKEN's pull requests start no workflow
        if pull.user.is_bot and not pull.is_fork and not job.has_seen(pull.head, pull.base_ref):
            job.forge.dispatch(RERUN, {"pull": pull.number})
    if failure:
        raise failure


def _on_expiry(job: JobContext, pr: PullState) -> None:
    """One run serves all pull requests, so it has no job for the checks of each."""
    if not pr.awaits_evidence:
        recording.give_verdict(job, pr, verdicts.ticket_for(pr))
    elif pr.pull.is_open and not pr.is_observing:
        display.show_pending(job, pr, "A decision has expired. Comment /pmo judge")
        notice = "A decision has expired, and the checks must run again. Comment `/pmo judge`."
        comments.reply(job.forge, pr.pull.number, f"expired {len(pr.history)}", notice)


def _on_comment(job: JobContext, posted: Posted) -> Ticket | None:
    """Nothing is fetched for a command that is faulty, or not its author's to give."""
    with comments.refusal_told(job.forge, posted.origin):
        command = parse_command(posted.comment.body)
        if command.verb == "help":
            comments.reply(job.forge, posted.thread, posted.comment.id, views.help_text())
            return None
        conversation.require_unedited(job.forge, posted.comment)
        is_writer = _check_permission(job.forge, posted, command)
        return _serve(
            job, PullTarget(posted.pull), partial(_on_command, posted, command, is_writer)
        )
    return None


def _check_permission(forge: Forge, posted: Posted, command: Command) -> bool:
    """Whether a writer gave the command. The pull request's author may give those that only ask."""
    login = posted.comment.user.login
    try:
        is_writer = forge.may_write(login)
    except RequestRefused as refusal:
        raise CommandRefused(f"your permission could not be checked: {refusal}") from None
    only_asks = command.verb in ("judge", "exception")
    if is_writer or (only_asks and forge.pull(posted.pull).user.is_called(login)):
        return is_writer
    raise CommandRefused(f"`/pmo {command.verb}` takes write permission")


def _on_command(
    posted: Posted, command: Command, is_writer: bool, job: JobContext, pr: PullState
) -> Ticket | None:
    with comments.refusal_told(job.forge, posted.origin):  # a refusal is no failure to show
        login, shown = posted.comment.user.login, conversation.read_shown(job.forge, posted)
        decision = None
        if command.verb in DECISIONS:
            source = DecisionSource(
                login, posted.thread, f"comment {posted.comment.id}", shown.question
            )
            pr, decision = recording.record_decision(job, pr, source, command)
        elif command.verb == "judge" and job.settings.reviews:
            # GitHub relays no review of a pull request with conflicts.
            pr = recording.record_reviews(job, pr)
        # A maintainer's command covers the commit that they saw, and not one pushed since.
        vouches = is_writer and command.verb not in ("reject", "revoke")
        trusted = pr.pull.is_trusted or (vouches and shown.head == pr.pull.head)
        ticket = structs.replace(verdicts.ticket_for(pr), origin=posted.origin)
        if command.verb == "run":
            return _run_crew(job, pr, ticket, command.text, trusted)
        if decision and trusted and crews.calls_for_a_crew(pr, decision, Authors(job.forge, pr)):
            return _rework(job, pr, ticket)
        if command.rule:
            asked = ExceptionRequest(rule=command.rule, reason=command.text, by=login)
            ticket = structs.replace(ticket, exception=asked)
        checked = pr
        if command.verb == "judge" and trusted and pr.case.dossier.evidence:  # they run afresh
            checked = replace(pr, case=evidence.with_evidence(pr.case, None))
        return _carry_out(job, pr, verdicts.with_checks(checked, ticket, trusted))
    return None


def _rework(job: JobContext, pr: PullState, ticket: Ticket) -> Ticket | None:
    """The decision's verdict is recorded first, as it must hold if the crew fails."""
    if not pr.awaits_evidence:
        recording.give_verdict(job, pr, ticket, _AT_WORK)
        # That may have waited for CI, and a crew must not start from a head that has moved.
        pr = read_pull_state(job, pr.target)
    if verdicts.is_superseded(ticket, pr):
        return None
    return _run_crew(job, pr, ticket, "", trusted=True)


def _run_crew(
    job: JobContext, pr: PullState, ticket: Ticket, advice: str, trusted: bool
) -> Ticket | None:
    if crews.was_done(pr, ticket.run_name):
        return _carry_out(job, pr, verdicts.with_checks(pr, ticket, trusted))
    if not trusted:
        raise CommandRefused("this fork's last commit was not yet judged. Read it, then ask again")
    try:
        ticket = _with_crew(job, pr, ticket, crews.story_to_run(pr), advice)
    except CrewgateError as error:
        raise CommandRefused(str(error)) from None
    return _carry_out(job, pr, ticket)
