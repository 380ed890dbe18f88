"""Judges a pull request, records the verdict on the forge's ledger, and shows it."""

from dataclasses import replace
from typing import Any

from msgspec import structs

from crewgate import pmo
from crewgate.base.errors import CrewgateError
from crewgate.forge.actions import runner
from crewgate.forge.actions.context import JobContext, ledger_attempts
from crewgate.forge.actions.ticket import CheckReport, Ticket
from crewgate.forge.crews import pushing
from crewgate.forge.output import comments, display
from crewgate.forge.pulls import statuses
from crewgate.forge.pulls.state import PullState, read_pull_state
from crewgate.gate import escalations, evidence
from crewgate.pmo import Case
from crewgate.records.base import Gate
from crewgate.records.verdict import Verdict
from crewgate.reports.markdown import to_markdown
from crewgate.repository.ledger import Recorded

_UNTRUSTED = (
    "The checks did not run, as this comes from a fork and the runner is no throwaway sandbox. "
    "A maintainer who has read the change starts them with `/pmo judge`."
)


class BaseMoved(CrewgateError):
    """The evidence is not of what would land now."""


def judge_pull(
    job: JobContext,
    ticket: Ticket,
    report: CheckReport | None = None,
    pr: PullState | None = None,
    note: str | None = None,
) -> None:
    """`pr` spares the first attempt a second reading."""
    for attempt in ledger_attempts():
        if attempt or pr is None:
            pr = read_pull_state(job, ticket.pull, ticket.as_pushed)
        if not attempt and _waited_for_ci(job, ticket, pr, report):
            pr = read_pull_state(job, ticket.pull, ticket.as_pushed)
        if is_superseded(ticket, pr):
            runner.say("The pull request has moved on, and a newer run judges it.")
            if attempt and pr.history:  # an issue may be open for the verdict that lost
                display.show_issue(job, pr)
            return
        pr = _judged(job, pr, ticket, report)
        if job.clone.push_ledger(pr.ledger):
            break
    assert pr
    note = _UNTRUSTED if report and not report.evidence else note
    if pr.history:
        show_latest(job, pr, [note] if note else [])


def show_latest(job: JobContext, pr: PullState, notes: list[str]) -> None:
    """Show the last verdict, then any that another run recorded meanwhile."""
    while True:
        pr, obstacle = pushing.update_pull(job, pr)
        display.show(job, pr, [*notes, obstacle] if obstacle else notes, not obstacle)
        paths = job.clone.fetch_ledger().verdict_paths(pr.case.workflow)
        if len(paths) == len(pr.history):
            return
        # Its display may have come before ours, which would then hide it.
        pr, notes = read_pull_state(job, pr.pull.number), []
        if not pr.history or not (pr.is_abandoned or _stands(pr, pr.case)):
            return


def ticket_for(job: JobContext, pr: PullState, **more: Any) -> Ticket:
    pull = pr.pull
    return Ticket(
        pull=pull.number,
        head=pull.head,
        base_ref=pull.base_ref,
        merged=pull.merged,
        login=job.forge.login,
        **more,
    )


def is_superseded(ticket: Ticket, pr: PullState) -> bool:
    pull = pr.pull
    is_same = (ticket.head, ticket.base_ref) == (pull.head, pull.base_ref)
    return not is_same or ticket.merged != pull.merged


def record(pr: PullState, verdict: Verdict) -> PullState:
    verdict = structs.replace(verdict, issue=verdict.issue or pr.issue)
    return replace(pr, history=[*pr.history, pr.ledger.append(verdict)])


def with_issue(job: JobContext, pr: PullState, verdict: Verdict) -> Verdict:
    """A first escalation opens its issue before it is recorded, so that it has the address."""
    if pr.issue or not verdict.escalated or pr.is_observing or pr.pull.draft:
        return verdict
    path = f"verdicts/{pr.case.workflow}/{len(pr.history) + 1:03}.yaml"
    issue = display.show_issue(job, replace(pr, history=[*pr.history, Recorded(path, verdict)]))
    return structs.replace(verdict, issue=issue and issue.html_url)


def with_decisions_applied(job: JobContext, pr: PullState) -> PullState:
    """Records the verdict that the last decision still lacks, unless checks must run first."""
    is_behind = pr.latest and pr.latest.verdict.subject.decisions < len(pr.case.decisions)
    if not is_behind or pr.withheld or pr.is_abandoned or evidence.awaits_evidence(pr.case):
        return pr
    return record(pr, job.gate(pr.ledger).judge(pr.case))


def _judged(
    job: JobContext, pr: PullState, ticket: Ticket, report: CheckReport | None
) -> PullState:
    if pr.is_abandoned:
        return _abandoned(pr)
    case = pr.case
    if report and report.evidence:
        case = evidence.without_stale_evidence(evidence.with_evidence(case, report.evidence))
    is_unchecked = evidence.awaits_evidence(case) and not pr.withheld
    if is_unchecked and (report is None or report.evidence):
        raise BaseMoved("the base moved while the checks ran: comment `/pmo judge`")
    if ticket.exception:
        case = _with_exception(job, pr, case, ticket, is_unchecked)
    pr = replace(pr, case=case)
    if _stands(pr, case):
        # A draft that is now ready gets its issue, and so a record with the address.
        standing = pr.history[-1].verdict
        addressed = with_issue(job, pr, standing)
        return pr if addressed.issue == standing.issue else record(pr, addressed)
    verdict = job.gate(pr.ledger).judge(case)
    runner.write_summary(to_markdown(verdict))  # all that a read-only token leaves behind
    return record(pr, with_issue(job, pr, verdict))


def _with_exception(
    job: JobContext, pr: PullState, case: Case, ticket: Ticket, is_unchecked: bool
) -> Case:
    asked, origin = ticket.exception, ticket.origin
    assert asked
    assert origin
    problem = "the checks have not run, or the work was never pushed: there is nothing to read"
    if not is_unchecked and not pr.withheld:
        try:
            return escalations.with_exception(
                job.gate(pr.ledger), case, asked.rule, asked.reason, asked.by
            )
        except CrewgateError as error:
            problem = str(error)
    comments.refuse(job.forge, origin, problem)
    return case


def _stands(pr: PullState, case: Case) -> bool:
    """Whether the last verdict says all that a new one would."""
    if pr.latest is None or pr.withheld:
        return pr.withheld
    old, new = pr.latest.verdict, pmo.judge(case)
    # The base's tip moves with every merge, and the ledger's copies come after their verdict.
    firm = set(old.subject.__struct_fields__) - {"base", "head", "head_ref"}
    return (
        not old.abandoned
        and (old.gate is Gate.CLOSURE) == (new.gate is Gate.CLOSURE)
        and old.subject.head in (new.subject.head, pushing.before_copies(case))
        and old.subject.view(firm) == new.subject.view(firm)
        and (old.findings, old.waived, old.dossier.run)
        == (new.findings, new.waived, new.dossier.run)
    )


def _waited_for_ci(
    job: JobContext, ticket: Ticket, pr: PullState, report: CheckReport | None
) -> bool:
    pull = pr.pull
    case = evidence.with_evidence(pr.case, report.evidence) if report else pr.case
    is_due = pull.is_open and not is_superseded(ticket, pr)
    return is_due and statuses.wait_for_statuses(job, case, pull.head, pull.base_ref, pull.html_url)


def _abandoned(pr: PullState) -> PullState:
    last = pr.latest.verdict if pr.latest else None
    if last is None or last.abandoned:
        return pr
    # A decision whose run was killed has no verdict yet.
    is_current = last.subject.decisions == len(pr.case.decisions)
    verdict = last if is_current else pmo.judge(pr.case)
    return record(pr, structs.replace(verdict, abandoned=True))
