"""A crew's file, key for key. Keys are read in camelCase and in snake_case."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from crewgate.contracts.models import AgentId
from crewgate.documents import OneOrMore, Section, Text
from crewgate.records.names import checked_name

TaskId = Annotated[Text, AfterValidator(lambda name: checked_name(name, "task id"))]
Process = Annotated[
    Literal["sequential", "parallel"],
    BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word),
]


class CrewSection(Section):
    model_config = ConfigDict(alias_generator=to_camel)


class Llm(CrewSection):
    model: Text | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, gt=0)

    def overridden_by(self, other: "Llm") -> "Llm":
        return self.model_copy(update=other.model_dump(exclude_none=True))


LlmOrModel = Annotated[Llm, BeforeValidator(lambda v: {"model": v} if isinstance(v, str) else v)]


class Agent(CrewSection):
    role: Text
    goal: Text
    backstory: str = ""
    max_iter: int | None = Field(None, gt=0)
    llm: LlmOrModel = Field(default_factory=Llm)


class Task(CrewSection):
    description: Text
    expected_output: Text
    agent: AgentId | None = None
    dependencies: OneOrMore[TaskId] = []
    llm_override: LlmOrModel = Field(default_factory=Llm)


class Crew(CrewSection):
    name: Text | None = None
    goal: Text
    process: Process = "sequential"
    llm: LlmOrModel = Field(default_factory=Llm)
    agents: dict[AgentId, Agent]
    tasks: dict[TaskId, Task]

    def llm_for(self, task: str) -> Llm:
        """The crew's settings, then the agent's, then the task's, field by field."""
        details = self.tasks[task]
        agent = self.agents[details.agent or ""]
        return self.llm.overridden_by(agent.llm).overridden_by(details.llm_override)
