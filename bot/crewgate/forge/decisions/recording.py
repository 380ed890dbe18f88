"""Records a human's `/pmo approve` or `/pmo reject`."""

from crewgate.errors import CrewgateError
from crewgate.forge.actions.context import JobContext, ledger_attempts
from crewgate.forge.decisions import permissions
from crewgate.forge.decisions.commands import Command, CommandRefused
from crewgate.forge.decisions.posted import PostedCommand
from crewgate.forge.output import comments
from crewgate.forge.output.display import is_observing
from crewgate.forge.output.markers import question_of
from crewgate.forge.output.views import Links
from crewgate.forge.pulls.state import PullState, read_pull_state
from crewgate.gate import decisions
from crewgate.records.decision import Choice, Ruling
from crewgate.reports import escaping
from crewgate.repository.ledger import decision_path


def record_decision(job: JobContext, posted: PostedCommand, command: Command) -> None:
    permissions.require_approver(job, posted.comment.user)
    for _ in ledger_attempts():
        pr = read_pull_state(job, posted.pull)
        ruling = _decide(job, pr, posted, command)
        if job.clone.push_ledger(pr.ledger):
            link = Links(job).record(decision_path(ruling.escalation))
            text = f"[Recorded]({link}): {escaping.text(ruling.describe()[:1000])}"
            comments.reply(job.forge, posted.thread, posted.comment.id, text)
            return


def _decide(job: JobContext, pr: PullState, posted: PostedCommand, command: Command) -> Ruling:
    comment, choice = posted.comment, Choice(command.verb)
    established = f"authenticated by {job.forge.name}, in comment {comment.id}"
    for earlier in pr.case.decisions:
        if earlier.pmo_decision.established == established:
            return earlier.pmo_decision  # the same event again
    latest = pr.latest
    if is_observing(pr) or latest is None or not latest.verdict.escalated:
        raise CommandRefused("nothing waits for a decision here")
    if not posted.saw_question(job.forge, question_of(latest.verdict)):
        raise CommandRefused("the question is no longer the one that you saw. Read it again")
    if choice is Choice.APPROVE:
        permissions.forbid_self_approval(job, pr, comment.user)
    decider = decisions.Decider(comment.user.login, established)
    job.clone.remote.fetch(latest.verdict.subject.head)
    try:
        return decisions.decide(
            job.repository, pr.ledger, latest, choice, command.text, decider, command.until
        ).pmo_decision
    except CrewgateError as error:
        raise CommandRefused(str(error)) from None
