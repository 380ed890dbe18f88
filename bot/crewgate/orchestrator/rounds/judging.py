"""Hands a round's work to the gate, finds what must be redone, and starts the next round."""

from collections.abc import Collection
from dataclasses import replace

from crewgate.agents.task.assignment import Consent
from crewgate.base.text import counted, digest
from crewgate.gate.cases import Request
from crewgate.gate.evidence import without_stale_evidence
from crewgate.gate.service import GateService
from crewgate.orchestrator.review.objections import collect_reviews
from crewgate.orchestrator.rounds.routing import Routing
from crewgate.orchestrator.state.journal import Journal, Todo
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.questions import ORCHESTRATOR
from crewgate.pmo import Case
from crewgate.pmo.rules.dossier import NOT_STARTED, awaited_call, awaited_task, is_before_work
from crewgate.pmo.rules.proof import asks_for_better_tests
from crewgate.records.base import Gate, Status
from crewgate.records.decision import Choice
from crewgate.records.dossier import (
    Conflict,
    Delivery,
    Dossier,
    Evidence,
    ExceptionRequest,
    Outcome,
)
from crewgate.records.names import synthesis_branch
from crewgate.records.verdict import Verdict
from crewgate.repository.ledger import Recorded

_REVIEW = "(review)"  # no task can have this id


def gate_of(run: Run) -> GateService:
    return GateService(run.repository, run.progress.say, sandbox=run.judges_sandbox)


def check_and_judge(run: Run, before: Verdict | None = None) -> tuple[Recorded, Todo]:
    """This round's verdict, and the tasks to do again because of it.

    `before` is the last round's. Checks that passed there do not run again on the same tree.
    """
    journal = run.journal
    run.synthesis.drop_history_with_secrets()
    known = before.dossier.evidence if before else None
    has_passed = known and known.checks and all(check.passed for check in known.checks)
    recorded = current_verdict(run) or _judge(run, known if has_passed else None)
    # A reserve is sent back only while that changes something.
    is_settled = before and before.subject.tree == recorded.verdict.subject.tree
    is_settled = is_settled and recorded.verdict.status.may_merge
    rework = {} if journal.stop or is_settled else _rework(run, recorded.verdict)
    is_stuck = recorded.verdict.status is Status.NON_CONFORME and not (rework or journal.stop)
    is_stuck |= any(f.rule == "CHECK" and not f.exception for f in recorded.verdict.escalated)
    if is_stuck and recorded.path == journal.ended_on:  # the user may have repaired the machine
        recorded = _judge(run)
        rework = _rework(run, recorded.verdict)
    if rework:
        decisions = (finding.decision for finding in recorded.verdict.findings if finding.decision)
        is_new = journal.note_rejections({digest(decision.document()) for decision in decisions})
        is_over = journal.is_out_of_rework(run.policy.settings.max_rework)
        if not is_new and (is_over or _waits_for_an_answer(run, rework)):
            recorded = recorded if journal.exceptions else _ask_for_exception(run, recorded.verdict)
            rework = {}
    if not rework:
        journal.end_on(recorded.path)
    return recorded, rework


def ask_first(run: Run) -> Recorded | None:
    """The verdict on the plan alone. None if it holds nothing that a human has yet to see."""
    journal, plan = run.journal, run.journal.story_plan
    if not (journal.conflicts or (plan and (plan.packages or plan.all_breaks))):
        return None
    if recorded := current_verdict(run):
        return recorded
    run.synthesis.save()
    gate, case = gate_of(run), _case(run)
    if not is_before_work(case):  # a pull request that holds work already is judged after it
        return None
    verdict = gate.judge(case)
    is_open = any(
        each.about != NOT_STARTED and not each.status.may_merge for each in verdict.findings
    )
    return gate.record(case, verdict) if is_open else None


def trial_verdict(run: Run) -> Verdict:
    """What the gate would say of the synthesis as it stands. It is not recorded."""
    run.synthesis.save()
    return gate_of(run).judge(_case(run))


def current_verdict(run: Run) -> Recorded | None:
    """The ledger's latest verdict, if it is about this round's synthesis."""
    journal, latest = run.journal, run.ledger.latest(run.workflow)
    if latest is None or latest.path == journal.outdated:
        return None
    dossier = latest.verdict.dossier
    judged = (dossier.run, dossier.round, latest.verdict.subject.head)
    is_current = judged == (journal.run, journal.round, journal.synthesis)
    lacks_exception = journal.exceptions and journal.ended_on is None and not dossier.exceptions
    return latest if is_current and not lacks_exception else None


def dossier_of(run: Run, evidence: Evidence | None = None) -> Dossier:
    journal, stop = run.journal, run.journal.stop
    left = stop.todo if stop else {}
    deliveries = list(journal.deliveries)
    missing = [t.task for t in journal.tasks if t.task in left or not journal.is_finished(t.task)]
    if stop and stop.is_unreviewed:
        review = Delivery(
            task=_REVIEW,
            agent=ORCHESTRATOR,
            round=journal.round,
            outcome=Outcome.FAILED,
            note=stop.reason,
        )
        deliveries.append(review)
        missing.append(_REVIEW)
    return Dossier(
        run=journal.run,
        round=journal.round,
        story=run.config.story.reference_after(journal.deliveries),
        crew=run.crew.name,
        story_plan=journal.story_plan,
        plan=list(journal.tasks),
        deliveries=deliveries,
        missing=missing,
        conflicts=list(journal.conflicts),
        objections=list(journal.objections),
        reviews=list(journal.reviews or ()),
        exceptions=list(journal.exceptions),
        evidence=evidence,
        costs=run.agents.meter.costs or None,
    )


def _case(run: Run, evidence: Evidence | None = None) -> Case:
    journal = run.journal
    usual = Gate.AMBIGUITY if journal.conflicts else Gate.CONFORMITY_CHECK
    request = Request(
        base=run.config.base or journal.base,
        base_ref=journal.base_ref,
        head=f"refs/heads/{synthesis_branch(run.workflow)}",
        workflow=run.workflow,
        gate=Gate.EXCEPTION if journal.exceptions else usual,
        dossier=dossier_of(run, evidence),
    )
    return without_stale_evidence(gate_of(run).open(request))


def _judge(run: Run, evidence: Evidence | None = None) -> Recorded:
    journal, gate, case = run.journal, gate_of(run), _case(run, evidence)
    if journal.reviews is None:
        stops = run.budget.stops
        reviews = list(collect_reviews(run, case))
        if run.budget.stops > stops:
            journal.stop_unreviewed(run.budget.reason)
        journal.set_reviews(reviews)
        case = replace(case, dossier=dossier_of(run, case.dossier.evidence))
    verdict = gate.judge(case)
    run.progress.say(f"Round {journal.round}: {verdict.status}. {verdict.pmo_verdict.reason}")
    return gate.record(case, verdict)


def _rework(run: Run, verdict: Verdict) -> Todo:
    if verdict.status is Status.NON_CONFORME:
        return Routing(run).tasks_for(verdict)
    # Weak tests are worth another try, but never a human's exception.
    may_retry = not run.journal.is_out_of_rework(run.policy.settings.max_rework)
    is_weak = any(map(asks_for_better_tests, verdict.findings))
    return (
        Routing(run).tasks_for(verdict)
        if verdict.status is Status.RESERVE and is_weak and may_retry
        else {}
    )


def _waits_for_an_answer(run: Run, rework: Todo) -> bool:
    """Sent back with no answer, an agent would only ask again."""
    asking = {conflict.task for conflict in run.journal.conflicts if conflict.kind == "question"}
    latest = (run.journal.latest(task) for task in rework if task in asking)
    return any(each and not each.outcome.finished for each in latest)


def _ask_for_exception(run: Run, verdict: Verdict) -> Recorded:
    reason = f"it remains after {counted(run.journal.reworks, 'round')} of rework"
    broken = (finding.rule for finding in verdict.findings if finding.status is Status.NON_CONFORME)
    requests = [
        ExceptionRequest(rule=rule, reason=reason, by=ORCHESTRATOR)
        for rule in dict.fromkeys(broken)
    ]
    run.journal.request_exceptions(requests)
    return _judge(run, verdict.dossier.evidence)


def start_next_round(journal: Journal, verdict: Verdict, todo: Todo) -> None:
    broken = [finding for finding in verdict.findings if finding.status is Status.NON_CONFORME]
    answered = {task: each for each in broken if (task := awaited_task(each))}
    rejected = {each.agent for each in broken if each.rule == "CONFLICT"}
    for task, finding in answered.items():
        if call := awaited_call(finding):
            granted = bool(finding.decision and finding.decision.choice is Choice.APPROVE)
            journal.add_consent(call, Consent(granted, finding.required_action))
        else:
            journal.add_answer(task, finding.required_action)
    journal.start_round(
        todo,
        conflicts=[each for each in journal.conflicts if _stays_open(each, answered, rejected)],
        has_secret=any(each.rule == "SECRET" for each in broken),
        is_rework=not answered or len(broken) > len(answered),  # waiting uses up no rework
    )


def _stays_open(conflict: Conflict, answered: Collection[str], rejected: set[str | None]) -> bool:
    if conflict.kind == "input":
        return conflict.task not in answered
    # A dispute over a task ends only when the task's work changes.
    is_over_a_task = conflict.kind == "dispute" and conflict.task is not None
    return is_over_a_task or conflict.positions[0].agent not in rejected
