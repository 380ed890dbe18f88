"""What the orchestrator hands to an agent, and what it gets back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from crewgate.agents.equipment import Equipment
from crewgate.agents.repair.task import Repair
from crewgate.contracts.policy import Perimeter, Policy
from crewgate.records.dossier import Outcome
from crewgate.records.names import as_name
from crewgate.records.search import Search

DIAGNOSIS = "Diagnosis: "  # starts a note that is meant for the tasks that follow


@dataclass(frozen=True)
class Handover:
    """What a task that this one depends on delivered."""

    task: str
    agent: str
    files: Sequence[str]
    note: str


@dataclass(frozen=True)
class Output:
    """A file that the task must deliver."""

    path: str
    is_reply: bool  # else the agent writes it as any other file
    format: str | None = None
    schema: Mapping[str, Any] | None = None

    @property
    def reply_schema(self) -> Mapping[str, Any] | None:
        """What the server holds the reply to."""
        if self.is_reply and self.format == "json":
            return self.schema or {"type": ["object", "array"]}
        return None


@dataclass(frozen=True)
class Pause:
    """A call of a tool that waits for a human."""

    question: str
    key: str


@dataclass(frozen=True)
class Consent:
    granted: bool
    reason: str


Event = Literal["tool-call", "refusal"]


@dataclass(frozen=True)
class Assignment:
    """One task, for one agent, in one round."""

    workflow: str
    task: str
    agent: str
    round: int
    role: str
    goal: str
    backstory: str
    crew_goal: str
    description: str
    expected_output: str
    story: str
    policy: Policy
    files: Sequence[str]  # tracked in the worktree
    handovers: Sequence[Handover] = ()
    diff: str = ""  # the story's work so far
    feedback: Sequence[str] = ()  # rework: findings, and the output of failed checks
    notices: Sequence[str] = ()  # what others' work asks of this agent's files
    acceptance: Sequence[str] = ()  # the story's commands
    delivered: Sequence[str] = ()  # rework: this agent's earlier files, already in the worktree
    temperature: float | None = None
    max_tokens: int | None = None
    max_turns: int = 6
    equipment: Equipment = field(default_factory=Equipment)
    guardrails: str = ""
    system_template: str = "{prompt}"
    prompt_template: str = "{prompt}"
    output: Output | None = None
    on_event: Callable[[Event], None] = lambda _: None  # may raise Halted
    sample: int | None = None  # its number, where the checks choose between tries
    repair: Repair | None = None  # asks for a search, one function at a time
    consents: Mapping[str, Consent] = field(default_factory=dict)  # by a pause's key

    @property
    def perimeter(self) -> Perimeter:
        return self.policy.perimeter(self.agent, self.workflow)

    @property
    def report_path(self) -> str:
        return f"{self.perimeter.reports}{as_name(self.task)}.md"


@dataclass(frozen=True)
class Work:
    outcome: Outcome
    files: Sequence[str] = ()  # written or deleted
    note: str = ""
    assumptions: Sequence[str] = ()
    questions: Sequence[str] = ()
    prompt_tokens: int = 0
    reply_tokens: int = 0
    pause: Pause | None = None  # with the outcome WAITING
    search: Search | None = None
