"""Turns a crew's `tools`, `memory`, `rag` and `knowledge` into each agent's equipment."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial

from crewgate.agents.equipment import Equipment
from crewgate.contracts.policy import Policy
from crewgate.crews.models import Crew
from crewgate.memory.chunking import Chunking
from crewgate.memory.knowledge import Knowledge, Wanted
from crewgate.memory.memories import Memories
from crewgate.memory.sources import read_collection
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox.trial import try_command


@dataclass
class Supplies:
    """Opens the store and reads the documents only once an agent has work."""

    repository: Repository
    crew: Crew
    policy: Policy
    base: str  # documents come from this commit, which no agent has written to
    cleanup: ExitStack

    def equipment(self, agent: str, tools: Sequence[str], start: str) -> Equipment:
        wanted = [
            Wanted(each.collection, each.top_k, each.min_score or 0, each.max_context_tokens)
            for each in self.crew.agents[agent].knowledge
        ]
        return Equipment(
            tools=tools,
            shell=partial(try_command, self.repository, start, self.policy.settings.timeout),
            knowledge=self._knowledge,
            wanted=wanted,
            memory=self._memories.of(agent) if self.crew.memory else None,
        )

    @cached_property
    def _memories(self) -> Memories:
        provider, name = self.crew.memory_provider or "Sqlite", self.crew.name or ""
        return self.cleanup.enter_context(Memories(provider, self.repository.state_dir, name))

    @cached_property
    def _knowledge(self) -> Knowledge:
        tree = CommitSnapshot(self.repository, self.base)
        return Knowledge(
            {
                name: read_collection(tree, name, each.sources, Chunking(**dict(each.chunking)))
                for name, each in self.crew.rag.collections.items()
            }
        )
