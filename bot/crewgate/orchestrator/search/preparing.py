"""Decides whether a task has a failing example to work against, and may search for a fix."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from crewgate.agents.repair.task import Repair
from crewgate.analysis import is_code
from crewgate.contracts.policy import Policy
from crewgate.orchestrator.failures import assertion_in
from crewgate.orchestrator.journal import Journal
from crewgate.orchestrator.order import Order
from crewgate.orchestrator.rework import is_test
from crewgate.orchestrator.search.failing import Baseline
from crewgate.orchestrator.search.trials import Trials
from crewgate.records.change import Snapshot
from crewgate.records.dossier import PlannedTask
from crewgate.sandbox import Sandbox, SetupFailed

_SAMPLES = 60
_NOT_THE_PRODUCT = re.compile(r"^(?:docs?|examples|samples|demo)/|\.(?:sh|bash|bat|ps1)$")
_NEEDS_NEW_CODE = re.compile(r"\b(?:NotImplemented|Import|ModuleNotFound)Error\b")


@dataclass
class Preparation:
    order: Order
    policy: Policy
    journal: Journal
    sandbox: Sandbox
    task: PlannedTask
    start: str
    tree: Snapshot  # of `start`
    handed_by: Sequence[str]
    say: Callable[[str], None]

    @cached_property
    def trials(self) -> Trials | None:
        """None where nothing fails before the task, or the task writes no source code."""
        journal, settings = self.journal, self.policy.settings
        if not self._writes_source(self.task):
            return None
        known = self.order.story.reference_after(journal.deliveries).acceptance
        baseline = Baseline(self.sandbox, journal.base, self.start, self.tree, self.say)
        try:
            failure = baseline.failure_of([*self._handed, *known])
            if not (self._handed or known) and self.order.story.is_bug_report:
                failure = baseline.failure_in(self.order.story.text, settings.run_examples)
        except SetupFailed:  # the verdict reports it
            return None
        return Trials(baseline, failure, settings) if failure else None

    @property
    def is_alone(self) -> bool:
        """Whether no other task has source code yet to deliver."""
        waiting = (each for each in self.journal.plan or () if each.task in self.journal.todo)
        return not any(
            each.task != self.task.task and self._writes_source(each) for each in waiting
        )

    def repair(self, samples: int | None) -> Repair | None:
        """Only for a plain model's first work on a bug."""
        crew, task, trials = self.order.crew, self.task, self.trials
        agent, details = crew.agents[task.agent], crew.tasks[task.task]
        is_plain = not (agent.command or agent.python_class or details.deliverable)
        is_plain = is_plain and not crew.tools_for(task.task, task.agent)
        is_bug = self.order.story.is_bug_report or bool(self._handed)
        if not (trials and is_plain and is_bug) or self.journal.files_of(task.task):
            return None
        output = trials.failure.results[0].output
        failure = assertion_in(output) or f"a command that {trials.failure.results[0].outcome}"
        if _NEEDS_NEW_CODE.search(failure):
            return None
        tests = trials.fault_of, trials.doubts_of
        return Repair(output, failure, trials.trace, *tests, samples or _SAMPLES, self.say)

    @property
    def _handed(self) -> list[str]:
        """The commands that the tests of earlier tasks made fail."""
        earlier = filter(None, map(self.journal.latest, self.handed_by))
        return [each.failing.command for each in earlier if each.failing]

    def _writes_source(self, task: PlannedTask) -> bool:
        perimeter = self.policy.perimeter(task.agent, self.order.workflow)
        return not task.advisory and any(map(perimeter.__contains__, self._sources))

    @cached_property
    def _sources(self) -> list[str]:
        paths = (path for path in self.tree.files() if not _NOT_THE_PRODUCT.search(path))
        return [path for path in paths if is_code(path) and not is_test(path)]
