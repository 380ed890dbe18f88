"""What all stages of a run share. The stages themselves are functions that take it."""

from dataclasses import dataclass

from crewgate.contracts.policy import Perimeter, Policy
from crewgate.crews import Crew
from crewgate.orchestrator.limits.budget import Budget
from crewgate.orchestrator.state.config import Progress, RunConfig
from crewgate.orchestrator.state.journal import Journal
from crewgate.orchestrator.state.synthesis import Synthesis
from crewgate.orchestrator.team.pool import AgentPool
from crewgate.orchestrator.team.sealing import Seal
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox import Sandbox


@dataclass(frozen=True)
class Run:
    repository: Repository
    config: RunConfig
    policy: Policy
    journal: Journal
    synthesis: Synthesis
    agents: AgentPool
    judges_sandbox: Sandbox
    budget: Budget
    progress: Progress

    @property
    def crew(self) -> Crew:
        return self.config.crew

    @property
    def workflow(self) -> str:
        return self.config.workflow

    @property
    def seal(self) -> Seal:
        return self.agents.seal

    @property
    def sandbox(self) -> Sandbox:
        """Its copies lack the sealed tests."""
        return self.seal.sandbox

    @property
    def ledger(self) -> Ledger:
        return Ledger.local(self.repository, self.policy.settings.verdicts_branch)

    def perimeter(self, agent: str) -> Perimeter:
        return self.policy.perimeter(agent, self.workflow)

    def tree(self, commit: str) -> CommitSnapshot:
        return CommitSnapshot(self.repository, commit)
