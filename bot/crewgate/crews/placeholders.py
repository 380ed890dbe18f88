"""Fills `{name}` in a crew's texts. Every other brace, such as JSON's, stays."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from crewgate.crews.models import Crew
from crewgate.crews.sections import CrewSection

_PLACEHOLDER = re.compile(r"(?<![{$])\{([A-Za-z_][\w-]*)\}")
_TEXTS = ("goal", "role", "backstory", "description", "expected_output")
S = TypeVar("S", bound=CrewSection)


def fill(crew: Crew, values: Mapping[str, str], warn: Callable[[str], None]) -> Crew:
    unfilled: set[str] = set()

    def value(match: re.Match[str]) -> str:
        if match[1] not in values:
            unfilled.add(match[1])
        return values.get(match[1], match[0])

    def filled(section: S) -> S:
        texts = {key: getattr(section, key) for key in _TEXTS if hasattr(section, key)}
        return section.model_copy(update={k: _PLACEHOLDER.sub(value, t) for k, t in texts.items()})

    agents = {name: filled(agent) for name, agent in crew.agents.items()}
    tasks = {name: filled(task) for name, task in crew.tasks.items()}
    crew = filled(crew).model_copy(update={"agents": agents, "tasks": tasks})
    for name in sorted(unfilled):
        warn(f"the crew's {{{name}}} has no value and stays as it is: give `--input {name}=…`")
    return crew
