"""What an agent works with: its model, its shell, its tools and its memory."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import cast

from crewgate import pmo
from crewgate.agents.task.assignment import Assignment, Resources
from crewgate.crews.models import Crew
from crewgate.crews.sections import Llm
from crewgate.gate.cases import Request, open_case
from crewgate.llm.claude_code import find_claude_code
from crewgate.llm.model import OPENAI_PREFIX, Connection, Model, Tuning
from crewgate.llm.servers import Servers
from crewgate.memory.chunking import ChunkSettings
from crewgate.memory.knowledge import KnowledgeBase, Wanted
from crewgate.memory.memories import Memories, Memory
from crewgate.memory.sources import read_collection
from crewgate.memory.vectors import Embedder
from crewgate.orchestrator.limits.breaker import TaskMachine
from crewgate.orchestrator.limits.metering import SupervisedModel, Throttle
from crewgate.orchestrator.state.config import Progress
from crewgate.orchestrator.state.journal import Journal
from crewgate.orchestrator.team.sealing import Seal
from crewgate.records.dossier import Dossier
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox.trial import try_command
from crewgate.tools.context import Changes


class Models:
    def __init__(self, connection: Connection, progress: Progress, cleanup: ExitStack) -> None:
        self._timeout = connection.timeout
        self._progress = progress
        self._servers = Servers(connection, progress, cleanup)
        self._throttles: dict[str, Throttle] = {}
        self._lock = threading.Lock()

    def get(
        self, name: str, llm: Llm, agent: str, max_rpm: int | None, machine: TaskMachine | None
    ) -> Model:
        with self._lock:
            model = self._servers.model(name, llm.host, _tuning(llm))
            if max_rpm and agent not in self._throttles:
                self._throttles[agent] = Throttle(
                    max_rpm, lambda wait: self._progress.say(f"{agent} waits {wait:.0f} s: maxRpm")
                )
        return cast(Model, SupervisedModel(model, self._throttles.get(agent), machine))

    def embedder(self, name: str, llm: Llm) -> Embedder:
        """On the crew's `llm.host`, unless that is the server of an `openai:` model."""
        host = None if (llm.model or "").startswith(OPENAI_PREFIX) else llm.host
        with self._lock:
            return Embedder(name, self._servers.embeddings(name, host).embed)

    @cached_property
    def claude_code(self) -> Model:
        model = find_claude_code(self._timeout)
        self._progress.say("Claude Code orchestrates: it is sent the story and the change")
        return model


def _tuning(llm: Llm) -> Tuning:
    thinking = llm.thinking
    if thinking is None:
        return Tuning(llm.top_p)
    return Tuning(
        llm.top_p, thinking.enabled is not False and (thinking.effort or thinking.enabled)
    )


@dataclass
class AgentShell:
    repository: Repository
    seal: Seal
    journal: Journal
    policy_base: str
    _setups: dict[str, str] = field(default_factory=dict)  # commits, by their tree
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def run(
        self,
        job: Assignment,
        start: str,
        command: str,
        changes: Changes,
        *,
        on_written: Callable[[Changes], None] | None = None,
    ) -> tuple[int | None, str]:
        with self._lock:
            setup = self._setup_for(job, start, changes)
        return try_command(self.seal.sandbox, setup, start, command, changes, on_written=on_written)

    def _setup_for(self, job: Assignment, start: str, changes: Changes) -> str:
        """The base with the planned manifests as they are now, if the judge lets them install."""
        plan, base = self.journal.story_plan, self.journal.base
        if not (plan and plan.packages):
            return base
        entries = {}
        for path in {package.manifest for package in plan.packages}:
            entries[path] = old = CommitSnapshot(self.repository, start).entry(path)
            if (text := changes.get(path)) is not None:
                entries[path] = self.repository.write_text(text, old)
        tree = self.repository.write_tree(base, entries)
        if tree not in self._setups:
            commit = self.repository.write_commit(tree, [base], "Try the packages\n", job.agent)
            request = Request(self.policy_base, commit, job.workflow, job.agent, dossier=Dossier())
            findings = pmo.judge(open_case(self.repository, request)).findings
            self._setups[tree] = base if pmo.evidence_must_wait(findings) else commit
        return self._setups[tree]


class CrewResources:
    """Opens the store and reads the documents once, when the first agent has work."""

    def __init__(
        self,
        repository: Repository,
        seal: Seal,
        models: Models,
        shell: AgentShell,
        cleanup: ExitStack,
    ) -> None:
        self._repository = repository
        self._seal = seal
        self._models = models
        self._shell = shell
        self._cleanup = cleanup
        self._opening = threading.Lock()
        self._memories: Memories | None = None
        self._knowledge: KnowledgeBase | None = None

    def added_to(self, job: Assignment, crew: Crew, journal: Journal, start: str) -> Assignment:
        """Adds the resources. Documents come from the base, and shell commands run on `start`."""
        base = journal.base
        agent, tools = crew.agents[job.agent], crew.tools_for(job.task, job.agent)
        wanted = [
            Wanted(each.collection, each.top_k, each.min_score or 0, each.max_context_tokens)
            for each in agent.knowledge
        ]
        with self._opening:
            knowledge, memory = self._documents(crew, base), self._memory(crew, job.agent)
        resources = replace(
            self.with_shell(job, start).resources,
            tools=tools,
            knowledge=knowledge,
            wanted=wanted,
            memory=memory,
            permits=agent.tool_policy.permits,
            consents=journal.consents,
        )
        return replace(job, resources=resources)

    def with_shell(self, job: Assignment, start: str) -> Assignment:
        resources = Resources(
            shell=partial(self._shell.run, job, start),
            is_confined=not self._seal.sandbox.problem,
            is_sealed=self._seal.is_named_in,
        )
        return replace(job, resources=resources)

    def _memory(self, crew: Crew, agent: str) -> Memory | None:
        if not crew.memory:
            return None
        if self._memories is None:
            provider, state_dir = crew.memory_provider or "Sqlite", self._repository.state_dir
            model = crew.embedding_model
            embedder = self._models.embedder(model, crew.llm) if model else None
            memories = Memories(provider, state_dir, crew.name or "", embedder)
            self._memories = self._cleanup.enter_context(memories)
        return self._memories.of(agent)

    def _documents(self, crew: Crew, base: str) -> KnowledgeBase:
        if self._knowledge is None:
            tree = CommitSnapshot(self._repository, self._seal.visible(base))
            collections = {
                name: read_collection(
                    tree, name, each.sources, ChunkSettings(**dict(each.chunking))
                )
                for name, each in crew.rag.collections.items()
            }
            self._knowledge = KnowledgeBase(collections)
        return self._knowledge
