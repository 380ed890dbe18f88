"""The crew's agents, each with its model and its worktree."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self, cast

from crewgate.agents.prompt.selection import Selection
from crewgate.agents.task.assignment import Assignment, Output, Work
from crewgate.agents.task.conversation import Conversation
from crewgate.agents.task.workspace import Workspace
from crewgate.contracts.policy import Perimeter, Policy
from crewgate.llm.model import Model
from crewgate.llm.servers import host_for
from crewgate.orchestrator.limits.breaker import TaskMachine
from crewgate.orchestrator.limits.metering import Meter, MeteredModel
from crewgate.orchestrator.state.config import Progress, RunConfig
from crewgate.orchestrator.state.folder import RunFolder
from crewgate.orchestrator.state.journal import Journal
from crewgate.orchestrator.team.assignments import Attempt, bare_assignment, for_the_task
from crewgate.orchestrator.team.producers import Job, Producers
from crewgate.orchestrator.team.renames import notices_for, unfinished_renames
from crewgate.orchestrator.team.resources import AgentShell, CrewResources, Models
from crewgate.orchestrator.team.sealing import Seal
from crewgate.records.dossier import Outcome, PlannedTask
from crewgate.repository.changes import patch
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.repository.worktrees import Worktree


@dataclass
class AgentPool:
    """Connects to a model server only once an agent has work. Use it in `with`."""

    repository: Repository
    config: RunConfig  # replaced once the plan has added its tasks and agents
    policy: Policy
    journal: Journal
    folder: RunFolder
    seal: Seal
    meter: Meter
    progress: Progress

    def __post_init__(self) -> None:
        repository, config = self.repository, self.config
        base = repository.commit(config.base) if config.base else self.journal.base
        self._cleanup = ExitStack()
        self._worktrees: dict[str, Worktree] = {}
        self._models = Models(config.connection, self.progress, self._cleanup)
        self._resources = CrewResources(
            repository,
            self.seal,
            self._models,
            AgentShell(repository, self.seal, self.journal, base),
            self._cleanup,
        )
        self._producers = Producers(
            CommitSnapshot(repository, self.seal.visible(base)),
            repository.state_dir / "plans",
            config.connection.timeout,
            self.seal,
        )
        self._preparing = threading.Lock()  # Git cannot add two worktrees at once

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._preparing:
            self._cleanup.close()

    def work_on(self, task: PlannedTask, attempt: Attempt, machine: TaskMachine) -> Work:
        repository, journal, start = self.repository, self.journal, attempt.start
        reset: list[str] = []
        if self.config.agent(task.agent).command:
            perimeter = self.policy.perimeter(task.agent, self.config.workflow)
            start, reset = reset_outside_perimeter(
                repository, journal, task.agent, perimeter, start
            )
        if reset:
            notice = f"These are put back as they were, so leave them alone: {', '.join(reset)}"
            attempt = replace(attempt, feedback=[*attempt.feedback, notice])
        visible = self.seal.visible(journal.base), self.seal.visible(start)
        renames = [] if task.advisory else unfinished_renames(repository, *visible)
        job = self._in_worktree(task, start)
        job = for_the_task(job, task, attempt, self.config, self.policy, journal)
        notices = [*attempt.notices, *notices_for(task.agent, self.policy, renames)]
        earlier = replace(job.earlier, notices=notices)
        job = replace(job, earlier=earlier, on_event=machine.on_event)
        with self._preparing:
            job = self._resources.added_to(job, self.config.crew, journal, attempt.start)
        return _with_files(self._prepared(task, job, machine)(), reset)

    def report_on_synthesis(
        self, task: PlannedTask, output: Output | None = None
    ) -> tuple[Work, str | None]:
        """With the agent's report, or its `output`, if it gives one. Nothing is committed."""
        start = self.journal.synthesis
        job = self._resources.with_shell(self._in_worktree(task, start), start)
        if output:
            job = replace(job, output=output, expected_output=f"The file {output.path}")
        work = self._prepared(task, job, None)()
        paths = [path for path in work.files if output is None or path == output.path]
        files = [self.worktree(task.agent).folder / path for path in paths]
        texts = [file.read_text("utf-8", "replace") for file in files if file.is_file()]
        return work, "\n".join(texts) or None

    def conversation(self, agent: str, topic: str) -> Conversation:
        """A conversation for one question. It needs no worktree."""
        task = PlannedTask(task=f"{agent}.{topic}", agent=agent, description="", advisory=True)
        job = bare_assignment(self.config, self.policy, task, self.journal.round)
        on_tokens = partial(self.progress.tokens, task)
        return Conversation(job, self.model_of(agent), self._transcript(task), on_tokens)

    def files_for_the_story(self, agent: str) -> list[str]:
        """The files that the agent may write, the most relevant to the story first."""
        job = self._in_worktree(
            PlannedTask(task=agent, agent=agent, description=""), self.journal.base
        )
        workspace = Workspace(self.worktree(agent).folder, job.files, job.perimeter)
        return Selection(job, workspace).ranked

    def require_ready(self, task: PlannedTask) -> None:
        """Raises if the task's model, class or program is missing, before any work starts."""
        agent, details = self.config.agent(task.agent), self.config.crew.tasks[task.task]
        reach_model = partial(self.model_of, task.agent, task.task)
        self._producers.require(task.agent, agent, details, reach_model)

    def model_of(
        self, agent: str, task: str | None = None, machine: TaskMachine | None = None
    ) -> Model:
        config = self.config
        if config.crew.is_led_by_claude and agent not in config.crew.agents:
            return cast(Model, MeteredModel(self._models.claude_code, agent, self.meter))
        name, llm = config.model_for(agent, task), config.llm_of(agent, task)
        model = self._models.get(name, llm, agent, config.agent(agent).max_rpm, machine)
        return cast(Model, MeteredModel(model, agent, self.meter, machine))

    def host_of(self, task: PlannedTask) -> str:
        host = self.config.llm_of(task.agent, task.task).host
        if self.config.agent(task.agent).command:  # a program finds its own server
            return host or ""
        return host_for(self.config.model_for(task.agent, task.task), host).url

    def worktree(self, agent: str) -> Worktree:
        if agent not in self._worktrees:
            folder = self.folder.worktrees / agent
            self._worktrees[agent] = Worktree(self.repository, folder, self.seal.redacted)
            self._cleanup.callback(self._worktrees[agent].remove)
        return self._worktrees[agent]

    def _in_worktree(self, task: PlannedTask, start: str) -> Assignment:
        with self._preparing:
            worktree = self.worktree(task.agent)
            worktree.start_from(start)
        base, start = map(self.seal.visible, (self.journal.base, start))
        diff = "" if start == base else patch(self.repository, base, start, [])
        job = bare_assignment(self.config, self.policy, task, self.journal.round)
        return replace(job, files=worktree.files(), earlier=replace(job.earlier, diff=diff))

    def _prepared(
        self, task: PlannedTask, assignment: Assignment, machine: TaskMachine | None
    ) -> Callable[[], Work]:
        """The task, ready to be called.

        A review has no `machine`, and no entry in the crew's file.
        """
        journal, name = self.journal, task.task if machine else None
        job = Job(
            agent=self.config.agent(task.agent),
            details=self.config.crew.tasks[name] if name else None,
            assignment=assignment,
            worktree=self.worktree(task.agent),
            audit=self._transcript(task),
            call_log=self.folder.call_logs / f"{journal.run}-{task.agent}-{task.task}.json",
            rounds_before=journal.round - journal.first_round,
            on_tokens=partial(self.progress.tokens, task),
            model_name=self.config.model_for(task.agent, name),
            reach_model=partial(self.model_of, task.agent, name, machine),
            machine=machine,
        )
        work = self._producers.prepare(job)
        return (
            partial(self.meter.run_program, task.agent, work, machine)
            if job.agent.command
            else work
        )

    def _transcript(self, task: PlannedTask) -> Path:
        return self.folder.audit / f"round-{self.journal.round}-{task.task}.md"


def _with_files(work: Work, files: list[str]) -> Work:
    if not files or work.outcome is Outcome.FAILED:
        return work
    outcome = Outcome.DELIVERED if work.outcome.finished else work.outcome
    return replace(work, outcome=outcome, files=sorted({*work.files, *files}))


def reset_outside_perimeter(
    repository: Repository, journal: Journal, agent: str, perimeter: Perimeter, start: str
) -> tuple[str, list[str]]:
    """Returns a commit on `start` that reverts those files, and their paths.

    A file that another agent has changed since is left alone.
    """
    before: dict[str, str] = {}
    for delivery in journal.merged:
        for path in delivery.files:
            if delivery.agent != agent:
                before.pop(path, None)
            elif path not in perimeter:
                before.setdefault(path, f"{delivery.commit}^")
    now = CommitSnapshot(repository, start)
    old = {p: CommitSnapshot(repository, repository.commit(c)).entry(p) for p, c in before.items()}
    if entries := {path: entry for path, entry in old.items() if entry != now.entry(path)}:
        tree = repository.write_tree(start, entries)
        start = repository.write_commit(
            tree, [start], "Reset the files outside the perimeter\n", agent
        )
    return start, sorted(entries)
