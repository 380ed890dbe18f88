"""Turns a crew's `tools`, `memory`, `rag` and `knowledge` into each agent's resources."""

import threading
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from crewgate.agents.assignment import Assignment, Resources
from crewgate.crews.models import Crew
from crewgate.memory.chunking import ChunkSettings
from crewgate.memory.knowledge import KnowledgeBase, Wanted
from crewgate.memory.memories import Memories, Memory
from crewgate.memory.sources import read_collection
from crewgate.orchestrator.journal import Journal
from crewgate.orchestrator.tasks.models import Models
from crewgate.orchestrator.tasks.sealing import Seal
from crewgate.orchestrator.tasks.shell import AgentShell
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot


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
