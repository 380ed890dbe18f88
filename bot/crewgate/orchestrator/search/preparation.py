"""Decides whether a task has a failing example to work against, and may search for a fix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from crewgate.agents.repair.task import Repair
from crewgate.analysis import is_code
from crewgate.analysis.roles import is_test_path
from crewgate.orchestrator.context import Run
from crewgate.orchestrator.rework.failures import assertion_in
from crewgate.orchestrator.search.failing import StartingCode
from crewgate.orchestrator.search.trials import Trials
from crewgate.records.dossier import PlannedTask
from crewgate.sandbox import SetupFailed

_SAMPLES = 60
_NOT_THE_PRODUCT = re.compile(r"^(?:docs?|examples|samples|demo)/|\.(?:sh|bash|bat|ps1)$")
_NEEDS_NEW_CODE = re.compile(r"\b(?:NotImplemented|Import|ModuleNotFound)Error\b")


@dataclass
class Preparation:
    run: Run
    task: PlannedTask
    start: str
    handed_by: Sequence[str]

    @cached_property
    def trials(self) -> Trials | None:
        """The trials for the task's candidates.

        None if nothing fails yet, or it writes no source.
        """
        journal, settings = self.run.journal, self.run.policy.settings
        if not self._writes_source(self.task):
            return None
        known = self.run.config.story.reference_after(journal.deliveries).acceptance
        code = StartingCode(self.run, self.start)
        try:
            failure = code.failure_of([*self._handed, *known])
            if not (self._handed or known) and self.run.config.story.is_bug_report:
                failure = code.failure_in(self.run.config.story.text, settings.run_examples)
        except SetupFailed:  # the verdict reports it
            return None
        return Trials(code, failure, settings) if failure else None

    @property
    def is_alone(self) -> bool:
        """Whether no other task has source code yet to deliver."""
        waiting = (each for each in self.run.journal.tasks if each.task in self.run.journal.todo)
        return not any(
            each.task != self.task.task and self._writes_source(each) for each in waiting
        )

    def repair(self, samples: int | None) -> Repair | None:
        """What a search needs, or None.

        Only a model with no tools searches, on its first try at a bug.
        """
        crew, task, trials = self.run.crew, self.task, self.trials
        agent, details = crew.agents[task.agent], crew.tasks[task.task]
        is_plain = not (agent.command or agent.python_class or details.deliverable)
        is_plain = is_plain and not crew.tools_for(task.task, task.agent)
        is_bug = self.run.config.story.is_bug_report or bool(self._handed)
        if not (trials and is_plain and is_bug) or self.run.journal.files_of(task.task):
            return None
        output = trials.failure.results[0].output
        failure = assertion_in(output) or f"a command that {trials.failure.results[0].outcome}"
        if _NEEDS_NEW_CODE.search(failure):
            return None
        tests = trials.fault_of, trials.doubts_of
        return Repair(
            output, failure, trials.trace, *tests, samples or _SAMPLES, self.run.progress.say
        )

    @property
    def _handed(self) -> list[str]:
        """The commands that the tests of earlier tasks made fail."""
        earlier = filter(None, map(self.run.journal.latest, self.handed_by))
        return [each.failing.command for each in earlier if each.failing]

    def _writes_source(self, task: PlannedTask) -> bool:
        perimeter = self.run.perimeter(task.agent)
        return not task.advisory and any(map(perimeter.__contains__, self._sources))

    @cached_property
    def _sources(self) -> list[str]:
        paths = (
            path for path in self.run.tree(self.start).files() if not _NOT_THE_PRODUCT.search(path)
        )
        return [path for path in paths if is_code(path) and not is_test_path(path)]
