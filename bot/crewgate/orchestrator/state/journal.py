"""Where a run stands. It is saved after every step, so a run that dies can be resumed.

Only the methods of `Journal` change it. Each replaces a field and never edits one in place,
because one thread may be saving while another records something.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

import msgspec
from msgspec import structs

from crewgate.agents.task.assignment import Consent
from crewgate.base.files import write_file
from crewgate.records.dossier import (
    Conflict,
    Delivery,
    ExceptionRequest,
    Objection,
    Outcome,
    PlannedTask,
    Review,
)
from crewgate.records.plan import StoryPlan

Todo = Mapping[str, Sequence[str]]  # tasks, each with its feedback


class Stop(msgspec.Struct, frozen=True):
    """What was left when the budget ran out."""

    reason: str
    todo: Todo = {}
    is_unreviewed: bool = False


class Journal(msgspec.Struct, kw_only=True, dict=True):
    # The run.
    format: Literal[1] = 1
    run: str
    key: str  # `RunConfig.key`
    model: str | None
    options: Mapping[str, float] = {}  # `RunConfig.options`
    policy: str  # the policy's digest
    base: str
    base_ref: str | None
    plan: Sequence[PlannedTask] | None = None  # None until it is made
    story_plan: StoryPlan | None = None
    is_planning: bool = False  # no work has started

    # Its work so far.
    synthesis: str
    heads: Mapping[str, str] = {}  # by agent
    must_rebuild: bool = False  # a commit holds a secret, so the branches need rewriting
    deliveries: Sequence[Delivery] = []
    conflicts: Sequence[Conflict] = []
    objections: Sequence[Objection] = []
    failed_controls: Mapping[str, bool] = {}  # by question and model: see review/calibration.py

    # What humans answered.
    answers: Mapping[str, str] = {}  # by task
    consents: Mapping[str, Consent] = {}  # by the key of a tool call
    advice: Sequence[str] = []  # on the plan, for every task
    rejections_seen: Sequence[str] = []

    # The current round.
    first_round: int
    round: int
    reworks: int = 0  # since the start, or since a human last decided
    todo: Todo
    needs: Todo = {}  # what other owners ask of each task, until it is free
    confronted: bool = False  # its objections were collected
    reviews: Sequence[Review] | None = None  # None until it is made
    exceptions: Sequence[ExceptionRequest] = []
    ended_on: str | None = None  # the verdict at which the run last stopped

    # After the budget ran out.
    stop: Stop | None = None
    drafts: Mapping[str, Delivery] = {}  # by task: work that still awaits a vote
    outdated: str | None = None  # the ledger path of the verdict on the unfinished round

    # Under an external orchestrator.
    held: Sequence[Delivery] = []  # delivered, and not merged yet
    held_disputes: Mapping[str, Conflict] = {}  # by task
    graph_visits: Mapping[str, int] = {}  # by task, in this round
    graph_seconds: float = 0

    @property
    def tasks(self) -> Sequence[PlannedTask]:
        return self.plan or ()

    def latest(self, task: str) -> Delivery | None:
        return next((each for each in reversed(self.deliveries) if each.task == task), None)

    def is_finished(self, task: str) -> bool:
        return any(each.task == task and each.outcome.finished for each in self.deliveries)

    def can_be_built_on(self, task: str) -> bool:
        return self.is_finished(task) or self.author_of(task) is not None

    def task_of(self, agent: str) -> str | None:
        """The last of the tasks in which this agent writes more than a report."""
        own = (task for task in self.tasks if (self.author_of(task.task) or task.agent) == agent)
        return next(reversed([each.task for each in own if not each.advisory]), None)

    def files_of(self, task: str) -> list[str]:
        return sorted({path for each in self.merged if each.task == task for path in each.files})

    def author_of(self, task: str) -> str | None:
        """The agent whose work on `task` is in the synthesis."""
        return next((each.agent for each in reversed(self.merged) if each.task == task), None)

    @property
    def fix(self) -> Delivery | None:
        """The delivery that a search found, unless its task was redone since."""
        first = next((each for each in self.merged if each.search and each.search.fixed), None)
        redone = first and any(e.task == first.task and e is not first for e in self.merged)
        return None if redone else first

    @property
    def has_searched_in_vain(self) -> bool:
        """Whether a search for a fix failed in this round. Rework would only repeat it."""
        latest = {each.task: each for each in self.deliveries if each.round == self.round}
        failed = (each for each in latest.values() if each.outcome is Outcome.FAILED)
        return self.stop is None and any(each.search and each.search.places for each in failed)

    @property
    def merged(self) -> list[Delivery]:
        kept = (Outcome.DELIVERED, Outcome.DEGRADED)
        return [each for each in self.deliveries if each.files and each.outcome in kept]

    def is_out_of_rework(self, most: int) -> bool:
        return self.reworks >= most or self.has_searched_in_vain

    def kept_in(self, file: Path) -> Self:
        self._file = file  # no field, so it is not saved
        return self

    def save(self) -> None:
        write_file(self._file, msgspec.json.format(msgspec.json.encode(self), indent=1))

    # Planning.

    def resume_with(self, model: str | None, options: Mapping[str, float]) -> None:
        self.model, self.options = model, options

    def set_plan(self, plan: Sequence[PlannedTask], advice: Sequence[str], feedback: Todo) -> None:
        self.plan, self.is_planning = plan, True
        self.todo = {task.task: [*advice, *feedback.get(task.task, ())] for task in plan}
        self.save()

    def set_story_plan(self, plan: StoryPlan) -> None:
        self.story_plan, self.is_planning = plan, True
        self.save()

    def plan_again(self, advice: Sequence[str], verdict: str) -> None:
        self.story_plan, self.conflicts, self.outdated = None, [], verdict
        self.advice = [*self.advice, *advice]
        self.save()

    def start_work(self, stages: Sequence[Sequence[PlannedTask]], verdict: str | None) -> None:
        """The tasks of each stage come before all others that are free to start."""
        for stage in reversed(stages):
            names = [task.task for task in stage]
            waiting = (
                task if task.dependencies else structs.replace(task, dependencies=names)
                for task in self.tasks
                if task.task not in names
            )
            self.plan = [*stage, *waiting]
            self.add_todo({name: self.todo.get(name, []) for name in names})
        self.is_planning, self.outdated = False, verdict or self.outdated
        self.save()

    def add_need(self, task: str, text: str) -> None:
        self.needs = {**self.needs, task: [*self.needs.get(task, ()), text]}

    def open_needs(self, busy: Collection[str]) -> None:
        """Puts each task that another owner needs back on the list, once it is not at work."""
        free = {task: texts for task, texts in self.needs.items() if task not in busy}
        self.add_todo({task: [*self.todo.get(task, ()), *texts] for task, texts in free.items()})
        self.needs = {task: texts for task, texts in self.needs.items() if task in busy}

    def add_to_plan(self, task: PlannedTask, feedback: Sequence[str]) -> None:
        """A task that was planned before keeps its place, and its earlier feedback."""
        self.plan = list({each.task: each for each in [*self.tasks, task]}.values())
        self.add_todo({task.task: [*self.todo.get(task.task, ()), *feedback]})

    def add_todo(self, todo: Todo) -> None:
        self.todo = {**self.todo, **todo}

    # Deliveries. The caller saves, once the commits and the delivery are both recorded.

    def move_head(self, agent: str, commit: str) -> None:
        self.heads = {**self.heads, agent: commit}

    def move_synthesis(self, commit: str) -> None:
        self.synthesis = commit

    def add_delivery(self, delivery: Delivery, conflicts: Iterable[Conflict] = ()) -> None:
        if delivery.commit:  # new work, so the votes on the old no longer count
            self.conflicts = [c for c in self.conflicts if not _is_vote_on(c, delivery.task)]
        for conflict in conflicts:
            self.add_conflict(conflict)
        self.deliveries = [*self.deliveries, delivery]
        self.todo = {task: each for task, each in self.todo.items() if task != delivery.task}

    def add_conflict(self, conflict: Conflict) -> None:
        if conflict not in self.conflicts:
            self.conflicts = [*self.conflicts, conflict]

    def hold(self, delivery: Delivery, dispute: Conflict | None) -> None:
        self.held = [*self.held, delivery]
        if delivery.commit:
            self.move_head(delivery.agent, delivery.commit)
        if dispute:
            self.held_disputes = {**self.held_disputes, delivery.task: dispute}

    def release_held(self) -> tuple[Delivery, Conflict | None]:
        """Takes the oldest held delivery off the list."""
        (delivery, *self.held), disputes = self.held, dict(self.held_disputes)
        dispute = disputes.pop(delivery.task, None)
        self.held_disputes = disputes
        return delivery, dispute

    def count_graph(self, visits: Mapping[str, int], seconds: float) -> None:
        self.graph_visits, self.graph_seconds = visits, seconds

    def clear_branches(self) -> None:
        self.synthesis, self.heads = self.base, {}

    def point_deliveries_at_heads(self) -> None:
        self.deliveries = [
            structs.replace(delivery, commit=delivery.commit and self.heads.get(delivery.agent))
            for delivery in self.deliveries
        ]

    def finish_rebuild(self) -> None:
        self.must_rebuild = False
        self.save()

    # Reviews.

    def open_objections(self, objections: Sequence[Objection], todo: Todo) -> None:
        self.objections, self.todo = objections, todo
        self.confronted = self.stop is None  # after a budget stop, more code will need review
        self.save()

    def close_objections(self, settled: Sequence[Objection], conflicts: Sequence[Conflict]) -> None:
        self.objections, self.conflicts = settled, conflicts

    def set_reviews(self, reviews: Sequence[Review]) -> None:
        self.reviews = reviews
        self.save()

    def forget_reviews(self) -> None:
        self.reviews = None

    def set_calibration(self, key: str, has_failed: bool) -> None:
        self.failed_controls = {**self.failed_controls, key: has_failed}

    # Verdicts and rounds.

    def end_on(self, verdict: str) -> None:
        self.ended_on = verdict
        self.save()

    def request_exceptions(self, requests: Sequence[ExceptionRequest]) -> None:
        self.exceptions, self.ended_on = requests, None
        self.save()

    def note_rejections(self, digests: Collection[str]) -> bool:
        """Whether a human's answer is new. That starts the count of reworks again."""
        if new := sorted(set(digests).difference(self.rejections_seen)):
            self.rejections_seen, self.reworks = [*self.rejections_seen, *new], 0
        return bool(new)

    def add_answer(self, task: str, answer: str) -> None:
        self.answers = {**self.answers, task: answer}

    def add_consent(self, call: str, consent: Consent) -> None:
        self.consents = {**self.consents, call: consent}

    def start_round(
        self, todo: Todo, conflicts: Sequence[Conflict], has_secret: bool, is_rework: bool
    ) -> None:
        self.round += 1
        self.reworks += is_rework
        self.todo, self.conflicts, self.must_rebuild = todo, conflicts, has_secret
        self.confronted, self.reviews, self.exceptions = False, None, []
        self.stop = self.ended_on = None
        self.count_graph({}, 0)
        self.save()

    # The budget.

    def stop_task(self, task: str, reason: str) -> None:
        stop = self.stop or Stop(reason=reason)
        self.stop = structs.replace(stop, todo={**stop.todo, task: self.todo[task]})

    def stop_unreviewed(self, reason: str) -> None:
        self.stop = structs.replace(self.stop or Stop(reason=reason), is_unreviewed=True)

    def stop_before_rework(self, reason: str, verdict: str) -> None:
        self.stop = Stop(reason=reason)
        self.end_on(verdict)

    def resume_stopped(self, todo: Todo, verdict: str | None) -> None:
        if todo or (self.stop and self.stop.is_unreviewed):
            self.add_todo(todo)
            self.reviews, self.outdated = None, verdict or self.outdated
        self.stop = self.ended_on = None
        self.save()

    def keep_draft(self, task: str, draft: Delivery) -> None:
        self.drafts = {**self.drafts, task: draft}

    def take_draft(self, task: str) -> Delivery | None:
        draft = self.drafts.get(task)
        self.drafts = {name: each for name, each in self.drafts.items() if name != task}
        return draft


def _is_vote_on(conflict: Conflict, task: str) -> bool:
    return conflict.kind == "dispute" and conflict.task == task and not conflict.paths
