"""Fills `{name}` in a crew's texts. Every other brace, such as JSON's, stays."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from crewgate.crews.models import Crew
from crewgate.crews.sections import CrewSection

_PLACEHOLDER = re.compile(r"(?<![{$])\{([A-Za-z_][\w-]*)\}")
_TEXTS = {
    *("agents", "goal", "role", "backstory", "guardrails", "header", "rules", "tool_rules"),
    *("tasks", "description", "expected_output", "context", "deliverable", "path"),
}


def fill(crew: Crew, values: Mapping[str, str], warn: Callable[[str], None]) -> Crew:
    unfilled: set[str] = set()

    def value(match: re.Match[str]) -> str:
        if match[1] not in values:
            unfilled.add(match[1])
        return values.get(match[1], match[0])

    def filled(given: Any) -> Any:
        if isinstance(given, str):
            return _PLACEHOLDER.sub(value, given)
        if isinstance(given, CrewSection):
            texts = {key: filled(inner) for key, inner in given if key in _TEXTS}
            return given.model_copy(update=texts)
        if isinstance(given, dict):
            return {key: filled(inner) for key, inner in given.items()}
        return list(map(filled, given)) if isinstance(given, list) else given

    result: Crew = filled(crew)
    for name in sorted(unfilled):
        warn(f"the crew's {{{name}}} has no value and stays as it is: give `--input {name}=…`")
    return result
