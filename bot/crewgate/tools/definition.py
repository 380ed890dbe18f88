"""What a tool is, and how a function becomes one."""

import inspect
import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.tools.context import ToolContext

MAX_RESULT = 12_000  # characters
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_CONTEXT = "context"


class ToolError(Exception):
    """A call failed. The message tells the caller, often a model, why and what to do instead."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    function: Callable[..., object]
    input: type[BaseModel]
    takes_context: bool

    @property
    def parameters(self) -> dict[str, Any]:
        """The JSON Schema of its input."""
        return self.input.model_json_schema()

    @property
    def offer(self) -> dict[str, Any]:
        """The tool's definition, in the form that a model with native tools expects."""
        return {"name": self.name, "description": self.description, "parameters": self.parameters}

    @property
    def signature(self) -> str:
        fields = self.input.model_fields.items()
        names = (name if field.is_required() else f"{name}?" for name, field in fields)
        return f"{self.name}({', '.join(names)})"

    def named(self, name: str) -> "Tool":
        """The same tool under a name that no function can have, such as `inbox.list`."""
        return replace(self, name=name)

    def run(self, context: ToolContext, arguments: Mapping[str, Any]) -> str:
        """Raises ToolError."""
        values = self.checked(arguments)
        result = self.function(**values, **({_CONTEXT: context} if self.takes_context else {}))
        if isinstance(result, str):
            return result
        return json.dumps(result, ensure_ascii=False, default=str)

    def checked(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Raises ToolError."""
        try:
            return dict(self.input.model_validate(arguments))
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            why = one_line("; ".join(faults), 300)
            raise ToolError(f"Bad input ({why}). Call it as {self.signature}.") from None


def tool(function: Callable[..., object]) -> Tool:
    """The docstring describes the tool to the model, and the typed parameters are its input.

    A parameter named `context` receives the ToolContext instead.
    """
    name, description = function.__name__, inspect.getdoc(function)
    if not _NAME.fullmatch(name):
        raise CrewgateError(f"'{name}' cannot name a tool: use ASCII letters, digits and '_'")
    if not description:
        raise CrewgateError(f"the tool {name} needs a docstring: it tells the model what it does")
    if inspect.iscoroutinefunction(function):
        raise CrewgateError(f"the tool {name} is async; make it a plain function")
    try:
        model = input_model(function, [_CONTEXT])
    except CrewgateError as error:
        raise CrewgateError(f"the tool {error}") from None
    takes_context = _CONTEXT in inspect.signature(function).parameters
    return Tool(name, one_line(description), function, model, takes_context)


def input_model(function: Callable[..., object], besides: Collection[str]) -> type[BaseModel]:
    """A model of the function's parameters. One with no annotation is text."""
    name, types = function.__name__, get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for key, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise CrewgateError(f"{name} must take '{key}' by name, as one value")
        if key not in besides:
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[key] = (types.get(key, str), default)
    return create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
