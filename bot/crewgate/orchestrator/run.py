"""The run: rounds of production and verdicts, until the work passes or a human is needed."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from crewgate.agents.assignment import Consent
from crewgate.contracts.loader import load_policy
from crewgate.gate import judging
from crewgate.gate.cases import Request, open_case
from crewgate.orchestrator.arranging import Arranger, following
from crewgate.orchestrator.confrontation import Confrontation
from crewgate.orchestrator.counsel import Counsel
from crewgate.orchestrator.desk import Desk
from crewgate.orchestrator.journal import RunFolder
from crewgate.orchestrator.opening import open_journal
from crewgate.orchestrator.order import Order
from crewgate.orchestrator.plan import plan_warnings
from crewgate.orchestrator.production import Production
from crewgate.orchestrator.progress import Progress
from crewgate.orchestrator.reproduction import require_reproducible
from crewgate.orchestrator.reviews import collect_reviews
from crewgate.orchestrator.rework import Rework
from crewgate.orchestrator.synthesis import Synthesis
from crewgate.orchestrator.workshop import Workshop
from crewgate.pmo.rules.dossier import awaited_call, awaited_task
from crewgate.records.base import Gate, Status
from crewgate.records.decision import Choice
from crewgate.records.dossier import (
    Conflict,
    Delivery,
    Dossier,
    Evidence,
    ExceptionRequest,
    PlannedTask,
)
from crewgate.records.names import synthesis_branch
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger, Recorded
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.text import counted, digest


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    ledger: str  # its branch
    path: str  # the verdict's, in the ledger
    audit: Path  # the folder of prompts and replies


def run_story(repository: Repository, order: Order, progress: Progress) -> Result:
    """Starts from HEAD, and leaves the user's work tree, index and branch alone."""
    with open_run(repository, order, progress) as run:
        return run.finish()


@contextmanager
def open_run(repository: Repository, order: Order, progress: Progress) -> Iterator["Run"]:
    repository.require_version()
    head = repository.commit(order.start)
    repository.require_identity()
    tree = CommitSnapshot(repository, repository.commit(order.base or head))
    policy = load_policy(tree)
    policy.require_single_owners(tree.files())
    folder = RunFolder(repository, order.workflow)
    with folder.locked(), Workshop(repository, order, policy, folder, progress) as workshop:
        journal = open_journal(repository, order, head, policy, folder, progress.say)
        counsel = Counsel(workshop, journal)
        if order.is_directed:
            journal.plan = journal.plan or []
        elif not journal.plan:
            journal.plan = Arranger(order, policy, counsel, progress.say).plan()
            journal.todo = {task.task: list(order.advice) for task in journal.plan}
            folder.save(journal)
        workshop.order = order = following(order, journal.plan)
        require_reproducible(journal.plan, order, policy)
        synthesis = Synthesis(repository, order, journal, progress.say)
        desk = Desk(repository, order, policy, journal, workshop, counsel, synthesis, progress)
        yield Run(desk, journal.plan, folder)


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

    def take_in(self, delivery: Delivery) -> None:
        """Accept what `produce_alone` made elsewhere. Its commit must be in this repository."""
        if delivery.task in self._journal.todo:
            self.production.take_in(delivery)

    def finish(self) -> Result:
        for warning in plan_warnings(
            self.plan, self._order.crew, self._policy, self._order.workflow
        ):
            self._progress.say(f"warning: {warning}")
        self.synthesise()
        while True:
            self.production.finish_round()
            self._drop_history_with_secrets()
            self._confront()
            recorded, todo = self.pass_gate()
            if not todo:
                return Result(
                    recorded.verdict, self._ledger().name, recorded.path, self.folder.audit
                )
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
        todo = self._rework(recorded.verdict)
        is_stuck = recorded.verdict.status is Status.NON_CONFORME and not todo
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
        return Rework(self.plan, self._journal, self._policy, tree).assign(verdict)

    def dossier(self, evidence: Evidence | None = None) -> Dossier:
        journal = self._journal
        return Dossier(
            run=journal.run,
            round=journal.round,
            story=self._order.story.reference,
            crew=self._order.crew.name,
            plan=self.plan,
            deliveries=journal.deliveries,
            missing=[task.task for task in self.plan if not journal.is_finished(task.task)],
            conflicts=journal.conflicts,
            objections=journal.objections,
            reviews=journal.reviews or [],
            exceptions=journal.exceptions,
            evidence=evidence,
        )

    def _confront(self) -> None:
        journal = self._journal
        if not journal.confronted:
            self.confrontation.open()
            self.folder.save(journal)
            self.production.finish_round()
        self.confrontation.close()
        self.folder.save(journal)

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
            crew = self._order.crew
            reviews = collect_reviews(case, crew, journal, self._workshop, self._progress)
            journal.reviews = list(reviews)
            self.folder.save(journal)
            case = replace(case, dossier=self.dossier(evidence))
        verdict = judging.rule_on(
            self._repository, case, self._progress.say, self._workshop.sandbox
        )
        self._progress.say(f"Round {journal.round}: {verdict.status}. {verdict.pmo_verdict.reason}")
        return judging.record(self._repository, case, verdict)

    def recorded_for_this_round(self) -> Recorded | None:
        journal, latest = self._journal, self._ledger().latest(self._order.workflow)
        if latest is None:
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
        return self._journal.reworks >= self._policy.settings.max_rework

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
        journal.confronted = False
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
