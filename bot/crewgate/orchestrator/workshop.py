"""Sets an agent to work: its model, its worktree, and what it is handed."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, cast

from crewgate.agents.assignment import DIAGNOSIS, Assignment, Handover, Work
from crewgate.agents.conversation import Conversation
from crewgate.agents.hosts import host_for
from crewgate.agents.model import Model
from crewgate.agents.repair.task import Repair
from crewgate.agents.selection import Selection
from crewgate.agents.workspace import Workspace
from crewgate.contracts.policy import Policy
from crewgate.crews.models import Agent
from crewgate.orchestrator.breaker import TaskMachine
from crewgate.orchestrator.briefing import description_of, expectation_of, guardrail_text, output_of
from crewgate.orchestrator.budget import Budget
from crewgate.orchestrator.failures import gist
from crewgate.orchestrator.journal import Journal, RunFolder
from crewgate.orchestrator.metering import Meter, MeteredModel
from crewgate.orchestrator.models import Models
from crewgate.orchestrator.order import Order
from crewgate.orchestrator.oversteps import without_oversteps
from crewgate.orchestrator.producers import Job, Producers
from crewgate.orchestrator.progress import Progress
from crewgate.orchestrator.renames import notices_for, unfinished_renames
from crewgate.orchestrator.supplies import Supplies
from crewgate.records.dossier import Delivery, Outcome, PlannedTask
from crewgate.repository.changes import patch
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.repository.worktrees import Worktree
from crewgate.sandbox import Sandbox

_ORCHESTRATOR = Agent(role="who plans a team's work", goal="Get the story delivered")


@dataclass(frozen=True)
class Brief:
    """What one try at a task starts from."""

    start: str
    handed_by: Sequence[str]
    feedback: Sequence[str]
    drafted: Sequence[str] = ()  # its own files in `start`, which are not merged yet
    sample: int | None = None
    repair: Repair | None = None


class Workshop:
    """Reaches a model server only once an agent has work. Use it in `with`."""

    def __init__(
        self,
        repository: Repository,
        order: Order,
        policy: Policy,
        folder: RunFolder,
        progress: Progress,
    ) -> None:
        self._repository = repository
        self.order = order  # the plan may add tasks and agents to it
        self.budget = Budget(order.budget)
        self.meter = Meter(folder.costs, self.budget)
        self._policy = policy
        self._folder = folder
        self._progress = progress
        self._worktrees: dict[str, Worktree] = {}
        self._cleanup = ExitStack()
        self._models = Models(order.connection, progress, self._cleanup)
        # It touches no disk and runs nothing before its first command.
        self.sandbox = self._cleanup.enter_context(
            Sandbox.under(repository, policy.settings, progress.say)
        )
        self._supplies = Supplies(repository, self.sandbox, self._cleanup)
        self._producers: Producers | None = None
        self._preparing = threading.Lock()  # Git cannot add two worktrees at once

    def __enter__(self) -> Self:
        for left_by_a_crash in self._folder.worktrees.glob("*"):
            Worktree(self._repository, left_by_a_crash).remove()
        return self

    def __exit__(self, *error: object) -> None:
        with self._preparing:
            self._cleanup.close()

    def model_of(
        self, agent: str, task: str | None = None, machine: TaskMachine | None = None
    ) -> Model:
        if self.order.crew.is_led_by_claude and self._agent(agent) is _ORCHESTRATOR:
            return cast(Model, MeteredModel(self._models.claude_code(), agent, self.meter))
        llm = self.order.llm_of(agent, task)
        name = self.order.model_for(agent, task)
        model = self._models.get(name, llm, agent, self._agent(agent).max_rpm, machine)
        return cast(Model, MeteredModel(model, agent, self.meter, machine))

    def require_ready(self, task: PlannedTask, journal: Journal) -> None:
        """A missing model, class or program should stop a run before any work."""
        details, reach = (
            self.order.crew.tasks[task.task],
            partial(self.model_of, task.agent, task.task),
        )
        self._producers_for(journal).require(task.agent, self._agent(task.agent), details, reach)

    def host_of(self, agent: str, task: str) -> str:
        llm, name = self.order.llm_of(agent, task), self.order.model_for(agent, task)
        if self._agent(agent).command:  # a program finds its own server
            return llm.host or ""
        return host_for(name, llm.host).url

    def worktree(self, agent: str) -> Worktree:
        if agent not in self._worktrees:
            self._worktrees[agent] = Worktree(self._repository, self._folder.worktrees / agent)
            self._cleanup.callback(self._worktrees[agent].remove)
        return self._worktrees[agent]

    def prepare(
        self, task: PlannedTask, journal: Journal, brief: Brief, machine: TaskMachine
    ) -> Callable[[], Work]:
        crew, agent = self.order.crew, self._agent(task.agent)
        details, llm = crew.tasks[task.task], crew.llm_for(task.task, task.agent)
        tools = crew.tools_for(task.task, task.agent)
        perimeter = self._policy.perimeter(task.agent, self.order.workflow)
        output = output_of(crew, task.task, task.agent, perimeter, task.advisory)
        deliveries = filter(None, map(journal.latest, brief.handed_by))
        start, undone = brief.start, list[str]()
        if agent.command:
            start, undone = without_oversteps(
                self._repository, journal, task.agent, perimeter, start
            )
        notice = [f"These are put back as they were, so leave them alone: {', '.join(undone)}"]
        renames = [] if task.advisory else unfinished_renames(self._repository, journal.base, start)
        assignment = replace(
            self._assignment(task, journal, start),
            description=description_of(task, details, journal.answers.get(task.task)),
            expected_output=expectation_of(details, output),
            handovers=[_handover(each, journal) for each in deliveries],
            feedback=[*brief.feedback, *notice] if undone else brief.feedback,
            notices=notices_for(task.agent, self._policy, renames),
            acceptance=self.order.story.acceptance,
            delivered=sorted({*journal.files_of(task.task), *brief.drafted}),
            temperature=llm.temperature,
            max_tokens=llm.max_tokens,
            guardrails=guardrail_text([agent.guardrails, details.guardrails], tools),
            output=output,
            on_event=machine.on_event,
            sample=brief.sample,
            repair=brief.repair,
            consents=journal.consents,
        )
        with self._preparing:
            assignment = self._supplies.equipped(assignment, crew, journal.base, brief.start)
        job = self._job(task, assignment, journal, machine)
        return lambda: _with_files(job(), undone)

    def review(self, task: PlannedTask, journal: Journal) -> str | None:
        """The agent's report on the synthesis, if it gives one. Nothing is committed."""
        assignment = self._assignment(task, journal, journal.synthesis)
        job = self._job(task, assignment, journal, None)
        files = [self.worktree(task.agent).folder / path for path in job().files]
        texts = [file.read_text("utf-8", "replace") for file in files if file.is_file()]
        return "\n".join(texts) or None

    def conversation(self, agent: str, topic: str, journal: Journal) -> Conversation:
        """For one question, with no worktree."""
        task = PlannedTask(task=f"{agent}.{topic}", agent=agent, description="", advisory=True)
        audit = self._folder.audit / f"round-{journal.round}-{task.task}.md"
        on_tokens = partial(self._progress.tokens, task)
        return Conversation(self._identity(task, journal), self.model_of(agent), audit, on_tokens)

    def files_for_the_story(self, agent: str, journal: Journal) -> list[str]:
        """Those that the agent may write, the most relevant first."""
        task = PlannedTask(task=agent, agent=agent, description="")
        job = self._assignment(task, journal, journal.base)
        workspace = Workspace(self.worktree(agent).folder, job.files, job.perimeter)
        return Selection(job, workspace).ranked

    def _agent(self, name: str) -> Agent:
        return self.order.crew.agents.get(name, _ORCHESTRATOR)

    def _assignment(self, task: PlannedTask, journal: Journal, start: str) -> Assignment:
        with self._preparing:
            worktree = self.worktree(task.agent)
            worktree.start_from(start)
        diff = "" if start == journal.base else patch(self._repository, journal.base, start, [])
        return replace(self._identity(task, journal), files=worktree.files(), diff=diff)

    def _identity(self, task: PlannedTask, journal: Journal) -> Assignment:
        order, agent, policy = self.order, self._agent(task.agent), self._policy
        if task.advisory and not policy.perimeter(task.agent, order.workflow).is_advisory:
            # Here it owns nothing, and so can only report.
            policy = Policy(policy.settings.model_copy(update={"agents": {}}))
        llm = order.llm_of(task.agent)
        return Assignment(
            workflow=order.workflow,
            task=task.task,
            agent=task.agent,
            round=journal.round,
            role=agent.role,
            goal=agent.goal,
            backstory=agent.backstory,
            crew_goal=order.crew.goal,
            description=task.description,
            expected_output="A short report in Markdown",
            story=order.story.text,
            policy=policy,
            files=(),
            temperature=llm.temperature,
            max_tokens=llm.max_tokens,
            max_turns=agent.max_iter or Assignment.max_turns,
            guardrails=guardrail_text([agent.guardrails], ()),
            system_template=agent.system_template or Assignment.system_template,
            prompt_template=agent.prompt_template or Assignment.prompt_template,
        )

    def _job(
        self,
        task: PlannedTask,
        assignment: Assignment,
        journal: Journal,
        machine: TaskMachine | None,
    ) -> Callable[[], Work]:
        """Only a task of the plan has a machine."""
        planned = task.task if machine else None
        job = Job(
            agent=self._agent(task.agent),
            details=self.order.crew.tasks[planned] if planned else None,
            assignment=assignment,
            worktree=self.worktree(task.agent),
            audit=self._folder.audit / f"round-{journal.round}-{task.task}.md",
            tape=self._folder.tapes / f"{journal.run}-{task.agent}-{task.task}.json",
            rounds_before=journal.round - journal.first_round,
            on_tokens=partial(self._progress.tokens, task),
            model_name=self.order.model_for(task.agent, planned),
            reach_model=partial(self.model_of, task.agent, planned, machine),
            machine=machine,
        )
        work = self._producers_for(journal).prepare(job)
        if job.agent.command:
            return partial(self.meter.run_program, task.agent, work, machine)
        return work

    def _producers_for(self, journal: Journal) -> Producers:
        with self._preparing:
            if self._producers is None:
                commit = (
                    self._repository.commit(self.order.base) if self.order.base else journal.base
                )
                base, plans = (
                    CommitSnapshot(self._repository, commit),
                    self._repository.state_dir / "plans",
                )
                self._producers = Producers(base, plans, self.order.connection.timeout)
        return self._producers


def _with_files(work: Work, files: list[str]) -> Work:
    if not files or work.outcome is Outcome.FAILED:
        return work
    outcome = Outcome.DELIVERED if work.outcome.finished else work.outcome
    return replace(work, outcome=outcome, files=sorted({*work.files, *files}))


def _handover(delivery: Delivery, journal: Journal) -> Handover:
    # The words around a delivery belong to its conversation, which stays private.
    note = "" if journal.is_finished(delivery.task) else "That task was not finished."
    if failing := delivery.failing:
        note = f"`{failing.command}` now fails:\n{gist(failing.output)}"
    if delivery.note and delivery.note.startswith(DIAGNOSIS):
        note = f"{note}\n{delivery.note}".strip()
    return Handover(delivery.task, delivery.agent, journal.files_of(delivery.task), note)
