"""The tools that one agent holds, bound to what it may reach."""

from collections.abc import Iterable, Mapping
from typing import Any

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line, shorten
from crewgate.tools.context import ToolContext
from crewgate.tools.definition import MAX_RESULT, ToolError
from crewgate.tools.registry import get_tool


class Toolbox:
    def __init__(self, names: Iterable[str], context: ToolContext) -> None:
        self.tools = {name: get_tool(name) for name in names}
        self.context = context

    def call(self, name: str, input: Mapping[str, Any] | None = None) -> str:
        """Calls a tool. Raises ToolError, or CrewgateError if the environment is at fault."""
        if name not in self.tools:
            held = ", ".join(self.tools) or "none"
            raise ToolError(f"You hold no tool {one_line(name, 60)}. Yours: {held}.")
        try:
            result = self.tools[name].run(self.context, {} if input is None else input)
        except ToolError as error:
            raise ToolError(_as_text(str(error))) from None
        except CrewgateError:
            raise
        except Exception as error:  # report a tool's bug to the model instead of ending the run
            cause = one_line(f"{type(error).__name__}: {error}", 300)
            raise ToolError(f"{name} failed: {cause}") from error
        return _as_text(result)


def _as_text(result: str) -> str:
    return shorten(result, MAX_RESULT).encode(errors="replace").decode()
