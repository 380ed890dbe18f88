"""The run: rounds of production and verdicts, until the work passes or a human is needed."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from crewgate.agents.assignment import Consent
from crewgate.agents.model import Halted
from crewgate.contracts.loader import load_policy
from crewgate.crews.checking import sent_off_the_machine
from crewgate.errors import CrewgateError
from crewgate.gate import judging
from crewgate.gate.cases import Request, open_case
from crewgate.orchestrator.arranging import Arranger, following
from crewgate.orchestrator.confrontation import Confrontation
from crewgate.orchestrator.counsel import ORCHESTRATOR, Counsel
from crewgate.orchestrator.desk import Desk
from crewgate.orchestrator.journal import RunFolder, Stop
from crewgate.orchestrator.opening import accepts_unfinished_work, open_journal
from crewgate.orchestrator.order import Order
from crewgate.orchestrator.plan import plan_warnings
from crewgate.orchestrator.production import Production
from crewgate.orchestrator.progress import Progress
from crewgate.orchestrator.renames import unfinished_renames
from crewgate.orchestrator.reproduction import require_reproducible
from crewgate.orchestrator.reviews import collect_reviews
from crewgate.orchestrator.rework import Rework
from crewgate.orchestrator.synthesis import Synthesis
from crewgate.orchestrator.workshop import Workshop
from crewgate.pmo.rules.dossier import awaited_call, awaited_task
from crewgate.records.base import Gate, Status
from crewgate.records.cost import Cost
from crewgate.records.decision import Choice
from crewgate.records.dossier import (
    Conflict,
    Delivery,
    Dossier,
    Evidence,
    ExceptionRequest,
    Outcome,
    PlannedTask,
)
from crewgate.records.names import synthesis_branch
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger, Recorded
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.text import counted, digest

_REVIEW = "(review)"  # no task can have this id


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    ledger: str  # its branch
    path: str  # the verdict's, in the ledger
    audit: Path  # the folder of prompts and replies
    stopped: str | None = None  # why work is left, if the budget ran out


def run_story(repository: Repository, order: Order, progress: Progress) -> Result:
    """Starts from HEAD, and leaves the user's work tree, index and branch alone."""
    with open_run(repository, order, progress) as run:
        return run.finish()


@contextmanager
def open_run(repository: Repository, order: Order, progress: Progress) -> Iterator["Run"]:
    for notice in sent_off_the_machine(order.crew, order.is_directed):
        progress.say(f"warning: {notice}")
    repository.require_version()
    head = repository.commit(order.start)
    repository.require_identity()
    tree = CommitSnapshot(repository, repository.commit(order.base or head))
    policy = load_policy(tree)
    policy.require_single_owners(tree.files())
    folder = RunFolder(repository, order.workflow)
    with folder.locked(), Workshop(repository, order, policy, folder, progress) as workshop:
        journal = open_journal(repository, order, head, policy, folder, progress.say)
        workshop.meter.open(journal.run, is_new=order.fresh)
        counsel = Counsel(workshop, journal)
        if order.is_directed:
            journal.plan = journal.plan or []
        elif not journal.plan:
            try:
                journal.plan = Arranger(order, policy, counsel, progress.say).plan()
            except Halted as halt:
                problem = f"{halt} before the plan was made, so there is nothing to judge"
                raise CrewgateError(f"{problem}: run again with a larger budget") from None
            journal.todo = {task.task: list(order.advice) for task in journal.plan}
            folder.save(journal)
        workshop.order = order = following(order, journal.plan)
        require_reproducible(journal.plan, order, policy)
        synthesis = Synthesis(repository, order, journal, progress.say)
        desk = Desk(repository, order, policy, journal, workshop, counsel, synthesis, progress)
        run = Run(desk, journal.plan, folder)
        run.resume_after_budget()
        yield run


class Run:
    def __init__(self, desk: Desk, plan: list[PlannedTask], folder: RunFolder) -> None:
        self.plan = plan
        self.desk = desk
        self.folder = folder
        self._repository = desk.repository
        self._order = desk.order
        self._policy = desk.policy
        self._journal = desk.journal
        self._workshop = desk.workshop
        self._progress = desk.progress
        self._synthesis = desk.synthesis
        self.production = Production(desk, plan, folder)
        self.confrontation = Confrontation(desk)

    def produce_alone(self, task: str) -> Delivery:
        """Do one of the plan's `independent_tasks`, for a run on another machine to take in."""
        if task in self._journal.todo:
            self.production.finish_round(only=task)
        return next(each for each in self._journal.deliveries if each.task == task)

    def take_in(self, delivery: Delivery, costs: Iterable[Cost] = ()) -> None:
        """Accept what `produce_alone` made elsewhere. Its commit must be in this repository."""
        if delivery.task in self._journal.todo:
            self.production.take_in(delivery)
            self._workshop.meter.add(costs)

    def resume_after_budget(self) -> None:
        """Take up, in the same round, what the last budget left, unless a human did without it."""
        journal = self._journal
        if (stop := journal.stop) is None:
            return
        recorded = self.recorded_for_this_round()
        if recorded and accepts_unfinished_work(recorded.verdict):
            return
        for finding in recorded.verdict.findings if recorded else ():
            if finding.rule == "INCOMPLETE" and finding.status is Status.NON_CONFORME:
                advice = f"A human answered: {finding.required_action}"
                stop.todo.get(finding.about or "", []).append(advice)
        if stop.todo or stop.is_unreviewed:
            journal.todo, journal.reviews = journal.todo | stop.todo, None
            journal.outdated = recorded.path if recorded else journal.outdated
        journal.stop = journal.ended_on = None
        self.folder.save(journal)

    def finish(self) -> Result:
        for warning in plan_warnings(
            self.plan, self._order.crew, self._policy, self._order.workflow
        ):
            self._progress.say(f"warning: {warning}")
        self.synthesise()
        journal, budget = self._journal, self._workshop.budget
        is_accepted = journal.stop is not None  # by a human, as the last budget left it
        while True:
            self.production.finish_round()
            self._drop_history_with_secrets()
            if not is_accepted:
                self._confront()
            recorded, todo = self.pass_gate()
            if todo and budget.is_spent:
                journal.stop, journal.ended_on = Stop(reason=budget.reason), recorded.path
                self.folder.save(journal)
            if not todo or journal.stop:
                stopped = journal.stop.reason if journal.stop and not is_accepted else None
                ledger, audit = self._ledger().name, self.folder.audit
                return Result(recorded.verdict, ledger, recorded.path, audit, stopped)
            self.open_round(recorded.verdict, todo)

    def synthesise(self) -> None:
        """Merge what people added to the branches, and the deliveries that were held."""
        self._synthesis.adopt_commits_by_people()
        self.save()
        while self._journal.held:
            delivery = self._journal.held.pop(0)
            self.production.take_in(delivery, self._journal.held_disputes.pop(delivery.task, None))

    def pass_gate(self) -> tuple[Recorded, dict[str, list[str]]]:
        """This round's verdict, and the rework that follows from it, with each task's feedback."""
        journal = self._journal
        self._drop_history_with_secrets()
        recorded = self.recorded_for_this_round() or self._judge()
        todo = {} if journal.stop else self._rework(recorded.verdict)
        is_stuck = recorded.verdict.status is Status.NON_CONFORME and not (todo or journal.stop)
        if is_stuck and recorded.path == journal.ended_on:  # the user may have mended the machine
            recorded = self._judge()
            todo = self._rework(recorded.verdict)
        if todo and not self._take_rejections(recorded.verdict) and self._is_out_of_rework():
            recorded = recorded if journal.exceptions else self._ask_for_exception(recorded.verdict)
            todo = {}
        if not todo:
            journal.ended_on = recorded.path
            self.folder.save(journal)
        return recorded, todo

    def _rework(self, verdict: Verdict) -> dict[str, list[str]]:
        if verdict.status is not Status.NON_CONFORME:
            return {}
        tree = CommitSnapshot(self._repository, self._journal.synthesis)
        renames = unfinished_renames(self._repository, self._journal.base, self._journal.synthesis)
        return Rework(self.plan, self._journal, self._policy, tree, renames).assign(verdict)

    def dossier(self, evidence: Evidence | None = None) -> Dossier:
        journal, stop = self._journal, self._journal.stop
        left = stop.todo if stop else {}
        deliveries = list(journal.deliveries)
        missing = [t.task for t in self.plan if t.task in left or not journal.is_finished(t.task)]
        if stop and stop.is_unreviewed:
            who = {"task": _REVIEW, "agent": ORCHESTRATOR, "round": journal.round}
            ending = {"outcome": Outcome.FAILED, "note": stop.reason}
            deliveries.append(Delivery.model_validate(who | ending))
            missing.append(_REVIEW)
        return Dossier(
            run=journal.run,
            round=journal.round,
            story=self._order.story.reference_after(journal.deliveries),
            crew=self._order.crew.name,
            plan=self.plan,
            deliveries=deliveries,
            missing=missing,
            conflicts=journal.conflicts,
            objections=journal.objections,
            reviews=journal.reviews or [],
            exceptions=journal.exceptions,
            evidence=evidence,
            costs=self._workshop.meter.costs or None,
        )

    def _confront(self) -> None:
        journal = self._journal
        try:
            if not journal.confronted:
                self.confrontation.open()
                journal.confronted = journal.stop is None  # else more code is to come
                self.folder.save(journal)
                self.production.finish_round()
            self.confrontation.close()
        except Halted:
            self._leave_unreviewed()
        self.folder.save(journal)

    def _leave_unreviewed(self) -> None:
        stop = self._journal.stop or Stop(reason=self._workshop.budget.reason)
        self._journal.stop, stop.is_unreviewed = stop, True

    def _judge(self, evidence: Evidence | None = None) -> Recorded:
        journal = self._journal
        gate = Gate.AMBIGUITY if journal.conflicts else Gate.CONFORMITY_CHECK
        request = Request(
            base=self._order.base or journal.base,
            base_ref=journal.base_ref,
            head=f"refs/heads/{synthesis_branch(self._order.workflow)}",
            workflow=self._order.workflow,
            gate=Gate.EXCEPTION if journal.exceptions else gate,
            dossier=self.dossier(evidence),
        )
        case = open_case(self._repository, request)
        if journal.reviews is None:
            crew, stops = self._order.crew, self._workshop.budget.stops
            reviews = collect_reviews(case, crew, journal, self._workshop, self._progress)
            journal.reviews = list(reviews)
            if self._workshop.budget.stops > stops:
                self._leave_unreviewed()
            self.folder.save(journal)
            case = replace(case, dossier=self.dossier(evidence))
        verdict = judging.rule_on(
            self._repository, case, self._progress.say, self._workshop.sandbox
        )
        self._progress.say(f"Round {journal.round}: {verdict.status}. {verdict.pmo_verdict.reason}")
        return judging.record(self._repository, case, verdict)

    def recorded_for_this_round(self) -> Recorded | None:
        journal, latest = self._journal, self._ledger().latest(self._order.workflow)
        if latest is None or latest.path == journal.outdated:
            return None
        dossier = latest.verdict.dossier
        judged = (dossier.run, dossier.round, latest.verdict.subject.head)
        is_current = judged == (journal.run, journal.round, journal.synthesis)
        awaits_exception = bool(journal.exceptions) and journal.ended_on is None
        is_before_it = awaits_exception and not dossier.exceptions
        return latest if is_current and not is_before_it else None

    def _take_rejections(self, verdict: Verdict) -> bool:
        """A human's new answer deserves fresh attempts, however many were spent."""
        seen = self._journal.rejections_seen
        given = {digest(each.decision.document()) for each in verdict.findings if each.decision}
        if news := sorted(given.difference(seen)):
            seen.extend(news)
            self._journal.reworks = 0
        return bool(news)

    def _is_out_of_rework(self) -> bool:
        journal = self._journal
        return journal.reworks >= self._policy.settings.max_rework or journal.has_searched_in_vain

    def _ask_for_exception(self, verdict: Verdict) -> Recorded:
        reason = f"it remains after {counted(self._journal.reworks, 'round')} of rework"
        broken = (each.rule for each in verdict.findings if each.status is Status.NON_CONFORME)
        self._journal.exceptions = [
            ExceptionRequest(rule=rule, reason=reason, by="orchestrator")
            for rule in dict.fromkeys(broken)
        ]
        self._journal.ended_on = None
        self.folder.save(self._journal)
        return self._judge(verdict.dossier.evidence)

    def open_round(self, verdict: Verdict, todo: dict[str, list[str]]) -> None:
        journal = self._journal
        broken = [each for each in verdict.findings if each.status is Status.NON_CONFORME]
        answers = {task: each for each in broken if (task := awaited_task(each))}
        rejected = {each.agent for each in broken if each.rule == "CONFLICT"}
        for task, finding in answers.items():
            if (call := awaited_call(finding)) is None:
                journal.answers[task] = finding.required_action
            else:
                granted = bool(finding.decision and finding.decision.choice is Choice.APPROVE)
                journal.consents[call] = Consent(granted, finding.required_action)
        journal.conflicts = [c for c in journal.conflicts if _stays_open(c, answers, rejected)]
        journal.must_rebuild = any(each.rule == "SECRET" for each in broken)
        journal.round += 1
        journal.reworks += len(broken) > len(answers)  # an awaited input is no rework
        journal.confronted, journal.stop = False, None
        journal.graph_visits, journal.graph_seconds = {}, 0
        journal.todo, journal.reviews, journal.exceptions, journal.ended_on = todo, None, [], None
        self.folder.save(journal)

    def _drop_history_with_secrets(self) -> None:
        if self._journal.must_rebuild:
            self._progress.say("Rebuilding the branches, so that no commit keeps the secret")
            self._synthesis.rebuild()
            self.save()
            self._journal.must_rebuild = False
            self.folder.save(self._journal)

    def save(self) -> None:
        self.folder.save(self._journal)
        self._synthesis.move_branches(keep_old=not self._journal.must_rebuild)

    def _ledger(self) -> Ledger:
        return Ledger.local(self._repository, self._policy.settings.verdicts_branch)


def _stays_open(conflict: Conflict, answers: Collection[str], rejected: set[str | None]) -> bool:
    if conflict.kind == "input":
        return conflict.task not in answers
    # A rejected dispute ends when the work changes, and not by the owner's saying no again.
    is_over_a_task = conflict.kind == "dispute" and conflict.task is not None
    return is_over_a_task or conflict.positions[0].agent not in rejected
