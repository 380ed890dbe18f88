"""Finds a crew, reads it, and checks that it can run."""

from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from itertools import cycle
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic.alias_generators import to_camel

from crewgate.crews.models import Crew
from crewgate.documents import Document, Location
from crewgate.errors import ConfigError, CrewgateError
from crewgate.records.change import Snapshot, follow_links
from crewgate.text import suggestion

Warn = Callable[[str], None]

DEFAULT_CREW = "delivery"
_SUFFIXES = (".yaml", ".yml")
# Keys of the crew format that crewgate accepts and does not act on.
_INERT_IN_CREW = "verbose planning managerAgent circuitBreaker graphConfig links"
_INERT_IN_AGENT = "allowDelegation maxRpm verbose guardrails"
_INERT_IN_TASK = "asyncExecution humanInput context circuitBreaker guardrails deliverable"
_INERT_IN_LLM = "topP thinking responseFormat responseSchema cache"


def shipped_crew_path(name: str) -> Path:
    packaged = Path(__file__).with_name("shipped")
    folder = packaged if packaged.is_dir() else Path(__file__).parents[3] / "crews"
    return folder / f"{name}.yaml"


def crew_paths(tree: Snapshot) -> list[str]:
    files = map(PurePosixPath, sorted(tree.files("crews")))
    return [str(file) for file in files if len(file.parts) == 2 and file.suffix in _SUFFIXES]


def find_crew(tree: Snapshot, name: str | None, warn: Warn) -> Crew:
    """The crew of that name, else the repository's only one, else the shipped default."""
    paths = crew_paths(tree)
    if name is None and len(paths) == 1:
        return read_crew(tree, paths[0], warn)
    name = name or DEFAULT_CREW
    named = [path for path in paths if name in (path, PurePosixPath(path).stem)]
    if len(named) > 1:
        raise ConfigError(named[1], None, f"{named[0]} has the same name; keep one")
    if named:
        return read_crew(tree, named[0], warn)
    shipped = {file.stem: file for file in shipped_crew_path(DEFAULT_CREW).parent.glob("*.yaml")}
    if name in shipped:
        return load_crew_file(shipped[name], warn)
    known = {*shipped, *(PurePosixPath(path).stem for path in paths)}
    raise CrewgateError(f"there is no crew '{name}' in crews/; {suggestion(name, known)}")


def read_crew(tree: Snapshot, path: str, warn: Warn) -> Crew:
    entry = tree.entry(follow_links(tree, path) or "")
    if entry is None or not entry.is_file:
        raise ConfigError(path, None, "a crew must be a file in this repository")
    return parse_crew(Document(path, tree.read(entry)), warn)


def load_crew_file(file: Path, warn: Warn) -> Crew:
    return parse_crew(Document(str(file), file.read_bytes()), warn)


def parse_crew(document: Document, warn: Warn) -> Crew:
    """The crew comes back with its name, and with an agent for every task."""
    _drop_inert_keys(document, warn)
    crew = document.validate(Crew)
    for key in ("agents", "tasks"):
        if not getattr(crew, key):
            raise document.error([key], f"a crew needs at least one {key[:-1]}")
    _check_references(crew, document)
    turns = cycle(crew.agents)
    tasks = dict(crew.tasks)
    for name, task in crew.tasks.items():
        if task.agent is None:
            tasks[name] = task.model_copy(update={"agent": next(turns)})
            problem = f"the task {name} names no agent, so it goes to {tasks[name].agent}"
            warn(str(document.error(["tasks", name], problem)))
    return crew.model_copy(update={"name": crew.name or Path(document.path).stem, "tasks": tasks})


def _check_references(crew: Crew, document: Document) -> None:
    for name, task in crew.tasks.items():
        if task.agent and task.agent not in crew.agents:
            problem = f"unknown agent '{task.agent}'; {suggestion(task.agent, crew.agents)}"
            raise document.error(["tasks", name, "agent"], problem)
        for index, needed in enumerate(task.dependencies):
            if needed not in crew.tasks:
                problem = f"unknown task '{needed}'; {suggestion(needed, crew.tasks)}"
                raise document.error(["tasks", name, "dependencies", index], problem)
    try:
        TopologicalSorter({name: task.dependencies for name, task in crew.tasks.items()}).prepare()
    except CycleError as error:
        loop = error.args[1][::-1]
        problem = f"dependency cycle: {' -> '.join(loop)}; remove one of these dependencies"
        raise document.error(["tasks", loop[0], "dependencies"], problem) from None


def _drop_inert_keys(document: Document, warn: Warn) -> None:
    def drop(section: Any, location: Location, inert: str) -> None:
        for key in list(section) if isinstance(section, dict) else ():
            if to_camel(key) in inert.split():
                del section[key]
                warn(str(document.error([*location, key], f"'{key}' has no effect")))
            elif to_camel(key) in ("llm", "llmOverride"):
                drop(section[key], [*location, key], _INERT_IN_LLM)

    drop(document.value, [], _INERT_IN_CREW)
    for key, inert in (("agents", _INERT_IN_AGENT), ("tasks", _INERT_IN_TASK)):
        group = document.value.get(key) if isinstance(document.value, dict) else None
        for name, section in group.items() if isinstance(group, dict) else ():
            drop(section, [key, name], inert)
