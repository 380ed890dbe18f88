"""Appends verdicts and decisions to the forge's ledger, then has them shown."""

import random
import time
from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from crewgate.base.errors import CrewgateError
from crewgate.forge.actions import runner
from crewgate.forge.actions.job import JobContext
from crewgate.forge.actions.ticket import Ticket
from crewgate.forge.decide import rulings, verdicts
from crewgate.forge.decide.rulings import DecisionSource
from crewgate.forge.read import conversation
from crewgate.forge.read.commands import Command, CommandRefused
from crewgate.forge.read.people import Approvers, Authors
from crewgate.forge.read.state import PullState, PullTarget, read_pull_state, with_ci
from crewgate.forge.write import comments, display, pushing, views
from crewgate.gate import decisions
from crewgate.gate.cases import with_decisions
from crewgate.records.decision import Choice, Decision
from crewgate.records.verdict import ForgeMerge, Verdict
from crewgate.reports.markdown import to_markdown
from crewgate.repository.ledger import Recorded

_RACE_ATTEMPTS = 60
_POLL_SECONDS = 30  # GITHUB_TOKEN has 1,000 requests an hour, for all runs together
_LONGEST_WAIT_SECONDS = 3600  # within the job's own limit
_UNTRUSTED = (
    "The checks did not run, as this comes from a fork and the runner is no throwaway sandbox. "
    "A maintainer who has read the change starts them with `/pmo judge`."
)


class BaseMoved(CrewgateError):
    """The evidence is not of what would land now."""


def until_pushed(job: JobContext, pr: PullState) -> Iterator[PullState]:
    """The loop's body appends to the state's ledger, which is then pushed by compare-and-swap."""
    for attempt in range(_RACE_ATTEMPTS):
        yield pr
        if job.push_ledger(pr.ledger):
            return
        time.sleep(random.uniform(0, min(attempt + 1, 10)))
        # Another run came first. It may have seen a newer head, or recorded a decision.
        pr = read_pull_state(job, pr.target)
    raise CrewgateError("the ledger keeps moving: comment `/pmo judge` to try again")


def give_verdict(job: JobContext, pr: PullState, ticket: Ticket, note: str | None = None) -> None:
    """Records the verdict unless the last one stands, and shows it."""
    if ticket.group:
        if pr.awaits_evidence:
            raise CrewgateError("the checks gave no evidence for the merge queue's commit")
        display.show_queued(job, _after_ci(job, pr, ticket.group.head_sha), ticket.group)
        return
    if pr.pull.is_open and not verdicts.is_superseded(ticket, pr) and verdicts.ci_to_wait_for(pr):
        _after_ci(job, pr, pr.pull.head)
        # The wait may take an hour, in which the head, the base and the ledger can all move.
        pr = read_pull_state(job, pr.target)
    for attempt, current in enumerate(until_pushed(job, pr)):
        if verdicts.is_superseded(ticket, current):
            runner.say("The pull request has moved on, and a newer run judges it.")
            if attempt and current.history:  # an issue may be open for the verdict that lost
                display.show_issue(job, current)
            return
        pr = _with_verdict(job, current, ticket)
    if pr.target.report and not pr.target.report.evidence:
        note = _UNTRUSTED
    if pr.history:
        show_latest(job, pr, [note] if note else [])


def show_latest(job: JobContext, pr: PullState, notes: list[str]) -> None:
    """Shows the last verdict, then any that another run recorded meanwhile."""
    while True:
        pr, obstacle = pushing.update_pull(job, pr)
        display.show(job, pr, [*notes, obstacle] if obstacle else notes, not obstacle)
        if len(job.fetch_ledger().verdict_paths(pr.case.workflow)) == len(pr.history):
            return
        # That run's display may have come before ours, which would then hide it.
        pr, notes = read_pull_state(job, PullTarget(pr.pull.number)), []
        if not pr.history or not (pr.is_abandoned or verdicts.stands(pr)):
            return


def record(pr: PullState, verdict: Verdict) -> PullState:
    pull, merged = pr.pull, None
    if pull.merged and pull.merged_at:
        commit, by = pull.merge_commit_sha or pull.head, pull.merged_by and pull.merged_by.login
        merged = ForgeMerge(head=pull.head, commit=commit, at=pull.merged_at, by=by or None)
    verdict = structs.replace(verdict, issue=verdict.issue or pr.issue, merged=merged)
    return replace(pr, history=[*pr.history, pr.ledger.append(verdict)])


def with_issue(job: JobContext, pr: PullState, verdict: Verdict) -> Verdict:
    """A first escalation opens its issue before it is recorded, so that it has the address."""
    if pr.issue or not verdict.escalated or pr.is_observing or pr.pull.draft:
        return verdict
    path = f"verdicts/{pr.case.workflow}/{len(pr.history) + 1:03}.yaml"
    issue = display.show_issue(job, replace(pr, history=[*pr.history, Recorded(path, verdict)]))
    return structs.replace(verdict, issue=issue and issue.html_url)


def record_decision(
    job: JobContext, pr: PullState, source: DecisionSource, command: Command
) -> tuple[PullState, Decision]:
    """Also tells those whom it concerns. The verdict that follows from it is not given yet."""
    for current in until_pushed(job, pr):
        pr, decision, left_out = _with_decision(job, current, source, command)
    text = views.decision_text(job, pr, decision, left_out)
    # An edit to the verdict's comment notifies nobody, so the authors are mentioned.
    authors = comments.mentions(Authors(job.forge, pr).of_the_pull - {source.login})
    key, number = source.name.removeprefix("comment "), pr.pull.number
    if source.thread != number:
        comments.reply(job.forge, source.thread, key, text)
    if source.thread == number or authors:
        comments.reply(job.forge, number, key, f"{text}\n\ncc {authors}" if authors else text)
    return pr, decision


def record_reviews(job: JobContext, pr: PullState) -> PullState:
    """Takes each new review as a decision, or replies once why it is none."""
    reviewed, number, approvers = pr, pr.pull.number, Approvers(job, pr)
    for review, shown in conversation.unanswered_reviews(job.forge, number):
        source = DecisionSource(review.user.login, number, f"review {review.id}", shown.question)
        if _decision_from(job, reviewed, source):
            continue
        try:
            command = rulings.approval_in(reviewed, review, shown, approvers, job.settings.reviews)
            if command:
                pr, _ = record_decision(job, pr, source, command)
        except CommandRefused as refusal:
            text = comments.as_markdown(f"this review decides nothing: {refusal}.")
            mention = comments.mentions([source.login])
            comments.reply(job.forge, number, source.name, f"{mention} {text}")
            # The attempt may have lost a race for the ledger, or left a record unpushed.
            pr = read_pull_state(job, pr.target)
    return pr


def _after_ci(job: JobContext, pr: PullState, commit: str) -> PullState:
    """Waits for the project's own CI, for the policy's `timeout` at most."""
    if pending := verdicts.ci_to_wait_for(pr):
        text = f"Waiting for {', '.join(pending)}"
        runner.say(text)
        display.show_pending(job, pr, text)
    left = min(pr.case.policy.settings.timeout, _LONGEST_WAIT_SECONDS)
    while left > 0 and verdicts.ci_to_wait_for(pr):
        time.sleep(min(left, _POLL_SECONDS))
        left -= _POLL_SECONDS
        pr = with_ci(job, pr, commit)
    return pr


def _with_verdict(job: JobContext, pr: PullState, ticket: Ticket) -> PullState:
    if pr.is_abandoned:
        last = verdicts.on_abandoning(pr)
        return record(pr, last) if last else pr
    report = pr.target.report
    if verdicts.needs_checks(pr) and (report is None or report.evidence):
        raise BaseMoved("the base moved while the checks ran: comment `/pmo judge`")
    if ticket.exception and ticket.origin:
        try:
            pr = rulings.with_exception(pr, ticket.exception)
        except CrewgateError as error:
            comments.refuse(job.forge, ticket.origin, str(error))
    if verdicts.stands(pr):
        # A draft that is now ready gets its issue, and so a record with the address.
        standing = pr.history[-1].verdict
        addressed = with_issue(job, pr, standing)
        return pr if addressed.issue == standing.issue else record(pr, addressed)
    runner.write_summary(to_markdown(pr.verdict))  # all that a read-only token leaves behind
    return record(pr, with_issue(job, pr, pr.verdict))


def _with_decision(
    job: JobContext, pr: PullState, source: DecisionSource, command: Command
) -> tuple[PullState, Decision, list[str]]:
    """Also returns why it leaves out some of the findings that were named."""
    if earlier := _decision_from(job, pr, source):  # the same event again
        return pr, earlier, []
    if verdicts.lags_a_decision(pr) and not (pr.withheld or pr.is_abandoned or pr.awaits_evidence):
        pr = record(pr, pr.verdict)
    answered = rulings.require_waiting(pr, source, command)
    job.remote.fetch(answered.verdict.subject.head)
    where, decider = (job.repository, pr.ledger, answered), _decider(job, source)
    try:
        meant = rulings.what_is_meant(pr, source.login, command, Approvers(job, pr))
        if meant.choice is Choice.REVOKE:
            decision = decisions.revoke(*where, command.text, decider, meant.words)
        else:
            decision = decisions.decide(
                *where, meant.choice, command.text, decider, command.until, meant.findings
            )
    except CrewgateError as error:
        raise CommandRefused(str(error)) from None
    case = with_decisions(job.repository, pr.ledger, pr.case)
    return replace(pr, case=case), decision, meant.left_out


def _decider(job: JobContext, source: DecisionSource) -> decisions.Decider:
    return decisions.Decider(source.login, f"authenticated by {job.forge.name}, in {source.name}")


def _decision_from(job: JobContext, pr: PullState, source: DecisionSource) -> Decision | None:
    by_source = {decision.pmo_decision.established: decision for decision in pr.case.decisions}
    return by_source.get(_decider(job, source).established)
