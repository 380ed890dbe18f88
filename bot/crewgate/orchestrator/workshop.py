"""Sets an agent to work: its model, its worktree, and what it is handed."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Self

from crewgate.agents.assignment import Assignment, Handover, Work
from crewgate.agents.model import Model
from crewgate.agents.server import Server, connect
from crewgate.agents.worker import work
from crewgate.contracts.policy import Policy
from crewgate.orchestrator.journal import Journal, RunFolder
from crewgate.orchestrator.order import Order
from crewgate.orchestrator.progress import Progress
from crewgate.orchestrator.supplies import Supplies
from crewgate.records.dossier import PlannedTask
from crewgate.repository.changes import patch
from crewgate.repository.git import Repository
from crewgate.repository.worktrees import Worktree


class Workshop:
    """Reaches the model server only once an agent has work. Use it in `with`."""

    def __init__(
        self,
        repository: Repository,
        order: Order,
        policy: Policy,
        folder: RunFolder,
        progress: Progress,
    ) -> None:
        self._repository = repository
        self._order = order
        self._policy = policy
        self._folder = folder
        self._progress = progress
        self._models: dict[str, Model] = {}
        self._worktrees: dict[str, Worktree] = {}
        self._cleanup = ExitStack()
        self._supplies = Supplies(repository, self._cleanup)

    def __enter__(self) -> Self:
        for left_by_a_crash in self._folder.worktrees.glob("*"):
            Worktree(self._repository, left_by_a_crash).remove()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def model(self, name: str) -> Model:
        if name not in self._models:
            self._models[name] = self._server.model(name)
        return self._models[name]

    def worktree(self, agent: str) -> Worktree:
        if agent not in self._worktrees:
            self._worktrees[agent] = Worktree(self._repository, self._folder.worktrees / agent)
            self._cleanup.callback(self._worktrees[agent].remove)
        return self._worktrees[agent]

    def prepare(
        self, task: PlannedTask, journal: Journal, start: str, handed_by: Sequence[str]
    ) -> Callable[[], Work]:
        """A job that may run in any thread, as it does not use Git."""
        crew = self._order.crew
        llm = crew.llm_for(task.task)
        deliveries = filter(None, map(journal.latest, handed_by))
        assignment = replace(
            self._assignment(task, journal, start),
            expected_output=crew.tasks[task.task].expected_output,
            handovers=[
                # The words around a delivery belong to its conversation, which stays private.
                Handover(each.task, each.agent, journal.files_of(each.task), note="")
                for each in deliveries
            ],
            feedback=journal.todo[task.task],
            delivered=journal.files_of(task.task),
            temperature=llm.temperature,
            max_tokens=llm.max_tokens,
        )
        assignment = self._supplies.equipped(assignment, crew, journal.base, start)
        return self._job(task, assignment, self._order.model_for(task.task), journal)

    def review(self, task: PlannedTask, journal: Journal) -> str | None:
        """The agent's report on the synthesis, if it gives one. Nothing is committed."""
        assignment = replace(
            self._assignment(task, journal, journal.synthesis),
            policy=Policy(),  # under which it owns nothing, and so can only report
        )
        job = self._job(task, assignment, self._order.model_of(task.agent), journal)
        files = [self.worktree(task.agent).folder / path for path in job().files]
        texts = [file.read_text("utf-8", "replace") for file in files if file.is_file()]
        return "\n".join(texts) or None

    def _assignment(self, task: PlannedTask, journal: Journal, start: str) -> Assignment:
        order, agent = self._order, self._order.crew.agents[task.agent]
        worktree = self.worktree(task.agent)
        worktree.start_from(start)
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
            policy=self._policy,
            files=worktree.files(),
            diff=patch(self._repository, journal.base, start, []),
            max_turns=agent.max_iter or Assignment.max_turns,
        )

    def _job(
        self, task: PlannedTask, assignment: Assignment, model: str, journal: Journal
    ) -> Callable[[], Work]:
        audit = self._folder.audit / f"round-{journal.round}-{task.task}.md"
        on_tokens = partial(self._progress.tokens, task)
        folder = self.worktree(task.agent).folder
        return partial(work, assignment, self.model(model), folder, audit, on_tokens)

    @cached_property
    def _server(self) -> Server:
        settings, progress = asdict(self._order.connection), self._progress
        connection = connect(**settings, say=progress.say, on_download=progress.download)
        return self._cleanup.enter_context(connection)
