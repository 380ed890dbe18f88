"""Draws fresh tries at a task until the checks pass, and keeps the best. It gives no verdict."""

from collections.abc import Callable
from dataclasses import dataclass, field

from crewgate.analysis.tools.failures import compare
from crewgate.gate.cases import Request
from crewgate.gate.evidence import awaits_evidence
from crewgate.gate.service import GateService
from crewgate.orchestrator.state.commit_messages import safe
from crewgate.orchestrator.team.context import Run
from crewgate.orchestrator.team.renames import unfinished_renames
from crewgate.pmo import acceptance_commands, required_commands
from crewgate.records.dossier import CheckResult, Delivery, Dossier, Exchange, Outcome, PlannedTask

_UNCHECKED = "its new dependency needs a human before any check may run"


@dataclass
class Sampling:
    run: Run
    task: PlannedTask
    start: str  # the commit that the task starts from
    unchanged: str  # the commit that stands for a try that writes nothing
    # Given a commit, the first command that this task must make pass, and that fails there.
    still_fails: Callable[[str], CheckResult | None] | None = None
    _faults_by_tree: dict[bytes, list[str]] = field(default_factory=dict)

    def best_of(
        self, most: int, draw: Callable[[int], Delivery], exchanges: list[Exchange]
    ) -> Delivery:
        tried: list[tuple[Delivery, list[str]]] = []
        for number in range(1, most + 1):
            delivery = draw(number)
            if delivery.questions or not delivery.outcome.finished:
                if delivery.questions or delivery.outcome is Outcome.WAITING or not tried:
                    return delivery
                break
            faults = self._faults_of(delivery.commit or self.unchanged)
            if not faults:
                return delivery
            tried.append((delivery, faults))
            text = safe(f"sample {number} of {most}: {'; '.join(faults)}")
            exchanges.append(Exchange(kind="retry", agent=self.task.agent, text=text))
            self.run.progress.say(f"{self.task.agent}: {text}")
        return min(tried, key=lambda each: (each[0].commit is None, len(each[1])))[0]

    def _faults_of(self, commit: str) -> list[str]:
        if self._leaves_a_rename_to_others(commit):
            return []
        if self.still_fails and (failed := self.still_fails(commit)):
            return [_fails(failed)]
        faults = self._faults(commit)
        if not faults or self._completes_the_story():
            return faults
        # What fails without it may be waiting for another task.
        return [fault for fault in faults if fault not in self._faults(self.start)]

    def _leaves_a_rename_to_others(self, commit: str) -> bool:
        visible = map(self.run.seal.visible, (self.start, commit))
        renames = unfinished_renames(self.run.repository, *visible)
        owners = {owner for rename in renames for owner in rename.owners(self.run.policy)}
        return bool(owners) and self.task.agent not in owners

    def _completes_the_story(self) -> bool:
        journal = self.run.journal
        writers = {task.task for task in journal.tasks if not task.advisory}
        others = writers.intersection(journal.todo) - {self.task.task}
        return self.start == journal.synthesis and not others

    def _faults(self, commit: str) -> list[str]:
        tree = self.run.repository.read_object(commit).partition(b"\n")[0]
        if tree not in self._faults_by_tree:
            self._faults_by_tree[tree] = self._run_checks(commit)
        return self._faults_by_tree[tree]

    def _run_checks(self, commit: str) -> list[str]:
        request = Request(
            base=self.run.config.base or self.run.journal.base,
            head=commit,
            workflow=self.run.workflow,
            dossier=Dossier(
                story=self.run.config.story.reference_after(self.run.journal.deliveries)
            ),
        )
        gate = GateService(self.run.repository, self.run.progress.say, sandbox=self.run.sandbox)
        case = gate.open(request)
        if self.run.seal.redacted and awaits_evidence(case):
            # Sealed tests would be no fair trial of a sample that they had chosen.
            return list(map(_fails, self.run.seal.failures(commit, required_commands(case))))
        evidence = gate.run_checks(case).dossier.evidence
        if evidence is None:
            return [_UNCHECKED] if required_commands(case) else []
        if evidence.setup and not evidence.setup.passed:
            return [f"the check {name} could not run" for name in required_commands(case)]
        acceptance = acceptance_commands(case)
        return [
            _fails(check)
            for check in evidence.checks
            if not check.passed
            if check.name in acceptance
            or compare(evidence.before_change(check.name), check).kind == "worse"
        ]


def _fails(result: CheckResult) -> str:
    return f"the check {result.name} fails"
