"""Carries out a `/pmo` command. Each function returns what is left for the other jobs."""

from functools import partial

from msgspec import structs

from crewgate.base.errors import CrewgateError
from crewgate.forge.actions.context import JobContext
from crewgate.forge.actions.ticket import Ticket
from crewgate.forge.crews import requests, rework
from crewgate.forge.decisions import recording, reviews
from crewgate.forge.decisions.commands import DECISIONS, Command, CommandRefused, parse_command
from crewgate.forge.decisions.posted import PostedCommand
from crewgate.forge.output import comments, views
from crewgate.forge.output.display import failure_shown
from crewgate.forge.pulls import judging, next_job
from crewgate.forge.pulls.state import PullState, read_pull_state
from crewgate.gate import evidence
from crewgate.records.dossier import ExceptionRequest

_AT_WORK = "The crew is at work on this, and the verdict on that work will replace this one."


def handle_command(job: JobContext, posted: PostedCommand) -> Ticket | None:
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
        source = recording.DecisionSource(comment.user.login, posted.pull, posted.thread, name, saw)
        decision = recording.record_decision(job, source, command)
    pr = read_pull_state(job, posted.pull)
    # GitHub relays no review of a pull request with conflicts.
    may_count = command.verb == "judge" and job.clone.settings.reviews
    if may_count and reviews.read_reviews(job, pr):
        pr = read_pull_state(job, posted.pull)
    pull, ticket = pr.pull, judging.ticket_for(job, pr, origin=posted.origin)
    # A maintainer's command covers the commit that they saw, and not one pushed since.
    vouches = is_writer and command.verb not in ("reject", "revoke")
    trusted = pull.is_trusted or (vouches and posted.saw_head(job.forge, pull.head))
    if command.verb == "run":
        return _run(job, pr, ticket, command.text, trusted)
    if command.rule:
        by = posted.comment.user.login
        asked = ExceptionRequest(rule=command.rule, reason=command.text, by=by)
        ticket = structs.replace(ticket, exception=asked)
    if decision and trusted and rework.is_called_for(job.forge, pr, decision):
        return _rework(job, pr, ticket)
    return next_job.judge_or_check(job, pr, ticket, trusted, afresh=command.verb == "judge")


def _rework(job: JobContext, pr: PullState, ticket: Ticket) -> Ticket | None:
    """The decision's verdict is recorded first, as it must hold if the crew fails."""
    if not evidence.awaits_evidence(pr.case):
        judging.judge_pull(job, ticket, pr=pr, note=_AT_WORK)
        pr = read_pull_state(job, ticket.pull)
    return None if judging.is_superseded(ticket, pr) else _run(job, pr, ticket, "", trusted=True)


def _run(
    job: JobContext, pr: PullState, ticket: Ticket, advice: str, trusted: bool
) -> Ticket | None:
    if requests.was_done(pr, requests.run_name(ticket)):
        return next_job.judge_or_check(job, pr, ticket, trusted)
    if not trusted:
        raise CommandRefused("this fork's last commit was not yet judged. Read it, then ask again")
    try:
        story = requests.story_to_run(pr)
        crew = requests.request_crew(job, pr, story, advice)
    except CrewgateError as error:
        raise CommandRefused(str(error)) from None
    return next_job.run_crew(job, pr, ticket, crew)
