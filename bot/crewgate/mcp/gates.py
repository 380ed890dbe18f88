"""Raises a gate for the client. What comes back is the PMO's word alone."""

from crewgate.errors import CrewgateError
from crewgate.gate import deciding, judging, raising
from crewgate.gate.cases import Request, read_case
from crewgate.gate.closing import open_closure
from crewgate.mcp import views
from crewgate.orchestrator.counsel import ORCHESTRATOR
from crewgate.orchestrator.seat import Seat
from crewgate.records.base import Gate, Status
from crewgate.records.dossier import Position
from crewgate.records.names import synthesis_branch
from crewgate.repository.ledger import Ledger, Recorded

_NEXT = {
    Status.GO: "a person may merge the synthesis; then raise CLOSURE",
    Status.RESERVE: "a person who accepts the reserves may merge the synthesis; then raise CLOSURE",
    Status.NON_CONFORME: "assign each task under `rework` again, synthesise, and raise the gate",
    Status.ESCALADE: "stop, and tell the human: they decide with `crewgate resolve`",
}


def raise_gate(seat: Seat, gate: Gate, reason: str | None, rule: str | None) -> views.View:
    if rule and gate is not Gate.EXCEPTION:
        raise CrewgateError("`rule` goes with the EXCEPTION gate")
    if reason and gate not in (Gate.AMBIGUITY, Gate.EXCEPTION):
        raise CrewgateError("`reason` goes with the gates AMBIGUITY and EXCEPTION")
    seat.require_rest()
    rework: dict[str, list[str]] = {}
    if gate is Gate.CLOSURE:
        recorded = _close(seat)
    elif gate is Gate.EXCEPTION:
        recorded = _ask_for_exception(seat, rule, reason or "")
    else:
        if gate is Gate.AMBIGUITY and (reason or not seat.run.desk.journal.conflicts):
            seat.declare([Position(agent=ORCHESTRATOR, text=reason or "")])
        recorded, rework = seat.pass_gate()
    verdict = recorded.verdict
    step = "nothing: the workflow is closed" if verdict.closes else _NEXT[verdict.status]
    if verdict.status is Status.NON_CONFORME and not rework:
        step = "no task is sent back: see the required action, and tell the human"
    return {**views.verdict(recorded), "rework": rework, "next": step}


def _ask_for_exception(seat: Seat, rule: str | None, reason: str) -> Recorded:
    desk, ledger = seat.run.desk, _ledger(seat)
    latest = deciding.latest_verdict(ledger, desk.order.workflow).verdict
    if latest.subject.head != desk.journal.synthesis:
        raise CrewgateError("the synthesis has changed since its verdict: raise CONFORMITY_CHECK")
    case, say = deciding.reopen(desk.repository, ledger, latest), desk.progress.say
    case = raising.with_exception(desk.repository, case, rule, reason, ORCHESTRATOR, say)
    return ledger.append(judging.rule_on(desk.repository, case, say))


def _close(seat: Seat) -> Recorded:
    desk, ledger, workflow = seat.run.desk, _ledger(seat), seat.run.desk.order.workflow
    latest = deciding.latest_verdict(ledger, workflow)
    closed, journal = latest.verdict.dossier, desk.journal
    is_current = (closed.run, len(closed.deliveries)) == (journal.run, len(journal.deliveries))
    if latest.verdict.closes and is_current:
        return latest
    if (
        seat.run.dossier(latest.verdict.dossier.evidence).conflicts
        != latest.verdict.dossier.conflicts
    ):
        raise CrewgateError("a conflict was declared since the verdict: raise AMBIGUITY first")
    if journal.synthesis == journal.base:
        raise CrewgateError("nothing was delivered, so nothing can be merged or closed")
    branch = synthesis_branch(workflow)
    request = Request(journal.base_ref, f"refs/heads/{branch}", workflow, gate=Gate.CLOSURE)
    case = open_closure(desk.repository, request)
    # Work that has not landed comes back as it was given.
    tip = read_case(desk.repository, request).change.base
    if not desk.repository.is_ancestor(case.change.head, tip):
        base = journal.base_ref or "the base"
        raise CrewgateError(f"{branch} is not merged into {base}: a person must merge it first")
    return ledger.append(judging.rule_on(desk.repository, case, desk.progress.say))


def _ledger(seat: Seat) -> Ledger:
    desk = seat.run.desk
    return Ledger.local(desk.repository, desk.policy.settings.verdicts_branch)
