"""Runs one Python agent alone, to try it. It reads the work tree, and writes nothing there."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from msgspec import structs

from crewgate.agents.sdk.call_log import CallLog, ReplayingModel
from crewgate.agents.sdk.errors import ApprovalNeeded
from crewgate.agents.sdk.loader import LoadedAgent
from crewgate.agents.sdk.runner import AgentCall, Ending, run_agent
from crewgate.agents.sdk.skills import skill_for
from crewgate.agents.task.assignment import Assignment, Consent, Resources
from crewgate.agents.task.conversation import Conversation
from crewgate.agents.task.workspace import Workspace
from crewgate.base.files import scratch_folder
from crewgate.contracts.loader import load_policy
from crewgate.contracts.models import OutsideAgent
from crewgate.contracts.policy import Policy
from crewgate.crews.sections import Llm
from crewgate.llm.model import Connection
from crewgate.orchestrator.state.config import Progress
from crewgate.orchestrator.team.resources import Models
from crewgate.orchestrator.team.sealing import Seal
from crewgate.records.dossier import PlannedTask
from crewgate.records.names import as_name
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.sandbox import Sandbox
from crewgate.sandbox.trial import try_command

_TASK = "trial"


@dataclass(frozen=True)
class StandaloneRun:
    repository: Repository | None  # None outside a repository, where the agent has no files
    model: str
    connection: Connection
    progress: Progress
    approve: Callable[[str], bool | None]  # returns None if there is nobody to ask

    def run(
        self, agent: LoadedAgent, skill: str | None, text: str
    ) -> tuple[Ending, dict[str, str | None]]:
        """How it ended, and the files that it would have delivered."""
        skill_for(agent.manifest, skill)
        with ExitStack() as cleanup:
            job = self._assignment(as_name(agent.manifest.name), text, cleanup)
            task = PlannedTask(task=_TASK, agent=job.agent, description="")
            scratch = cleanup.enter_context(scratch_folder())
            root = self.repository.folder if self.repository else scratch
            state = self.repository.state_dir if self.repository else scratch
            audit, call = (
                state / "trials" / f"{job.agent}.md",
                AgentCall(agent, state / "plans", skill),
            )
            if self.repository:
                self.progress.say(f"Transcript: {audit}")
            models = Models(self.connection, self.progress, cleanup)
            reach = partial(models.get, self.model, Llm(), job.agent, None, None)
            while True:
                log, workspace = (
                    CallLog(scratch / "calls", text),
                    Workspace(root, job.files, job.perimeter),
                )
                model, on_tokens = (
                    ReplayingModel(self.model, reach, log),
                    partial(self.progress.tokens, task),
                )
                ending = run_agent(call, Conversation(job, model, audit, on_tokens), workspace, log)
                asked = ending.question
                if (
                    not isinstance(asked, ApprovalNeeded)
                    or (yes := self.approve(str(asked))) is None
                ):
                    return ending, workspace.pending
                consents = {**job.resources.consents, asked.key: Consent(yes, "not now")}
                job = replace(job, resources=replace(job.resources, consents=consents))

    def _assignment(self, agent: str, text: str, cleanup: ExitStack) -> Assignment:
        policy, files, resources = Policy(), list[str](), Resources()
        if repository := self.repository:
            tree = WorkTreeSnapshot(repository)
            policy = load_policy(tree)
            files = [path for path in tree.files() if path not in policy.sealed]
            if head := repository.find_commit("HEAD"):
                sandbox = Sandbox.under(repository, policy.settings, self.progress.say)
                cleanup.enter_context(sandbox)
                seal = Seal(repository, policy, head, sandbox, self.progress.say, cleanup)
                resources = Resources(shell=partial(try_command, seal.sandbox, head, head))
        anywhere = structs.replace(policy.settings, agents={agent: OutsideAgent()})
        return Assignment(
            workflow=_TASK,
            task=_TASK,
            agent=agent,
            round=1,
            description=text,
            policy=Policy(anywhere),
            files=files,
            resources=resources,
        )
