"""Sets an agent to a task on its state machine, and commits the result. Nothing is merged here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from crewgate.agents.assignment import Work
from crewgate.agents.model import Halted
from crewgate.contracts.policy import Policy
from crewgate.orchestrator.breaker import Breaker, State, TaskMachine, task_limits
from crewgate.orchestrator.counsel import Counsel
from crewgate.orchestrator.journal import Journal
from crewgate.orchestrator.messages import safe
from crewgate.orchestrator.order import Order
from crewgate.orchestrator.plan import planned_task
from crewgate.orchestrator.progress import Progress
from crewgate.orchestrator.reproduction import Reproduction
from crewgate.orchestrator.sampling import Sampling
from crewgate.orchestrator.search.preparing import Preparation
from crewgate.orchestrator.search.trials import Trials
from crewgate.orchestrator.synthesis import Synthesis
from crewgate.orchestrator.workshop import Brief, Workshop
from crewgate.records.dossier import Conflict, Delivery, Exchange, Outcome, PlannedTask, Position
from crewgate.records.search import Search
from crewgate.repository.changes import diff
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.text import printable

_TRIES_AT_A_FAILING_TEST = 3
_SAMPLES_AT_A_FAILING_TEST = 4
_QUICK_READER = 300  # tokens a second
_LAST_STATES = {Outcome.FAILED: State.FAILED, Outcome.DEGRADED: State.DEGRADED}


@dataclass
class Handling:
    """One task in one round, from the commit that it starts on, with all that was said of it."""

    start: str
    handed_by: Sequence[str]
    feedback: Sequence[str]
    exchanges: list[Exchange] = field(default_factory=list)
    dispute: Conflict | None = None
    prompt_tokens: int = 0
    reply_tokens: int = 0

    def summed_up(self, delivery: Delivery) -> Delivery:
        keys = ("exchanges", "prompt_tokens", "reply_tokens")
        whole = {key: getattr(self, key) for key in keys}
        return delivery.model_copy(update={**whole, "handed": list(self.handed_by)})


@dataclass
class Desk:
    repository: Repository
    order: Order
    policy: Policy
    journal: Journal
    workshop: Workshop
    counsel: Counsel
    synthesis: Synthesis
    progress: Progress
    graph: Breaker | None = None

    def handed_to(self, agent: str, task: PlannedTask) -> PlannedTask:
        """The same task for another agent. A report stays a report."""
        other = planned_task(self.order.crew, task.task, agent, self.policy, self.order.workflow)
        advisory = task.advisory or other.advisory
        return other.model_copy(update={"advisory": advisory, "steps": task.steps})

    def attempt(
        self,
        task: PlannedTask,
        handling: Handling,
        feedback: Sequence[str] = (),
        draft: Delivery | None = None,
    ) -> Delivery:
        """With a `draft`, the agent revises it, and the new commit takes that one's place."""
        brief = Brief(
            start=draft.commit if draft and draft.commit else handling.start,
            handed_by=handling.handed_by,
            feedback=[*handling.feedback, *feedback],
            drafted=draft.files if draft else (),
        )
        details = self.order.crew.tasks[task.task]
        if details.must_fail:
            return self._failing_test(task, handling, brief)
        if task.advisory:
            return self._on_machine(task, handling, brief)
        return self._code(task, handling, brief)

    def _code(self, task: PlannedTask, handling: Handling, brief: Brief) -> Delivery:
        """A bug is first searched for one function at a time. Other work is sampled whole."""
        details = self.order.crew.tasks[task.task]
        is_set = "samples" in details.model_fields_set
        samples = self.order.samples or (details.samples if is_set else None)
        prepared = Preparation(
            self.order,
            self.policy,
            self.journal,
            self.workshop.sandbox,
            task,
            brief.start,
            CommitSnapshot(self.repository, brief.start),
            handling.handed_by,
            self.progress.say,
        )
        trials, search, delivery = prepared.trials, None, None
        if not brief.drafted and (repair := prepared.repair(samples)):
            delivery = self._on_machine(task, handling, replace(brief, repair=repair))
            if (search := delivery.search) and self._goes_on_after(search, task):
                hint = f"Changing one function alone did not fix it:\n{search.summary}"
                feedback = [*brief.feedback, f"{hint}\n{repair.failure}"]
                brief = replace(brief, feedback=feedback) if search.places else brief
                delivery = None
        if delivery is None:
            own_trials = trials if prepared.is_alone else None
            most = samples or (_SAMPLES_AT_A_FAILING_TEST if own_trials else 1)
            delivery = self._best_sample(task, handling, brief, most, own_trials)
        if trials and (search or trials.failure.examples):
            examples, anyway = list(trials.failure.examples), sorted(trials.failing_anyway)
            known = {"examples": examples, "failing_anyway": anyway}
            search = (search or Search()).model_copy(update=known)
        return delivery.model_copy(update={"search": search})

    def _goes_on_after(self, search: Search, task: PlannedTask) -> bool:
        """A slow server would read the whole task's prompts for longer than the search took."""
        if search.fixed or self.workshop.budget.is_spent:
            return False
        speed = self.workshop.model_of(task.agent, task.task).speed
        return not search.places or speed is None or speed.reads >= _QUICK_READER

    def _best_sample(
        self, task: PlannedTask, handling: Handling, brief: Brief, most: int, trials: Trials | None
    ) -> Delivery:
        if most == 1:
            return self._on_machine(task, handling, brief)

        def draw(number: int) -> Delivery:
            return self._on_machine(task, handling, replace(brief, sample=number))

        sampling = Sampling(
            self.repository,
            self.order,
            self.journal,
            task,
            handling.start,
            brief.start,
            self.progress.say,
            self.workshop.sandbox,
            self.policy,
            trials,
        )
        return sampling.best_of(most, draw, handling.exchanges)

    def _failing_test(self, task: PlannedTask, handling: Handling, brief: Brief) -> Delivery:
        reproduction = Reproduction(
            self.repository,
            self.order,
            self.policy,
            self.synthesis,
            self.progress.say,
            self.workshop.sandbox,
        )
        earlier = (each for each in self.journal.deliveries if each.task == task.task)
        first = next((each.commit for each in earlier if each.failing and each.commit), None)
        unfixed = self.repository.commit(f"{first}^") if first else handling.start
        for _ in range(_TRIES_AT_A_FAILING_TEST):
            delivery = self._on_machine(task, handling, brief)
            if not delivery.outcome.finished or (
                delivery.commit is None and (first or brief.drafted)
            ):
                return delivery
            files = [*self.journal.files_of(task.task), *delivery.files]
            proof = reproduction.failure(unfixed, delivery.commit or unfixed, files)
            if not isinstance(proof, str):
                return delivery.model_copy(update={"failing": proof})
            handling.exchanges.append(Exchange(kind="retry", agent=task.agent, text=proof))
            brief = replace(brief, feedback=[*handling.feedback, proof])
        unproven: dict[str, object] = {
            "outcome": Outcome.FAILED,
            "note": proof,
            "commit": None,
            "files": [],
        }
        return delivery.model_copy(update=unproven)

    def _on_machine(self, task: PlannedTask, handling: Handling, brief: Brief) -> Delivery:
        limits = task_limits(self.order.crew, task.task)
        machine = TaskMachine(limits, self.graph, partial(self._on_state, task))
        try:
            work = self._work(task, handling, brief, machine)
            while work.outcome is Outcome.FAILED and not work.questions and machine.may_retry:
                machine.enter(State.RETRYING)
                again = replace(brief, feedback=[*brief.feedback, retry(task, work.note, handling)])
                work = self._work(task, handling, again, machine)
        except Halted as halt:
            work = Work(Outcome.FAILED, note=str(halt))
        machine.note(_LAST_STATES.get(work.outcome, State.COMPLETED))
        if work.pause:
            asked = [Position(agent=task.agent, text=safe(work.pause.question))]
            handling.dispute = Conflict(
                kind="input", positions=asked, task=task.task, key=work.pause.key
            )
        is_guarded = bool(limits.model_dump(exclude_none=True)) or self.graph is not None
        delivery = Delivery(
            task=task.task,
            agent=task.agent,
            round=self.journal.round,
            outcome=work.outcome,
            note=safe(work.note) or None,
            model=self.order.producer_of(task.agent, task.task),
            assumptions=list(map(safe, work.assumptions)),
            questions=list(map(safe, work.questions)),
            states=list(map(str, machine.states)) if is_guarded else None,
            search=work.search,
        )
        return self._committed(delivery, work, handling.start) if work.files else delivery

    def _work(
        self, task: PlannedTask, handling: Handling, brief: Brief, machine: TaskMachine
    ) -> Work:
        work = self.workshop.prepare(task, self.journal, brief, machine)()
        handling.prompt_tokens += work.prompt_tokens
        handling.reply_tokens += work.reply_tokens
        return work

    def _committed(self, delivery: Delivery, work: Work, start: str) -> Delivery:
        if work.outcome not in (Outcome.DELIVERED, Outcome.DEGRADED):
            return delivery
        tree = self.workshop.worktree(delivery.agent).tree_with(work.files)
        if files := [printable(file.path) for file in diff(self.repository, start, tree)]:
            commit = self.synthesis.commit(tree, start, [delivery])
            return delivery.model_copy(update={"commit": commit, "files": files})
        if work.outcome is Outcome.DEGRADED:
            return delivery
        unchanged = {"outcome": Outcome.NOTHING_TO_DO, "note": "its files came back unchanged"}
        return delivery.model_copy(update=unchanged)

    def _on_state(self, task: PlannedTask, state: State) -> None:
        crew = self.order.crew
        if crew.verbose or crew.agents[task.agent].verbose:
            self.progress.say(f"{task.agent}: {task.task} is {state}")
        for callback in crew.callbacks.step:
            callback(task, state.value)


def retry(task: PlannedTask, why: str | None, handling: Handling) -> str:
    """Puts a failure on record, and returns the feedback for the next try."""
    handling.exchanges.append(Exchange(kind="retry", agent=task.agent, text=safe(why or "")))
    return f"Your last try failed: {why}"
