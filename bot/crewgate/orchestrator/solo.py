"""Runs one Python agent alone, to try it. It reads the work tree, and writes nothing there."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from crewgate.agents.assignment import Assignment, Consent
from crewgate.agents.conversation import Conversation
from crewgate.agents.equipment import Equipment
from crewgate.agents.sdk.entries import skill_for
from crewgate.agents.sdk.errors import ApprovalNeeded
from crewgate.agents.sdk.loading import LoadedAgent
from crewgate.agents.sdk.running import Call, Ending, run_agent
from crewgate.agents.sdk.tape import Tape, TapedModel
from crewgate.agents.workspace import Workspace
from crewgate.contracts.loader import load_policy
from crewgate.contracts.models import OutsideAgent
from crewgate.contracts.policy import Policy
from crewgate.crews.sections import Llm
from crewgate.orchestrator.models import Models
from crewgate.orchestrator.order import Connection
from crewgate.orchestrator.progress import Progress
from crewgate.records.dossier import PlannedTask
from crewgate.records.names import as_name
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.sandbox import Sandbox
from crewgate.sandbox.trial import try_command

_TASK = "trial"


@dataclass(frozen=True)
class Solo:
    repository: Repository | None  # outside one, the agent has no files
    model: str
    connection: Connection
    progress: Progress
    approve: Callable[[str], bool | None]  # None: there is nobody to ask

    def run(
        self, agent: LoadedAgent, skill: str | None, text: str
    ) -> tuple[Ending, dict[str, str | None]]:
        """How it ended, and the files that it would have delivered."""
        skill_for(agent.manifest, skill)
        with ExitStack() as cleanup:
            job = self._assignment(as_name(agent.manifest.name), text, cleanup)
            task = PlannedTask(task=_TASK, agent=job.agent, description="")
            scratch = Path(cleanup.enter_context(TemporaryDirectory(prefix="crewgate-")))
            root = self.repository.folder if self.repository else scratch
            state = self.repository.state_dir if self.repository else scratch
            audit, call = state / "trials" / f"{job.agent}.md", Call(agent, state / "plans", skill)
            if self.repository:
                self.progress.say(f"Transcript: {audit}")
            models = Models(self.connection, self.progress, cleanup)
            reach = partial(models.get, self.model, Llm(), job.agent, None, None)
            while True:
                tape, workspace = (
                    Tape(scratch / "tape", text),
                    Workspace(root, job.files, job.perimeter),
                )
                model, on_tokens = (
                    TapedModel(self.model, reach, tape),
                    partial(self.progress.tokens, task),
                )
                ending = run_agent(
                    call, Conversation(job, model, audit, on_tokens), workspace, tape
                )
                asked = ending.question
                if (
                    not isinstance(asked, ApprovalNeeded)
                    or (yes := self.approve(str(asked))) is None
                ):
                    return ending, workspace.pending
                job = replace(job, consents={**job.consents, asked.key: Consent(yes, "not now")})

    def _assignment(self, agent: str, text: str, cleanup: ExitStack) -> Assignment:
        policy, files, equipment = Policy(), list[str](), Equipment()
        if repository := self.repository:
            tree = WorkTreeSnapshot(repository)
            policy, files = load_policy(tree), list(tree.files())
            if head := repository.find_commit("HEAD"):
                sandbox = Sandbox.under(repository, policy.settings, self.progress.say)
                cleanup.enter_context(sandbox)
                equipment = Equipment(shell=partial(try_command, sandbox, head, head))
        anywhere = policy.settings.model_copy(update={"agents": {agent: OutsideAgent()}})
        blank = dict.fromkeys(("role", "goal", "backstory", "crew_goal", "expected_output"), "")
        return Assignment(
            workflow=_TASK,
            task=_TASK,
            agent=agent,
            round=1,
            description=text,
            story="",
            policy=Policy(anywhere),
            files=files,
            equipment=equipment,
            **blank,  # type: ignore[arg-type]
        )
