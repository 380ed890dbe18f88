"""Has an agent attempt a task, and commits the result to a branch. Nothing is merged here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from msgspec import structs

from crewgate.agents.task.assignment import Work
from crewgate.base.text import printable
from crewgate.llm.model import Halted
from crewgate.orchestrator.limits.breaker import Breaker, State, TaskMachine, task_limits
from crewgate.orchestrator.search.strategy import BugStrategy
from crewgate.orchestrator.state.commit_messages import safe, safe_record
from crewgate.orchestrator.tasks.baseline import failing_on_base
from crewgate.orchestrator.tasks.reproduction import NotReproduced, failing_check
from crewgate.orchestrator.tasks.sampling import Sampling
from crewgate.orchestrator.team.assignments import Attempt
from crewgate.orchestrator.team.context import Run
from crewgate.records.dossier import Conflict, Delivery, Exchange, Outcome, PlannedTask, Position
from crewgate.repository.changes import diff

_TRIES_AT_A_FAILING_TEST = 3
_SAMPLES_AT_A_FAILING_TEST = 4
_LAST_STATES = {Outcome.FAILED: State.FAILED, Outcome.DEGRADED: State.DEGRADED}


@dataclass
class TaskRun:
    """One task in one round. A process may make several attempts at it, with several agents."""

    run: Run
    start: str  # the commit
    handed_by: Sequence[str]  # the tasks whose work it is shown
    feedback: Sequence[str]
    graph: Breaker | None
    exchanges: list[Exchange] = field(default_factory=list)
    dispute: Conflict | None = None
    prompt_tokens: int = 0
    reply_tokens: int = 0

    def attempt(
        self, task: PlannedTask, feedback: Sequence[str] = (), draft: Delivery | None = None
    ) -> Delivery:
        """Makes one attempt.

        With a `draft`, the agent revises it, and the new commit replaces it.
        """
        attempt = Attempt(
            start=draft.commit if draft and draft.commit else self.start,
            handed_by=self.handed_by,
            feedback=[*self.feedback, *feedback],
            drafted=draft.files if draft else (),
            notices=[] if task.advisory else failing_on_base(self.run),
        )
        if self.run.crew.tasks[task.task].must_fail:
            return self._write_failing_test(task, attempt)
        return self._try(task, attempt) if task.advisory else self._write_code(task, attempt)

    def note_retry(self, task: PlannedTask, why: str | None) -> str:
        """Records a failure, and returns the feedback for the next attempt."""
        self.exchanges.append(Exchange(kind="retry", agent=task.agent, text=safe(why or "")))
        return f"Your last try failed: {why}"

    def with_totals(self, delivery: Delivery) -> Delivery:
        """The delivery, with the tokens and the exchanges of all attempts."""
        totals = {key: getattr(self, key) for key in ("exchanges", "prompt_tokens", "reply_tokens")}
        return structs.replace(delivery, **totals, handed=list(self.handed_by))

    def _write_code(self, task: PlannedTask, attempt: Attempt) -> Delivery:
        """For a bug, searches one function at a time first. Otherwise, samples the whole task."""
        details = self.run.crew.tasks[task.task]
        is_set = "samples" in details.model_fields_set
        samples = self.run.config.samples or (details.samples if is_set else None)
        bug = BugStrategy(self.run, task, attempt)
        delivery = bug.search(samples, partial(self._try, task))
        if delivery is None:
            still_fails = bug.still_fails if bug.must_pass_now else None
            most = samples or (
                _SAMPLES_AT_A_FAILING_TEST if still_fails and self._is_blind(task) else 1
            )
            sampling = Sampling(self.run, task, self.start, attempt.start, still_fails)
            draw = partial(self._sample, task, bug.whole_task)
            delivery = sampling.best_of(most, draw, self.exchanges) if most > 1 else draw(None)
        return bug.recorded(delivery)

    def _is_blind(self, task: PlannedTask) -> bool:
        """Whether the agent gains from fresh tries. A large model runs the tests by itself."""
        agent = self.run.crew.agents[task.agent]
        if agent.command or agent.python_class:
            return True
        return self.run.agents.model_of(task.agent, task.task).is_small

    def _sample(self, task: PlannedTask, attempt: Attempt, number: int | None) -> Delivery:
        return self._try(task, replace(attempt, sample=number))

    def _write_failing_test(self, task: PlannedTask, attempt: Attempt) -> Delivery:
        journal = self.run.journal
        earlier = (delivery for delivery in journal.deliveries if delivery.task == task.task)
        first = next((each.commit for each in earlier if each.failing and each.commit), None)
        unfixed = self.run.repository.commit(f"{first}^") if first else self.start
        for _ in range(_TRIES_AT_A_FAILING_TEST):
            delivery = self._try(task, attempt)
            keeps_its_test = delivery.commit is None and (first or attempt.drafted)
            if not delivery.outcome.finished or keeps_its_test:
                return delivery
            files = [*journal.files_of(task.task), *delivery.files]
            try:
                failing = failing_check(self.run, unfixed, delivery.commit or unfixed, files)
                return structs.replace(delivery, failing=failing)
            except NotReproduced as error:
                why = str(error)
            self.note_retry(task, why)
            attempt = replace(attempt, feedback=[*self.feedback, why])
        dropped: dict[str, object] = {"commit": None, "files": []}
        return structs.replace(delivery, **dropped, outcome=Outcome.FAILED, note=why)

    def _try(self, task: PlannedTask, attempt: Attempt) -> Delivery:
        """One attempt, and the retries that the task's circuit breaker allows."""
        limits = task_limits(self.run.crew, task.task)
        machine = TaskMachine(limits, self.graph, partial(self._on_state, task))
        feedback = attempt.feedback
        try:
            while True:
                work = self.run.agents.work_on(task, replace(attempt, feedback=feedback), machine)
                self.prompt_tokens += work.prompt_tokens
                self.reply_tokens += work.reply_tokens
                if work.outcome is not Outcome.FAILED or work.questions or not machine.may_retry:
                    break
                machine.enter(State.RETRYING)
                feedback = [*attempt.feedback, self.note_retry(task, work.note)]
        except Halted as halt:
            work = Work(Outcome.FAILED, note=str(halt))
        machine.note(_LAST_STATES.get(work.outcome, State.COMPLETED))
        if pause := work.pause:
            asked = [Position(agent=task.agent, text=safe(pause.question))]
            self.dispute = Conflict(kind="input", positions=asked, task=task.task, key=pause.key)
        has_breaker = bool(limits.model_dump(exclude_none=True)) or self.graph is not None
        delivery = Delivery(
            task=task.task,
            agent=task.agent,
            round=self.run.journal.round,
            outcome=work.outcome,
            note=safe(work.note) or None,
            diagnosis=safe(work.diagnosis) or None,
            model=self.run.config.producer_of(task.agent, task.task),
            assumptions=list(map(safe, work.assumptions)),
            questions=list(map(safe, work.questions)),
            states=list(map(str, machine.states)) if has_breaker else None,
            search=work.search,
            claims=list(map(safe_record, work.claims)) or None,
            needs=list(map(safe_record, work.needs)) or None,
        )
        return self._committed(delivery, work) if work.files else delivery

    def _committed(self, delivery: Delivery, work: Work) -> Delivery:
        if work.outcome not in (Outcome.DELIVERED, Outcome.DEGRADED):
            return delivery
        tree = self.run.agents.worktree(delivery.agent).tree_with(work.files)
        if files := [printable(file.path) for file in diff(self.run.repository, self.start, tree)]:
            commit = self.run.synthesis.commit(tree, self.start, [delivery])
            return structs.replace(delivery, commit=commit, files=files)
        if work.outcome is Outcome.DEGRADED:
            return delivery
        unchanged = {"outcome": Outcome.NOTHING_TO_DO, "note": "its files came back unchanged"}
        return structs.replace(delivery, **unchanged)

    def _on_state(self, task: PlannedTask, state: State) -> None:
        crew = self.run.crew
        if crew.verbose or crew.agents[task.agent].verbose:
            self.run.progress.say(f"{task.agent}: {task.task} is {state}")
        for callback in crew.callbacks.step:
            callback(task, state.value)
