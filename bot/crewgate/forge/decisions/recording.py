"""Records a human's decision, and tells those whom it concerns."""

from collections.abc import Callable
from dataclasses import dataclass

from crewgate.base.errors import CrewgateError
from crewgate.forge.actions.context import JobContext, ledger_attempts
from crewgate.forge.decisions.approvers import Approvers
from crewgate.forge.decisions.commands import Command, CommandRefused, unclear_scope
from crewgate.forge.output import comments, views
from crewgate.forge.output.markers import question_of
from crewgate.forge.pulls import judging
from crewgate.forge.pulls.authors import Authors
from crewgate.forge.pulls.state import PullState, read_pull_state
from crewgate.gate import decisions
from crewgate.records.decision import Choice, Decision
from crewgate.records.verdict import Finding
from crewgate.repository.ledger import decision_path


@dataclass(frozen=True)
class DecisionSource:
    """The comment or the review in which a writer decided."""

    login: str
    pull: int
    thread: int  # where the reply goes
    name: str  # such as "comment 12"
    saw: Callable[[str | None], bool]  # whether they had been shown this question


def record_decision(job: JobContext, source: DecisionSource, command: Command) -> Decision:
    for _ in ledger_attempts():
        pr = read_pull_state(job, source.pull)
        decision, left_out = _decide(job, pr, source, command)
        if job.clone.push_ledger(pr.ledger):
            break
    _tell(job, pr, source, decision, left_out)
    return decision


def established(job: JobContext, source_name: str) -> str:
    return f"authenticated by {job.forge.name}, in {source_name}"


def _decide(
    job: JobContext, pr: PullState, source: DecisionSource, command: Command
) -> tuple[Decision, list[str]]:
    """Also returns why it leaves out some of the findings that were meant."""
    decider = decisions.Decider(source.login, established(job, source.name))
    for earlier in pr.case.decisions:
        if earlier.pmo_decision.established == decider.established:
            return earlier, []  # the same event again
    pr = judging.with_decisions_applied(job, pr)
    latest, choice, approvers = pr.latest, Choice(command.verb), Approvers(job, pr)
    is_open = latest and (latest.verdict.escalated or choice is Choice.REVOKE)
    if pr.is_observing or pr.is_abandoned or latest is None or not is_open:
        raise CommandRefused(_why_nothing_waits(pr))
    if pr.ledger.entry(decision_path(latest.path)):
        raise CommandRefused(
            "the last decision waits for its checks. Try again after their verdict"
        )
    if choice is not Choice.REVOKE and not source.saw(question_of(latest.verdict)):
        raise CommandRefused("the question is no longer the one that you saw. Read it again")
    job.clone.remote.fetch(latest.verdict.subject.head)
    where = job.repository, pr.ledger, latest
    try:
        if choice is Choice.REVOKE:
            words = _named(command, [*latest.verdict.findings, *latest.verdict.waived])
            _, meant = decisions.revocable(pr.ledger, latest.verdict, source.login, words)
            if refusals := _permitted(approvers, source, meant, choice)[1]:
                raise CommandRefused(refusals[0])
            return decisions.revoke(*where, command.text, decider, words), []
        shown = latest.verdict.escalated
        meant = decisions.named_findings(shown, _named(command, shown))
        # Whoever approves a question with some words means them as its answer.
        if choice is Choice.APPROVE and any(map(decisions.is_question, meant)):
            choice = Choice.ANSWER
        meant, refusals = _permitted(approvers, source, meant, choice)
        decision = decisions.decide(*where, choice, command.text, decider, command.until, meant)
        return decision, refusals
    except CrewgateError as error:
        raise CommandRefused(str(error)) from None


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


def _permitted(
    approvers: Approvers, source: DecisionSource, meant: list[Finding], choice: Choice
) -> tuple[list[Finding], list[str]]:
    objections = [approvers.objection(source.login, finding, choice) for finding in meant]
    refusals = list(dict.fromkeys(filter(None, objections)))
    if all(objections):
        raise CommandRefused(". Also, ".join(refusals[:3]))
    return [f for f, objection in zip(meant, objections, strict=True) if not objection], refusals


def _why_nothing_waits(pr: PullState) -> str:
    verdict = pr.latest.verdict if pr.latest and not pr.is_observing else None
    if verdict is None or verdict.abandoned or verdict.status.may_merge:
        return "nothing waits for a decision here"
    return (
        "nothing waits for a decision here, as the change must be mended first. To have a "
        "finding waived, ask with `/pmo exception <rule> <reason>`"
    )


def _tell(
    job: JobContext, pr: PullState, source: DecisionSource, decision: Decision, left_out: list[str]
) -> None:
    """An edit to the verdict's comment notifies nobody, so the authors are mentioned."""
    text = views.decision_text(job, pr, decision, left_out)
    authors = comments.mentions(Authors(job.forge, pr).of_the_pull - {source.login})
    key = source.name.removeprefix("comment ")
    if source.thread != source.pull:
        comments.reply(job.forge, source.thread, key, text)
    if source.thread == source.pull or authors:
        comments.reply(job.forge, source.pull, key, f"{text}\n\ncc {authors}" if authors else text)
