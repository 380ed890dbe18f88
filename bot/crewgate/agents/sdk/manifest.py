"""What the decorators declare about an agent."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from crewgate.tools.definition import Tool

Method = Callable[..., Any]
HOOK = "on_plan_complete"


@dataclass(frozen=True)
class Skill:
    id: str
    description: str
    method: Method
    input: type[BaseModel]

    @property
    def input_schema(self) -> dict[str, Any]:
        return self.input.model_json_schema()


@dataclass(frozen=True)
class AgentManifest:
    cls: type
    name: str
    version: str
    description: str
    tools: tuple[str | Tool, ...]
    datasources: tuple[str, ...]
    tools_requiring_approval: frozenset[str]
    system_prompt: str | None  # with @orchestrated
    skills: Mapping[str, Skill]
    on_message: Method | None


def manifest_of(target: object) -> AgentManifest | None:
    """The class's own manifest. A subclass does not inherit one: it must be decorated too."""
    return vars(target).get("__crewgate_manifest__") if inspect.isclass(target) else None


def name_of(tool: str | Tool) -> str:
    return tool if isinstance(tool, str) else tool.name


def accepts(function: Callable[..., object], *arguments: object) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    return True
