"""What does an agent's work: a model, a Python class or an outside program."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from crewgate.agents.program import DEFAULT_SECONDS, Program, require_program
from crewgate.agents.repair.search import search
from crewgate.agents.sdk.loader import load_agent
from crewgate.agents.sdk.runner import AgentCall
from crewgate.agents.sdk.skills import skill_for
from crewgate.agents.sdk.worker import PythonWorker
from crewgate.agents.task.assignment import Assignment, Work
from crewgate.agents.worker import work
from crewgate.base.errors import CrewgateError
from crewgate.crews.files import TreeFiles
from crewgate.crews.models import Agent, Task
from crewgate.llm.model import Model, OnTokens
from crewgate.orchestrator.limits.breaker import State, TaskMachine
from crewgate.orchestrator.team.sealing import Seal
from crewgate.records.change import Snapshot
from crewgate.repository.worktrees import Worktree


@dataclass(frozen=True)
class Job:
    """One try at a task, with all that any producer may need."""

    agent: Agent
    details: Task | None  # None for a review, which no crew file describes
    assignment: Assignment
    worktree: Worktree
    audit: Path
    call_log: Path
    rounds_before: int  # in this run
    on_tokens: OnTokens
    model_name: str
    reach_model: Callable[[], Model]
    machine: TaskMachine | None


@dataclass
class Producers:
    base: Snapshot  # Python agents are loaded from here, never from the change
    plans: Path
    silence: float
    seal: Seal
    _loaded: dict[str, AgentCall] = field(default_factory=dict)
    _loading: threading.Lock = field(default_factory=threading.Lock)

    def require(self, name: str, agent: Agent, details: Task, reach: Callable[[], Model]) -> None:
        """Raises CrewgateError now for what would stop the task later."""
        if agent.command:
            require_program(name, agent.command[0])
            self.seal.require_isolation(name)
        elif not agent.python_class or self._call(agent, details).agent.manifest.system_prompt:
            reach()

    def prepare(self, job: Job) -> Callable[[], Work]:
        if job.agent.command:
            return partial(self._run_program, job)
        place = (job.worktree.folder, job.audit, job.on_tokens)
        if job.agent.python_class:
            call = self._call(job.agent, job.details)
            worker = PythonWorker(
                call, job.model_name, job.reach_model, job.call_log, job.rounds_before
            )
            return partial(worker.work, job.assignment, *place)
        loop = search if job.assignment.repair else work
        return partial(loop, job.assignment, job.reach_model(), *place)

    def _run_program(self, job: Job) -> Work:
        machine = job.machine
        if machine:
            machine.enter(State.EXECUTING)
        seconds = float("inf") if machine and machine.is_timed else DEFAULT_SECONDS
        check = machine.check if machine else lambda: None
        command, wrapper = job.agent.command or (), self.seal.isolation(job.worktree.folder)
        program = Program(
            command, job.model_name, seconds, self.silence, check, wrapper, job.agent.env
        )
        return program.work(job.assignment, job.worktree, job.audit)

    def _call(self, agent: Agent, details: Task | None) -> AgentCall:
        reference, read = agent.python_class or "", TreeFiles(self.base).read
        path, _, name = reference.rpartition(":")
        if read(path) is None:
            raise CrewgateError(
                f"{path} is not in the base commit, where agents come from: commit it"
            )
        with self._loading:
            if reference not in self._loaded:
                self._loaded[reference] = AgentCall(load_agent(read, path, name), self.plans)
        call = self._loaded[reference]
        if details is None:
            return call
        skill_for(call.agent.manifest, details.skill)
        return replace(call, skill=details.skill, named=details.context)
