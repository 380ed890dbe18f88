"""Takes an approving review as a decision, where the policy says `reviews: true`."""

from crewgate.forge.actions.context import JobContext
from crewgate.forge.api.forge import ignoring
from crewgate.forge.api.models import PullReview
from crewgate.forge.decisions import recording
from crewgate.forge.decisions.commands import (
    Command,
    CommandRefused,
    addresses_the_pmo,
    parse_command,
)
from crewgate.forge.output import comments
from crewgate.forge.output.markers import question_of
from crewgate.forge.pulls.state import PullState
from crewgate.gate.decisions import is_question
from crewgate.pmo.rules.dossier import awaited_task

_NO_WORDS = "Approved in a review"
_APPROVE = "`/pmo approve <reason>`"


def read_reviews(job: JobContext, pr: PullState) -> bool:
    """Decide, or reply once, for each person's last review. True if a decision was recorded.

    A relay does not tell which review woke it, so all are read from the forge.
    """
    forge, number = job.forge, pr.pull.number
    reviews = [each for each in forge.reviews(number) if not each.user.is_bot]
    last = {each.user.login: each for each in reviews if _speaks(each)}
    said = tuple(each.body.partition("\n")[0] + "\n" for each in forge.own_comments(number))
    recorded = {each.pmo_decision.established for each in pr.case.decisions}
    has_decided = False
    for review in sorted(last.values(), key=lambda each: each.id):
        name = f"review {review.id}"
        if comments.reply_line(name) in said or recording.established(job, name) in recorded:
            continue
        try:
            has_decided |= _decide(job, pr, review, name)
        except CommandRefused as refusal:
            text = comments.as_markdown(f"this review decides nothing: {refusal}.")
            comments.reply(forge, number, name, f"{comments.mentions([review.user.login])} {text}")
    return has_decided


def _speaks(review: PullReview) -> bool:
    return review.approves or review.requests_changes or addresses_the_pmo(review.body)


def _decide(job: JobContext, pr: PullState, review: PullReview, name: str) -> bool:
    forge, login, number = job.forge, review.user.login, pr.pull.number
    if addresses_the_pmo(review.body):
        raise CommandRefused("a `/pmo` command counts only in a plain comment, outside a review")
    waivers = (each.decision for each in pr.latest.verdict.waived) if pr.latest else ()
    if review.requests_changes and any(each and each.by == login for each in waivers):
        raise CommandRefused("your earlier approval holds until you comment `/pmo revoke <reason>`")
    if pr.is_observing or pr.latest is None or not (shown := pr.latest.verdict.escalated):
        return False
    if review.requests_changes:
        raise CommandRefused("to send the work back, comment `/pmo reject <reason>`")
    if not job.clone.settings.reviews:
        raise CommandRefused(
            f"an approver's comment {_APPROVE} does, as would `reviews: true` in the policy"
        )
    if any(is_question(finding) or awaited_task(finding) for finding in shown):
        raise CommandRefused(f"an agent waits for an answer, which takes a comment: {_APPROVE}")
    if not _may_write(job, login):
        raise CommandRefused("deciding takes write permission")
    marker, question = comments.verdict_marker(forge, number), question_of(pr.latest.verdict)
    # A review of an older commit counts if that commit raised the same question.
    judged = (each for _, each in pr.history if each.subject.head == review.commit_id)
    is_on_it = any(question_of(verdict) == question for verdict in judged)
    was_shown = marker and review.submitted_at and marker.asked(question, review.submitted_at)
    if not (is_on_it and was_shown):
        raise CommandRefused(
            "it came before the findings that now wait. Read them, then approve again or "
            f"comment {_APPROVE}"
        )
    source = recording.DecisionSource(login, number, number, name, lambda asked: asked == question)
    recording.record_decision(job, source, _command(review))
    return True


def _command(review: PullReview) -> Command:
    """Its text is read as that of `/pmo approve`: it may name a finding, or a last day."""
    has_words = Command("approve", review.body).own_words
    return parse_command(f"/pmo approve {'' if has_words else _NO_WORDS}\n\n{review.body}")


def _may_write(job: JobContext, login: str) -> bool:
    with ignoring(403):
        return job.forge.may_write(login)
    return False
