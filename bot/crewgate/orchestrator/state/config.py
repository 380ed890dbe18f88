"""What a run is asked to do, and what it tells whoever watches it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Protocol

from crewgate.base.text import digest
from crewgate.crews import Crew, Story
from crewgate.crews.models import Agent
from crewgate.crews.placeholders import fill
from crewgate.crews.sections import Llm
from crewgate.llm.model import DEFAULT_MODEL, Connection, Listener
from crewgate.orchestrator.limits.budget import Limit
from crewgate.records.dossier import Delivery, PlannedTask
from crewgate.records.plan import StoryPlan

_ORCHESTRATOR = Agent(role="who plans a team's work", goal="Get the story delivered")


@dataclass(frozen=True)
class RunConfig:
    story: Story
    crew: Crew  # with its placeholders filled
    model: str | None = None  # overrides every agent's
    fresh: bool = False
    connection: Connection = field(default_factory=Connection)
    start: str = "HEAD"
    base: str | None = None  # the revision whose policy applies, if not `start`
    advice: tuple[str, ...] = ()  # people's answers to an earlier run, for every agent
    feedback: Mapping[str, Sequence[str]] = field(default_factory=dict)  # likewise, by task
    samples: int | None = None  # overrides every task's
    is_directed: bool = False  # an external orchestrator makes the plan, task by task
    story_plan: StoryPlan | None = None  # of an earlier run, which this one carries on
    has_kept_work: bool = False  # some tasks are done elsewhere, so it is too late to plan
    budget: Limit | None = None  # for this command alone

    @property
    def workflow(self) -> str:
        return self.story.id

    @property
    def key(self) -> str:
        """A digest of the story and the crew. A run is resumed only if it is the same."""
        return digest(self.story.reference.digest, self.crew.model_dump(exclude_defaults=True))

    @property
    def options(self) -> dict[str, float]:
        """The given options whose change makes a failed run worth starting again."""
        timeout = self.connection.timeout
        given = {
            "--samples": self.samples,
            "--context": self.connection.context_tokens,
            "--timeout": None if timeout == Connection.timeout else timeout,
        }
        return {name: value for name, value in given.items() if value is not None}

    def agent(self, name: str) -> Agent:
        """The crew's agent of that name. Any other name means the orchestrator."""
        return self.crew.agents.get(name, _ORCHESTRATOR)

    def llm_of(self, agent: str, task: str | None = None) -> Llm:
        return self.crew.llm_for(task, agent) if task else self.crew.llm_of(agent)

    def model_for(self, agent: str, task: str | None = None) -> str:
        return self.model or self.llm_of(agent, task).model or DEFAULT_MODEL

    def producer_of(self, agent: str, task: str) -> str:
        """For the `Model:` trailer. The model behind a program is not known."""
        command = self.crew.agents[agent].command
        return f"program {PurePath(command[0]).name}" if command else self.model_for(agent, task)


def configure_run(
    story: Story,
    crew: Crew,
    inputs: Mapping[str, str],
    warn: Callable[[str], None],
    *,
    model: str | None = None,
    fresh: bool = False,
    connection: Connection | None = None,
) -> RunConfig:
    """Fill the crew's placeholders: from the story, then its inputs, then `inputs`."""
    values = {"story": story.text, "title": story.title, "workflow": story.id}
    crew = fill(crew, {**values, **story.inputs, **inputs}, warn)
    return RunConfig(story, crew, model, fresh, connection or Connection())


class Progress(Listener, Protocol):
    """`tokens` is called from the agents' threads, and the others from the run's own."""

    def started(self, task: PlannedTask, round: int) -> None: ...

    def tokens(self, task: PlannedTask, count: int, per_second: float) -> None: ...

    def ended(self, delivery: Delivery) -> None: ...
