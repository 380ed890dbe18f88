"""Fluent builders. Each method sets the key of the same name in the crew format."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

from pydantic import ValidationError

from crewgate.base.errors import CrewgateError
from crewgate.base.structs import Location
from crewgate.crews.checking import checked_crew
from crewgate.crews.factory import log_warning
from crewgate.crews.models import Agent, Callbacks, Crew, Task
from crewgate.crews.sections import CrewSection
from crewgate.records.dossier import Delivery, PlannedTask

S = TypeVar("S", bound=CrewSection)


class BuilderValidationError(CrewgateError, ValueError):
    """A required field is absent, or a value is wrong. The message lists every fault."""


class _Builder(Generic[S]):
    _model: type[S]

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    def build(self) -> S:
        try:
            return self._model.model_validate(self._values)
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, each['loc']))}: {each['msg'].removeprefix('Value error, ')}"
                for each in error.errors()
            )
            raise BuilderValidationError(f"{type(self).__name__}: {'; '.join(faults)}") from None

    def _set(self, **values: Any) -> Self:
        self._values.update(values)
        return self

    def _extend(self, key: str, items: Iterable[object]) -> Self:
        return self._set(**{key: [*self._values.get(key, ()), *items]})


class AgentBuilder(_Builder[Agent]):
    _model = Agent

    def role(self, role: str) -> Self:
        return self._set(role=role)

    def goal(self, goal: str) -> Self:
        return self._set(goal=goal)

    def backstory(self, backstory: str) -> Self:
        return self._set(backstory=backstory)

    def tools(self, *names: str) -> Self:
        return self._extend("tools", names)

    def tool_policy(self, allow: Iterable[str] | None = None, deny: Iterable[str] = ()) -> Self:
        allowed = None if allow is None else list(allow)
        return self._set(tool_policy={"allow": allowed, "deny": list(deny)})

    def knowledge(self, *collections: str | Mapping[str, Any]) -> Self:
        return self._extend("knowledge", collections)

    def allow_delegation(self, allowed: bool = True) -> Self:
        return self._set(allow_delegation=allowed)

    def token_budget(self, tokens: int) -> Self:
        return self._set(token_budget=tokens)

    def max_iter(self, turns: int) -> Self:
        return self._set(max_iter=turns)

    def max_rpm(self, requests: int) -> Self:
        return self._set(max_rpm=requests)

    def verbose(self, verbose: bool = True) -> Self:
        return self._set(verbose=verbose)

    def llm(self, model: str | None = None, **settings: Any) -> Self:
        return self._set(llm={"model": model, **settings})

    def guardrails(self, preset: str | None = None, **settings: Any) -> Self:
        return self._set(guardrails={"preset": preset, **settings})

    def system_template(self, template: str) -> Self:
        return self._set(system_template=template)

    def prompt_template(self, template: str) -> Self:
        return self._set(prompt_template=template)

    def python_class(self, reference: str) -> Self:
        return self._set(python_class=reference)

    def command(self, *words: str) -> Self:
        return self._set(command=list(words))

    def env(self, *names: str) -> Self:
        return self._set(env=list(names))


class CrewTaskBuilder(_Builder[Task]):
    _model = Task

    def description(self, description: str) -> Self:
        return self._set(description=description)

    def expected_output(self, expected: str) -> Self:
        return self._set(expected_output=expected)

    def agent(self, agent: str) -> Self:
        return self._set(agent=agent)

    def priority(self, priority: str) -> Self:
        return self._set(priority=priority)

    def depends_on(self, *tasks: str) -> Self:
        return self._extend("dependencies", tasks)

    def context(self, **data: Any) -> Self:
        return self._set(context={**self._values.get("context", {}), **data})

    def tools(self, *names: str) -> Self:
        return self._extend("tools", names)

    def output_schema(self, schema: Mapping[str, Any] | str) -> Self:
        return self._set(output_schema=schema)

    def deliverable(self, path: str | None = None, **settings: Any) -> Self:
        return self._set(deliverable={"path": path, **settings})

    def when(self, **conditions: Any) -> Self:
        return self._set(when=conditions)

    def samples(self, most: int) -> Self:
        return self._set(samples=most)

    def skill(self, skill: str) -> Self:
        return self._set(skill=skill)

    def async_execution(self, wanted: bool = True) -> Self:
        return self._set(async_execution=wanted)

    def human_input(self, wanted: bool = True) -> Self:
        return self._set(human_input=wanted)

    def report_only(self, wanted: bool = True) -> Self:
        return self._set(report_only=wanted)

    def must_fail(self, wanted: bool = True) -> Self:
        return self._set(must_fail=wanted)

    def from_example(self, wanted: bool = True) -> Self:
        return self._set(from_example=wanted)

    def llm_override(self, model: str | None = None, **settings: Any) -> Self:
        return self._set(llm_override={"model": model, **settings})

    def circuit_breaker(self, preset: str | None = None, **limits: Any) -> Self:
        return self._set(circuit_breaker={"preset": preset, **limits})

    def guardrails(self, preset: str | None = None, **settings: Any) -> Self:
        return self._set(guardrails={"preset": preset, **settings})


class CrewBuilder(_Builder[Crew]):
    _model = Crew

    def __init__(self) -> None:
        super().__init__()
        self._values["name"] = "crew"
        self._callbacks = Callbacks()

    def build(self) -> Crew:
        crew = checked_crew(super().build(), _fault, log_warning, strict_tools=False)
        return crew.with_callbacks(self._callbacks)

    def name(self, name: str) -> Self:
        return self._set(name=name)

    def goal(self, goal: str) -> Self:
        return self._set(goal=goal)

    def process(self, process: str) -> Self:
        return self._set(process=process)

    def manager(self, agent: str) -> Self:
        return self._set(manager_agent=agent)

    def agent(self, name: str, agent: Agent | AgentBuilder) -> Self:
        return self._add("agents", name, agent)

    def task(self, name: str, task: Task | CrewTaskBuilder) -> Self:
        return self._add("tasks", name, task)

    def orchestrator(self, orchestrator: str) -> Self:
        return self._set(orchestrator=orchestrator)

    def planning(self, wanted: bool = True) -> Self:
        return self._set(planning=wanted)

    def recruit_owners(self, wanted: bool = True) -> Self:
        return self._set(recruit_owners=wanted)

    def confrontation(self, wanted: bool = True) -> Self:
        return self._set(confrontation=wanted)

    def dynamic_agents(self, most: int) -> Self:
        return self._set(max_dynamic_agents=most)

    def memory(self, provider: str | None = None) -> Self:
        return self._set(memory=True, memory_provider=provider)

    def embedding_model(self, name: str) -> Self:
        return self._set(embedding_model=name)

    def rag(self, **collections: Mapping[str, Any]) -> Self:
        return self._set(rag={"collections": collections})

    def verbose(self, verbose: bool = True) -> Self:
        return self._set(verbose=verbose)

    def llm(self, model: str | None = None, **settings: Any) -> Self:
        return self._set(llm={"model": model, **settings})

    def circuit_breaker(self, preset: str | None = None, **limits: Any) -> Self:
        return self._set(circuit_breaker={"preset": preset, **limits})

    def graph_config(self, **limits: Any) -> Self:
        return self._set(graph_config=limits)

    def on_task_started(self, callback: Callable[[PlannedTask], object]) -> Self:
        return self._follow("task_started", callback)

    def on_task_ended(self, callback: Callable[[Delivery], object]) -> Self:
        return self._follow("task_ended", callback)

    def on_step(self, callback: Callable[[PlannedTask, str], object]) -> Self:
        """Called with each state that a task enters, from that task's own thread."""
        return self._follow("step", callback)

    def _add(self, group: str, name: str, member: CrewSection | _Builder[Any]) -> Self:
        members = self._values.setdefault(group, {})
        if name in members:
            raise _fault([group, name], "this id is taken; choose another")
        members[name] = member.build() if isinstance(member, _Builder) else member
        return self

    def _follow(self, event: str, callback: Callable[..., object]) -> Self:
        callbacks = (*getattr(self._callbacks, event), callback)
        self._callbacks = replace(self._callbacks, **{event: callbacks})
        return self


def _fault(location: Location, problem: str) -> BuilderValidationError:
    return BuilderValidationError(f"CrewBuilder: {'.'.join(map(str, location))}: {problem}")
