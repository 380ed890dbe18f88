"""A crew's file, key for key. Keys are read in camelCase and in snake_case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    model_validator,
)

from crewgate.base.structs import Mistake
from crewgate.crews.sections import (
    AgentId,
    CircuitBreaker,
    Count,
    CrewSection,
    Deliverable,
    GraphConfig,
    Guardrails,
    JsonSchema,
    Knowledge,
    Llm,
    LlmOrModel,
    MemoryProvider,
    OneOrMore,
    Rag,
    Text,
    ToolPolicy,
    When,
    one_of,
    short_for,
)
from crewgate.records.dossier import Delivery, PlannedTask
from crewgate.records.names import checked_name

Process = Literal["sequential", "parallel", "hierarchical", "consensual", "graph", "autonomous"]
Orchestrator = Literal["local", "claude-code"]
PRIORITIES = ("critical", "high", "normal", "low")


def _holds_prompt(template: str) -> str:
    if "{prompt}" not in template:
        raise ValueError("a template needs {prompt}, where crewgate's own text goes")
    return template


def _is_no_list(given: object) -> object:
    if isinstance(given, list):
        raise ValueError("context holds 'key: value' lines; list tasks under `dependencies`")
    return given


TaskId = Annotated[Text, AfterValidator(lambda name: checked_name(name, "task id"))]
Template = Annotated[Text, AfterValidator(_holds_prompt)]


def _names_a_class(reference: str) -> str:
    path, _, name = reference.removeprefix("./").rpartition(":")
    if not (path.endswith(".py") and name.isidentifier()) or {"", ".."} & set(path.split("/")):
        raise ValueError("write `class: path/to/file.py:Name`, from the top of the repository")
    return f"{path}:{name}"


def _is_a_list(given: object) -> object:
    if not (isinstance(given, list) and given):
        raise ValueError('a command is a list of words, as in [aider, --message, "{task}"]')
    return given


def _names_a_variable(name: str) -> str:
    if not (name.isidentifier() and name.isascii()):
        raise ValueError("give a variable's name, such as OPENAI_API_KEY, and never its value")
    return name


def _role_is_optional(schema: dict[str, Any]) -> None:
    schema["anyOf"] = [
        {"required": keys} for keys in (schema.pop("required"), ["class"], ["command"])
    ]


class Agent(CrewSection):
    model_config = ConfigDict(json_schema_extra=_role_is_optional)

    role: Text
    goal: Text
    backstory: str = ""
    tools: OneOrMore[Text] = []
    tool_policy: ToolPolicy = Field(default_factory=ToolPolicy)
    knowledge: OneOrMore[Annotated[Knowledge, short_for("collection")]] = []
    allow_delegation: bool = True
    max_iter: Count | None = None
    token_budget: Count | None = None
    max_rpm: Count | None = None
    verbose: bool = False
    llm: LlmOrModel = Field(default_factory=Llm)
    guardrails: Guardrails | None = None
    system_template: Template | None = None
    prompt_template: Template | None = None
    python_class: Annotated[Text, AfterValidator(_names_a_class)] | None = Field(
        None, alias="class"
    )
    command: Annotated[list[str], BeforeValidator(_is_a_list)] | None = None
    env: OneOrMore[Annotated[str, AfterValidator(_names_a_variable)]] = []

    @model_validator(mode="before")
    @classmethod
    def _needs_no_role_for_its_own_code(cls, given: Any) -> Any:
        keys = ("class", "python_class", "command")
        ways = [key for key in keys if given.get(key)] if isinstance(given, dict) else []
        if len(ways) > 1:
            raise Mistake("an agent has a `class` or a `command`; keep one", "command")
        if not ways:
            return given
        defaults = {"role": "a member of the crew", "goal": "Do each task as it is asked"}
        return given | {key: given.get(key) or text for key, text in defaults.items()}


class Task(CrewSection):
    description: Text
    expected_output: Text
    agent: AgentId | None = None
    dependencies: OneOrMore[TaskId] = []
    when: When | None = None
    priority: Annotated[str, one_of(PRIORITIES, "priority")] = "normal"
    context: Annotated[dict[Text, Any], BeforeValidator(_is_no_list)] = {}
    tools: OneOrMore[Text] = []
    async_execution: bool = False
    human_input: bool = False
    report_only: bool = False
    must_fail: bool = False
    from_example: bool = False
    samples: Count = 1
    skill: Text | None = None
    deliverable: Deliverable | None = None
    output_schema: JsonSchema | None = None
    llm_override: LlmOrModel = Field(default_factory=Llm)
    circuit_breaker: CircuitBreaker = Field(default_factory=CircuitBreaker)
    guardrails: Guardrails | None = None


@dataclass(frozen=True)
class Callbacks:
    """Python code that follows a run. No file can hold it."""

    task_started: Sequence[Callable[[PlannedTask], object]] = ()
    task_ended: Sequence[Callable[[Delivery], object]] = ()
    step: Sequence[Callable[[PlannedTask, str], object]] = ()


class Crew(CrewSection):
    name: Text | None = None
    goal: Text
    process: Annotated[Process, one_of(get_args(Process), "process")] = "sequential"
    manager_agent: AgentId | None = None
    orchestrator: Annotated[Orchestrator, one_of(get_args(Orchestrator), "orchestrator")] = "local"
    planning: bool = False
    recruit_owners: bool = False
    confrontation: bool = True
    max_dynamic_agents: int = Field(0, ge=0, le=20)
    verbose: bool = False
    memory: bool = False
    memory_provider: (
        Annotated[MemoryProvider, one_of(get_args(MemoryProvider), "memory provider")] | None
    ) = None
    embedding_model: Text | None = None
    rag: Rag = Field(default_factory=Rag)
    links: Any = None
    llm: LlmOrModel = Field(default_factory=Llm)
    circuit_breaker: CircuitBreaker = Field(default_factory=CircuitBreaker)
    graph_config: GraphConfig = Field(default_factory=GraphConfig)
    agents: dict[AgentId, Agent] = {}
    tasks: dict[TaskId, Task] = {}
    _callbacks: Callbacks = PrivateAttr(Callbacks())

    @property
    def callbacks(self) -> Callbacks:
        return self._callbacks

    @property
    def is_led_by_claude(self) -> bool:
        return self.orchestrator == "claude-code"

    @property
    def roster(self) -> list[str]:
        """The agents, and the ids of those that the orchestrator may recruit."""
        recruits = self.max_dynamic_agents if self.process == "autonomous" else 0
        return [*self.agents, *(f"specialist-{number}" for number in range(1, recruits + 1))]

    def with_callbacks(self, callbacks: Callbacks) -> Self:
        crew = self.model_copy()
        crew._callbacks = callbacks
        return crew

    def llm_of(self, agent: str | None) -> Llm:
        """The agent's model settings over the crew's. The orchestrator gets the crew's."""
        details = self.agents.get(agent or "")
        return self.llm.overridden_by(details.llm) if details else self.llm

    def llm_for(self, task: str, agent: str | None = None) -> Llm:
        """The crew's settings, then the agent's, then the task's, field by field."""
        details = self.tasks[task]
        return self.llm_of(agent or details.agent).overridden_by(details.llm_override)

    def tools_for(self, task: str, agent: str | None = None) -> list[str]:
        """The agent's tools and the task's, within the agent's tool policy."""
        details = self.tasks[task]
        holder = self.agents[agent or details.agent or ""]
        return list(filter(holder.tool_policy.permits, dict.fromkeys(holder.tools + details.tools)))
