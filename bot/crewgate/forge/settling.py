"""Judges a pull request, records the verdict on the forge's ledger, and shows it."""

from dataclasses import replace

from crewgate import pmo
from crewgate.errors import CrewgateError
from crewgate.forge import comments, delivery, display, runner
from crewgate.forge.docket import Docket, open_docket
from crewgate.forge.office import Office, attempts_on_the_ledger
from crewgate.forge.ticket import CheckReport, Ticket
from crewgate.gate import judging, raising
from crewgate.pmo import Case
from crewgate.records.base import Gate
from crewgate.records.verdict import Verdict
from crewgate.reports.markdown import to_markdown

_UNTRUSTED = (
    "The checks did not run, as this comes from a fork and the runner is no throwaway sandbox. "
    "A maintainer who has read the change starts them with `/pmo judge`."
)


def settle(
    office: Office, ticket: Ticket, report: CheckReport | None = None, docket: Docket | None = None
) -> None:
    """`docket` spares the first attempt a second reading."""
    for attempt in attempts_on_the_ledger():
        if attempt or docket is None:
            docket = open_docket(office, ticket.pull, ticket.as_pushed)
        if is_superseded(ticket, docket):
            runner.say("The pull request has moved on, and a newer run judges it.")
            return
        docket = _judged(office, docket, ticket, report)
        if office.clone.push_ledger(docket.ledger):
            break
    assert docket
    if docket.history:
        announce(office, docket, [_UNTRUSTED] if report and not report.evidence else [])


def announce(office: Office, docket: Docket, notes: list[str]) -> None:
    """Show the docket's last verdict, then any that another run recorded meanwhile."""
    while True:
        docket, obstacle = delivery.join(office, docket)
        display.show(office, docket, [*notes, obstacle] if obstacle else notes, not obstacle)
        paths = office.clone.fetch_ledger().verdict_paths(docket.case.workflow)
        if len(paths) == len(docket.history):
            return
        # Its display may have come before ours, which would then hide it.
        docket, notes = open_docket(office, docket.pull.number), []
        if not docket.history or not (docket.is_abandoned or _stands(docket, docket.case)):
            return


def ticket_for(office: Office, docket: Docket, **more: object) -> Ticket:
    pull = docket.pull
    facts = {
        "pull": pull.number,
        "head": pull.head,
        "base_ref": pull.base_ref,
        "merged": pull.merged,
    }
    return Ticket.model_validate({**facts, "login": office.forge.login, **more})


def is_superseded(ticket: Ticket, docket: Docket) -> bool:
    pull = docket.pull
    is_same = (ticket.head, ticket.base_ref) == (pull.head, pull.base_ref)
    return not is_same or ticket.merged != pull.merged


def record(docket: Docket, verdict: Verdict) -> Docket:
    return replace(docket, history=[*docket.history, docket.ledger.append(verdict)])


def _judged(office: Office, docket: Docket, ticket: Ticket, report: CheckReport | None) -> Docket:
    if docket.is_abandoned:
        return _abandoned(docket)
    case = docket.case
    if report and report.evidence:
        case = judging.without_stale_evidence(judging.with_evidence(case, report.evidence))
    is_unchecked = judging.awaits_evidence(case) and not docket.withheld
    if is_unchecked and (report is None or report.evidence):
        raise CrewgateError("the checks are not those that the base now asks for: judge again")
    if ticket.exception:
        case = _with_exception(office, docket, case, ticket, is_unchecked)
    docket = replace(docket, case=case)
    if _stands(docket, case):
        return docket
    verdict = pmo.judge(case)
    runner.write_summary(to_markdown(verdict))  # all that a read-only token leaves behind
    return record(docket, verdict)


def _with_exception(
    office: Office, docket: Docket, case: Case, ticket: Ticket, is_unchecked: bool
) -> Case:
    asked, origin = ticket.exception, ticket.origin
    assert asked
    assert origin
    # With evidence missing, `with_exception` would run the checks, here beside the write token.
    problem = "the checks have not run, or the work was never pushed: there is nothing to read"
    if not is_unchecked and not docket.withheld:
        try:
            return raising.with_exception(
                office.repository, case, asked.rule, asked.reason, asked.by, runner.say
            )
        except CrewgateError as error:
            problem = str(error)
    comments.refuse(office.forge, origin, problem)
    return case


def _stands(docket: Docket, case: Case) -> bool:
    """Whether the last verdict says all that a new one would."""
    if docket.latest is None or docket.withheld:
        return docket.withheld
    old, new = docket.latest.verdict, pmo.judge(case)
    # The base's tip moves with every merge, and the ledger's copies come after their verdict.
    loose = {"base", "head", "head_ref"}
    return (
        not old.abandoned
        and (old.gate is Gate.CLOSURE) == (new.gate is Gate.CLOSURE)
        and old.subject.head in (new.subject.head, delivery.before_copies(case))
        and old.subject.model_dump(exclude=loose) == new.subject.model_dump(exclude=loose)
        and (old.findings, old.waived, old.dossier.run)
        == (new.findings, new.waived, new.dossier.run)
    )


def _abandoned(docket: Docket) -> Docket:
    last = docket.latest.verdict if docket.latest else None
    if last is None or last.abandoned:
        return docket
    # A decision whose run was killed has no verdict yet.
    is_current = last.subject.decisions == len(docket.case.decisions)
    verdict = last if is_current else pmo.judge(docket.case)
    return record(docket, verdict.model_copy(update={"abandoned": True}))
