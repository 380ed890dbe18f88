"""What the orchestrator hands to an agent, and what it gets back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, Self

from crewgate.agents.reply.actions import Answer
from crewgate.base.text import one_line
from crewgate.contracts.policy import Perimeter, Policy
from crewgate.memory.knowledge import KnowledgeBase, Wanted
from crewgate.memory.memories import Memory
from crewgate.records.dossier import Outcome, Position
from crewgate.records.names import as_name
from crewgate.records.plan import Claim, Criterion
from crewgate.records.search import OtherInput, Result, Search
from crewgate.sandbox.tracing import Trace
from crewgate.tools.context import Shell

Changes = Mapping[str, str | None]  # by path; None removes the file
_MAX_DIAGNOSIS = 500
Event = Literal["tool-call", "refusal"]


@dataclass(frozen=True)
class Rejection:
    result: Result
    output: str


class Bench(Protocol):
    """Where candidates are tested."""

    def fault_of(self, changes: Changes) -> Rejection | None:
        """The failing commands run first, then the policy's checks."""
        ...

    def differences(self, changes: Changes) -> list[OtherInput]:
        """The inputs, other than the example's, whose results change or are in doubt."""
        ...

    def screened(
        self, path: str, versions: Sequence[str], seconds: float
    ) -> dict[str, list[OtherInput]]:
        """The versions of a Python file that pass the example, each with its differences."""
        ...


@dataclass(frozen=True)
class Repair:
    output: str  # of the command that fails
    failure: str  # the lines of it that say what went wrong
    trace: Trace
    bench: Callable[[], AbstractContextManager[Bench]]
    samples: int
    say: Callable[[str], None]


@dataclass(frozen=True)
class Resources:
    """What a crew gives an agent besides its model."""

    tools: Sequence[str] = ()
    shell: Shell | None = None
    is_confined: bool = False  # whether the shell may be given any command
    knowledge: KnowledgeBase = field(default_factory=KnowledgeBase)  # every collection of the crew
    wanted: Sequence[Wanted] = ()  # the collections whose excerpts enter this agent's prompt
    memory: Memory | None = None
    permits: Callable[[str], bool] = lambda _: True  # the crew's tool policy, by tool name
    # Humans' answers, by the key of a tool call.
    consents: Mapping[str, "Consent"] = field(default_factory=dict)
    is_sealed: Callable[[str], bool] = lambda _: False  # of a command: it names sealed tests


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
    guide: str = ""  # how to write it. Unlike the task's description, it brings in no file
    check: Callable[[str], object] | None = None  # of its text; raises Refused

    @property
    def reply_schema(self) -> Mapping[str, Any] | None:
        """The JSON Schema that the server must make the reply follow, if any."""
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


@dataclass(frozen=True)
class Persona:
    """Who the agent is, in the words of its crew's file."""

    role: str = ""
    goal: str = ""
    backstory: str = ""
    crew_goal: str = ""
    guardrails: str = ""
    system_template: str = "{prompt}"
    prompt_template: str = "{prompt}"


@dataclass(frozen=True)
class ModelSettings:
    temperature: float | None = None
    max_tokens: int | None = None
    max_turns: int | None = None
    token_budget: int | None = None


@dataclass(frozen=True)
class EarlierWork:
    """What the run has done so far, as it bears on this task."""

    diff: str = ""  # the story's change so far, from the base
    handovers: Sequence[Handover] = ()
    notices: Sequence[str] = ()  # what others' changes require of this agent's files
    feedback: Sequence[str] = ()  # in rework: findings, and the output of failed checks
    delivered: Sequence[str] = ()  # in rework: this task's files, already in the worktree


@dataclass(frozen=True)
class Assignment:
    """One task, for one agent, in one round."""

    workflow: str
    task: str
    agent: str
    round: int
    policy: Policy
    story: str = ""
    acceptance: Sequence[str] = ()  # the story's commands
    criteria: Sequence[Criterion] = ()
    to_prove: Sequence[int] = ()  # the criteria for which this task must name a test
    signatures: Sequence[str] = ()
    colleagues: Sequence[str] = ()  # the other owners, whom it may ask for a change
    description: str = ""
    expected_output: str = ""
    output: Output | None = None
    files: Sequence[str] = ()  # tracked in the worktree
    persona: Persona = Persona()
    settings: ModelSettings = ModelSettings()
    earlier: EarlierWork = EarlierWork()
    resources: Resources = field(default_factory=Resources)
    sample: int | None = None  # the sample's number, if the task is sampled
    repair: Repair | None = None  # if set, search for a bug's fix, one function at a time
    on_event: Callable[[Event], None] = lambda _: None  # may raise Halted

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
    diagnosis: str = ""  # the bug's cause, which dependent tasks are shown
    claims: Sequence[Claim] = ()
    needs: Sequence[Position] = ()  # what it asks of other owners

    @classmethod
    def of(cls, said: Answer, outcome: Outcome, files: Sequence[str] = (), note: str = "") -> Self:
        """With the agent's remarks."""
        return cls(
            outcome,
            files,
            note,
            said.assumptions,
            said.questions,
            diagnosis=one_line(said.diagnosis, _MAX_DIAGNOSIS) if outcome.finished else "",
            claims=said.claims,
            needs=said.needs,
        )
