"""What a writer's comment or review decides, or why it decides nothing."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from crewgate.forge.api.models import PullReview
from crewgate.forge.read.commands import (
    Command,
    CommandRefused,
    addresses_the_pmo,
    parse_command,
    unclear_scope,
)
from crewgate.forge.read.conversation import OnDisplay, question_of
from crewgate.forge.read.people import Approvers
from crewgate.forge.read.state import PullState
from crewgate.gate import decisions, escalations
from crewgate.pmo.rules.dossier import awaited_task
from crewgate.records.decision import Choice
from crewgate.records.dossier import ExceptionRequest
from crewgate.records.verdict import Finding
from crewgate.repository.ledger import Recorded

_NO_WORDS = "Approved in a review"
_APPROVE = "`/pmo approve <reason>`"


@dataclass(frozen=True)
class DecisionSource:
    """The comment or the review in which a writer decided."""

    login: str
    thread: int  # where the reply goes
    name: str  # such as "comment 12"
    question: str | None  # that they had been shown


class Meant(NamedTuple):
    choice: Choice
    findings: list[Finding]
    words: tuple[str, ...]  # that named them
    left_out: list[str]  # why others that were named are not among them


def require_waiting(pr: PullState, source: DecisionSource, command: Command) -> Recorded:
    """The verdict that the command answers."""
    revokes, latest = command.verb == "revoke", pr.latest
    if pr.is_observing or pr.is_abandoned or latest is None or not (latest.escalated or revokes):
        raise CommandRefused(_why_nothing_waits(pr))
    path = pr.history[-1].path
    if any(decision.pmo_decision.escalation == path for decision in pr.case.decisions):
        raise CommandRefused(
            "the last decision waits for its checks. Try again after their verdict"
        )
    if not revokes and source.question != question_of(latest):
        raise CommandRefused("the question is no longer the one that you saw. Read it again")
    return pr.history[-1]


def what_is_meant(pr: PullState, login: str, command: Command, approvers: Approvers) -> Meant:
    """Of the findings that the command names, those on which this writer may decide."""
    verdict, choice = pr.history[-1].verdict, Choice(command.verb)
    if choice is Choice.REVOKE:
        words = _named(command, [*verdict.findings, *verdict.waived])
        _, findings = decisions.revocable(pr.case.decisions, verdict, login, words)
    else:
        words = _named(command, verdict.escalated)
        findings = decisions.named_findings(verdict.escalated, words)
    # Whoever approves a question with some words means them as its answer.
    if choice is Choice.APPROVE and any(map(decisions.is_question, findings)):
        choice = Choice.ANSWER
    objections = [approvers.objection(login, finding, choice) for finding in findings]
    left_out = list(dict.fromkeys(filter(None, objections)))
    if all(objections):
        raise CommandRefused(". Also, ".join(left_out[:3]))
    if left_out and choice is Choice.REVOKE:
        raise CommandRefused(left_out[0])
    permitted = [finding for finding, why in zip(findings, objections, strict=True) if not why]
    return Meant(choice, permitted, words, left_out)


def approval_in(
    pr: PullState, review: PullReview, shown: OnDisplay, approvers: Approvers, reviews_count: bool
) -> Command | None:
    """A review as `/pmo approve`. None if nothing waits, and so no reply is due."""
    login, latest = review.user.login, pr.latest
    if addresses_the_pmo(review.body):
        raise CommandRefused("a `/pmo` command counts only in a plain comment, outside a review")
    if latest is None:
        return None
    has_approved = any(waived.decision and waived.decision.by == login for waived in latest.waived)
    if review.requests_changes and has_approved:
        raise CommandRefused("your earlier approval holds until you comment `/pmo revoke <reason>`")
    if pr.is_observing or not latest.escalated:
        return None
    if review.requests_changes:
        raise CommandRefused("to send the work back, comment `/pmo reject <reason>`")
    if not reviews_count:
        raise CommandRefused(
            f"an approver's comment {_APPROVE} does, as would `reviews: true` in the policy"
        )
    if any(decisions.is_question(finding) or awaited_task(finding) for finding in latest.escalated):
        raise CommandRefused(f"an agent waits for an answer, which takes a comment: {_APPROVE}")
    if not approvers.may_write(login):
        raise CommandRefused("deciding takes write permission")
    # A review of an older commit counts if that commit raised the same question.
    raised = {question_of(past) for _, past in pr.history if past.subject.head == review.commit_id}
    if shown.question != question_of(latest) or shown.question not in raised:
        raise CommandRefused(
            "it came before the findings that now wait. Read them, then approve again or "
            f"comment {_APPROVE}"
        )
    # Its text may name a finding, or a last day.
    has_words = Command("approve", review.body).own_words
    return parse_command(f"/pmo approve {'' if has_words else _NO_WORDS}\n\n{review.body}")


def with_exception(pr: PullState, asked: ExceptionRequest) -> PullState:
    """For `/pmo exception`."""
    if pr.withheld or pr.awaits_evidence:
        raise CommandRefused(
            "the checks have not run, or the work was never pushed: there is nothing to read"
        )
    findings = pr.verdict.findings
    case = escalations.asking_to_waive(pr.case, findings, asked.rule, asked.reason, asked.by)
    return replace(pr, case=case)


def _named(command: Command, findings: list[Finding]) -> tuple[str, ...]:
    """A reason that starts with a finding's rule or path is about that finding."""
    if command.findings:
        return command.findings
    first, *rest = (word.strip("`'\"():,;.") for word in command.own_words.split())
    names = (first,) if any(decisions.is_named(finding, first) for finding in findings) else ()
    meant = decisions.named_findings(findings, names)
    for word in rest if command.verb == "approve" else ():
        named = [finding for finding in findings if decisions.is_named(finding, word)]
        if named and named != meant:
            raise unclear_scope(command, word)
    return names


def _why_nothing_waits(pr: PullState) -> str:
    verdict = None if pr.is_observing else pr.latest
    if verdict and verdict.waived and verdict.status.may_merge and not verdict.abandoned:
        return "nothing waits for a decision here. To take an approval back: `/pmo revoke <reason>`"
    if verdict is None or verdict.abandoned or verdict.status.may_merge:
        return "nothing waits for a decision here"
    return (
        "nothing waits for a decision here, as the change must be mended first. To have a "
        "finding waived, ask with `/pmo exception <rule> <reason>`"
    )
