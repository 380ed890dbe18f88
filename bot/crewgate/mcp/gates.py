"""Raises a gate for the client, and returns the PMO's verdict."""

from crewgate.base.errors import CrewgateError
from crewgate.gate import decisions, escalations, uncommitted
from crewgate.gate.cases import Request, read_case
from crewgate.gate.service import GateService
from crewgate.mcp import views
from crewgate.orchestrator.external import DirectedRun
from crewgate.orchestrator.rounds.judging import gate_of, trial_verdict
from crewgate.orchestrator.state.journal import Todo
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.questions import ORCHESTRATOR
from crewgate.records.base import Gate, Status
from crewgate.records.dossier import Position
from crewgate.records.names import synthesis_branch
from crewgate.records.plan import StoryPlan
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Recorded

_NEXT = {
    Status.GO: "a person may merge the synthesis; then raise CLOSURE",
    Status.RESERVE: "a person who accepts the reserves may merge the synthesis; then raise CLOSURE",
    Status.NON_CONFORME: "assign each task under `rework` again, synthesise, and raise the gate",
    Status.ESCALADE: "stop, and tell the human: they decide with `crewgate resolve`",
}


def judge_worktree(repository: Repository, base: str | None, agent: str) -> views.View:
    tree = uncommitted.tree_of_work(repository)
    request = uncommitted.as_committed(repository, Request(base, agent=agent), tree)
    gate = GateService(repository, lambda progress: None)
    return views.findings(gate.judge_without_checks(gate.open(request)))


def record_plan(directed: DirectedRun, plan: StoryPlan) -> views.View:
    if asked := directed.plan(plan):
        step = "stop, and tell the human. If they reject something, record a plan without it"
        return {**views.findings(asked.verdict), "next": step}
    return {"next": "assign each task under `to_assign_again`"}


def run_checks(directed: DirectedRun) -> views.View:
    directed.require_idle()
    verdict = trial_verdict(directed.run)
    shown = views.outcome(directed.run.repository, verdict)
    del shown["pmo_verdict"]  # only a gate gives one
    return shown


def raise_gate(
    directed: DirectedRun, gate: Gate, reason: str | None, rule: str | None
) -> views.View:
    if rule and gate is not Gate.EXCEPTION:
        raise CrewgateError("`rule` goes with the EXCEPTION gate")
    if reason and gate not in (Gate.AMBIGUITY, Gate.EXCEPTION):
        raise CrewgateError("`reason` goes with the gates AMBIGUITY and EXCEPTION")
    directed.require_idle()
    rework: Todo = {}
    if gate is Gate.CLOSURE:
        recorded = _close(directed.run)
    elif gate is Gate.EXCEPTION:
        recorded = _ask_for_exception(directed.run, rule, reason or "")
    else:
        if gate is Gate.AMBIGUITY and (reason or not directed.run.journal.conflicts):
            directed.declare([Position(agent=ORCHESTRATOR, text=reason or "")])
        recorded, rework = directed.pass_gate()
    verdict = recorded.verdict
    step = "nothing: the workflow is closed" if verdict.closes else _NEXT[verdict.status]
    if verdict.status is Status.NON_CONFORME and not rework:
        step = "no task is sent back: see the required action, and tell the human"
    return {**views.verdict(directed.run.repository, recorded), "rework": rework, "next": step}


def _ask_for_exception(run: Run, rule: str | None, reason: str) -> Recorded:
    gate, ledger = gate_of(run), run.ledger
    latest = decisions.latest_verdict(ledger, run.workflow)
    if latest.verdict.subject.head != run.journal.synthesis:
        raise CrewgateError("the synthesis has changed since its verdict: raise CONFORMITY_CHECK")
    case = decisions.reopen(run.repository, ledger, latest)
    return gate.judge_and_record(escalations.with_exception(gate, case, rule, reason, ORCHESTRATOR))


def _close(run: Run) -> Recorded:
    gate, ledger, workflow = gate_of(run), run.ledger, run.workflow
    latest = decisions.latest_verdict(ledger, workflow)
    closed, journal = latest.verdict.dossier, run.journal
    is_current = (closed.run, len(closed.deliveries)) == (journal.run, len(journal.deliveries))
    if latest.verdict.closes and is_current:
        return latest
    if list(journal.conflicts) != closed.conflicts:
        raise CrewgateError("a conflict was declared since the verdict: raise AMBIGUITY first")
    if journal.synthesis == journal.base:
        raise CrewgateError("nothing was delivered, so nothing can be merged or closed")
    branch = synthesis_branch(workflow)
    request = Request(journal.base_ref, f"refs/heads/{branch}", workflow, gate=Gate.CLOSURE)
    case = gate.open(request)
    # For unmerged work, `gate.open` returns the change as given, so check the merge here.
    tip = read_case(run.repository, request).change.base
    if not run.repository.is_ancestor(case.change.head, tip):
        base = journal.base_ref or "the base"
        raise CrewgateError(f"{branch} is not merged into {base}: a person must merge it first")
    return gate.judge_and_record(case)
