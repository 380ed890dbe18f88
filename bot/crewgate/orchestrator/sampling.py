"""Draws fresh tries at a task until the checks pass, and keeps the best. It gives no verdict."""

from collections.abc import Callable
from dataclasses import dataclass, field

from crewgate.contracts.policy import Policy
from crewgate.gate import judging
from crewgate.gate.cases import Request, open_case
from crewgate.orchestrator.journal import Journal
from crewgate.orchestrator.messages import safe
from crewgate.orchestrator.order import Order
from crewgate.orchestrator.renames import unfinished_renames
from crewgate.orchestrator.search.trials import Trials
from crewgate.pmo import required_commands
from crewgate.records.dossier import CheckResult, Delivery, Dossier, Exchange, Outcome, PlannedTask
from crewgate.repository.git import Repository
from crewgate.sandbox import Sandbox

_UNCHECKED = "its new dependency needs a human before any check may run"


@dataclass
class Sampling:
    repository: Repository
    order: Order
    journal: Journal
    task: PlannedTask
    start: str  # the task's, in this round
    unchanged: str  # what a try that writes nothing leaves
    say: Callable[[str], None]
    sandbox: Sandbox
    policy: Policy
    trials: Trials | None = None  # where what fails before the task is this task's to mend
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
            self.say(f"{self.task.agent}: {text}")
        return min(tried, key=lambda each: (each[0].commit is None, len(each[1])))[0]

    def _faults_of(self, commit: str) -> list[str]:
        if self._leaves_a_rename_to_others(commit):
            return []
        if self.trials and (failed := self.trials.still_failing(commit, {})):
            return [_fails(failed)]
        faults = self._faults(commit)
        if not faults or self._completes_the_story():
            return faults
        # What fails without it may be waiting for another task.
        return [fault for fault in faults if fault not in self._faults(self.start)]

    def _leaves_a_rename_to_others(self, commit: str) -> bool:
        renames = unfinished_renames(self.repository, self.start, commit)
        owners = {owner for each in renames for owner in each.owners(self.policy)}
        return bool(owners) and self.task.agent not in owners

    def _completes_the_story(self) -> bool:
        journal = self.journal
        writers = {each.task for each in journal.plan or () if not each.advisory}
        others = writers.intersection(journal.todo) - {self.task.task}
        return self.start == journal.synthesis and not others

    def _faults(self, commit: str) -> list[str]:
        tree = self.repository.read_object(commit).partition(b"\n")[0]
        if tree not in self._faults_by_tree:
            self._faults_by_tree[tree] = self._run_checks(commit)
        return self._faults_by_tree[tree]

    def _run_checks(self, commit: str) -> list[str]:
        request = Request(
            base=self.order.base or self.journal.base,
            head=commit,
            workflow=self.order.workflow,
            dossier=Dossier(story=self.order.story.reference_after(self.journal.deliveries)),
        )
        case = open_case(self.repository, request)
        checked = judging.with_fresh_evidence(self.repository, case, self.say, self.sandbox)
        evidence = checked.dossier.evidence
        if evidence is None:
            return [_UNCHECKED] if required_commands(case) else []
        if evidence.setup and not evidence.setup.passed:
            return [f"`{command}` could not run" for command in required_commands(case).values()]
        return [_fails(each) for each in evidence.checks if not each.passed]


def _fails(result: CheckResult) -> str:
    return f"`{result.command}` fails"
