"""What a task does differently when a command or the story's example fails before it starts."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from msgspec import structs

from crewgate.agents.task.assignment import Repair
from crewgate.analysis import is_code
from crewgate.analysis.files.roles import is_test_code
from crewgate.orchestrator.search.failing import Failure, StartingCode
from crewgate.orchestrator.search.neighbours import Neighbours
from crewgate.orchestrator.search.trials import Trials
from crewgate.orchestrator.team.assignments import Attempt
from crewgate.orchestrator.team.context import Run
from crewgate.records.dossier import CheckResult, Delivery, PlannedTask
from crewgate.records.search import Compared, Search
from crewgate.sandbox import SetupFailed

_SAMPLES = 60
_MOST_SHOWN = 8  # other inputs
_QUICK_READER = 300  # tokens a second
_NOT_THE_PRODUCT = re.compile(r"^(?:docs?|examples|samples|demo)/|\.(?:sh|bash|bat|ps1)$")
_NEEDS_NEW_CODE = re.compile(r"\b(?:NotImplemented|Import|ModuleNotFound)Error\b")


@dataclass
class BugStrategy:
    """Where nothing fails, it searches for nothing and records nothing."""

    run: Run
    task: PlannedTask
    attempt: Attempt
    _search: Search | None = field(default=None, init=False)

    def search(self, samples: int | None, ask: Callable[[Attempt], Delivery]) -> Delivery | None:
        """Searches one function at a time. None if the agent is to get the whole task."""
        if not (repair := self._repair(samples)):
            return None
        delivery = ask(replace(self.attempt, repair=repair))
        self._search = search = delivery.search
        if not search or search.fixed or self.run.budget.is_spent:
            return delivery
        # On a slow server the whole task takes too long.
        speed = self.run.agents.model_of(self.task.agent, self.task.task).speed
        return delivery if search.places and speed and speed.reads < _QUICK_READER else None

    @property
    def whole_task(self) -> Attempt:
        """The attempt, with what a failed search has learnt."""
        if not (self._trials and self._search and self._search.places):
            return self.attempt
        hint = f"Changing one function alone did not fix it:\n{self._search.summary}"
        feedback = [*self.attempt.feedback, f"{hint}\n{self._trials.failure.assertion}"]
        return replace(self.attempt, feedback=feedback)

    @property
    def must_pass_now(self) -> bool:
        """Whether something fails, and no other task has source code yet to deliver."""
        waiting = (task for task in self.run.journal.tasks if task.task in self.run.journal.todo)
        return self._trials is not None and not any(
            each.task != self.task.task and self._writes_source(each) for each in waiting
        )

    def still_fails(self, commit: str) -> CheckResult | None:
        assert self._trials
        with self._trials.code.copy({}, commit) as copy:
            return self._trials.still_failing(copy)

    def recorded(self, delivery: Delivery) -> Delivery:
        """The delivery, with what showed the bug, where the search looked and what else changed."""
        journal, trials = self.run.journal, self._trials
        is_redone = any(each.search and each.task == self.task.task for each in journal.merged)
        if not (is_redone or (trials and self._is_bug)):
            return delivery
        known: dict[str, object] = {"examples": list(trials.failure.examples) if trials else []}
        with suppress(SetupFailed):  # the verdict reports it
            if delivery.commit and is_redone:
                base = StartingCode(self.run, journal.base)
                failure = base.failure_of(self._acceptance)
                known["compared"] = failure and _compared(_around(base, failure), delivery.commit)
            elif delivery.commit and trials:
                known["compared"] = _compared(trials.neighbours, delivery.commit)
        search = structs.replace(self._search or Search(), **known)
        return structs.replace(delivery, search=search)

    @property
    def _is_bug(self) -> bool:
        return self.run.config.story.is_bug_report or bool(self._handed)

    @property
    def _acceptance(self) -> list[str]:
        return self.run.config.story.reference_after(self.run.journal.deliveries).acceptance

    @cached_property
    def _trials(self) -> Trials | None:
        """None if nothing fails yet, or the task writes no source."""
        story, settings = self.run.config.story, self.run.policy.settings
        if not self._writes_source(self.task):
            return None
        code, known = StartingCode(self.run, self.attempt.start), self._acceptance
        try:
            failure = code.failure_of([*self._handed, *known])
            if not (self._handed or known) and story.is_bug_report:
                failure = code.failure_in(story.text, settings.run_examples)
        except SetupFailed:  # the verdict reports it
            return None
        return Trials(code, failure, _around(code, failure)) if failure else None

    def _repair(self, samples: int | None) -> Repair | None:
        """Only a small model with no tools searches, on its first try at a bug."""
        crew, task, trials = self.run.crew, self.task, self._trials
        agent, details = crew.agents[task.agent], crew.tasks[task.task]
        is_plain = not (agent.command or agent.python_class or details.deliverable)
        is_plain = is_plain and not crew.tools_for(task.task, task.agent)
        is_first = not (self.attempt.drafted or self.run.journal.files_of(task.task))
        if not (trials and is_plain and self._is_bug and is_first):
            return None
        if not self.run.agents.model_of(task.agent, task.task).is_small:
            return None
        output, failure = trials.failure.results[0].output, trials.failure.assertion
        if _NEEDS_NEW_CODE.search(failure):
            return None
        most, say = samples or _SAMPLES, self.run.progress.say
        return Repair(output, failure, trials.trace, trials.bench, most, say)

    @property
    def _handed(self) -> list[str]:
        """The commands that the tests of earlier tasks made fail."""
        earlier = filter(None, map(self.run.journal.latest, self.attempt.handed_by))
        return [each.failing.command for each in earlier if each.failing]

    def _writes_source(self, task: PlannedTask) -> bool:
        perimeter = self.run.perimeter(task.agent)
        return not task.advisory and any(map(perimeter.__contains__, self._sources))

    @cached_property
    def _sources(self) -> list[str]:
        files = self.run.tree(self.attempt.start).files()
        paths = (path for path in files if not _NOT_THE_PRODUCT.search(path))
        return [path for path in paths if is_code(path) and not is_test_code(path)]


def _around(code: StartingCode, failure: Failure) -> Neighbours:
    scripts = (code.script_of(result.command) for result in failure.results)
    return Neighbours(code, list(filter(None, scripts)))


def _compared(neighbours: Neighbours, commit: str) -> Compared | None:
    if not neighbours.count:
        return None
    with neighbours.code.copy({}, commit) as copy:
        found = neighbours.differences(neighbours.after(copy), neighbours.code.changes_in(commit))
    differing = sum(each.before != each.after for each in found)
    return Compared(inputs=neighbours.count, differing=differing, shown=found[:_MOST_SHOWN])
