"""Runs an agent's commands, with the packages that a human has approved for the story."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from crewgate import pmo
from crewgate.agents.assignment import Assignment
from crewgate.gate.cases import Request, open_case
from crewgate.orchestrator.journal import Journal
from crewgate.orchestrator.tasks.sealing import Seal
from crewgate.records.dossier import Dossier
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox.trial import try_command
from crewgate.tools.context import Changes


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
