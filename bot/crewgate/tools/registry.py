"""Tools by name: the built-in ones, those of installed packages, and those registered in Python."""

from __future__ import annotations

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line, suggestion

if TYPE_CHECKING:
    from crewgate.tools.definition import Tool

ENTRY_POINT_GROUP = "crewgate.tools"

_BUILT_IN = {  # name: its module, imported on first use
    "file_read": "files",
    "file_write": "files",
    "edit_file": "files",
    "directory_read": "files",
    "directory_search": "files",
    "glob": "files",
    "grep": "files",
    "json_tool": "formats",
    "csv_reader": "formats",
    "pdf_reader": "formats",
    "shell_command": "asking",
    "rag_search": "asking",
    "human_input": "asking",
    "http_api": "network",
    "web_scrape": "network",
}
_registered: dict[str, Tool] = {}


def tool_names() -> list[str]:
    """The names of all tools, without importing any."""
    return sorted({*_BUILT_IN, *_registered, *(point.name for point in _entry_points())})


def register(tool: Tool) -> Tool:
    """Let this process's crews name `tool`. Works as a decorator, above `@tool`."""
    if _registered.get(tool.name) is not tool and tool.name in tool_names():
        raise CrewgateError(f"a tool named {tool.name} exists already; give yours another name")
    _registered[tool.name] = tool
    return tool


def unregister(name: str) -> None:
    _registered.pop(name, None)


def get_tool(name: str) -> Tool:
    # Built-in tools come first, so that no package can replace one and drop its guards.
    if name in _BUILT_IN:
        built_in: Tool = resolve_name(f"crewgate.tools.{_BUILT_IN[name]}:{name}")
        return built_in
    if name in _registered:
        return _registered[name]
    points = [point for point in _entry_points() if point.name == name]
    if not points:
        raise CrewgateError(
            f"unknown tool '{one_line(name, 60)}'; {suggestion(name, tool_names())}"
        )
    if len(points) > 1:
        rivals = " and ".join(sorted(point.value for point in points))
        raise CrewgateError(f"{rivals} both claim the tool name {name}; uninstall one of them")
    return _loaded(points[0])


@cache
def _entry_points() -> list[EntryPoint]:
    return list(entry_points(group=ENTRY_POINT_GROUP))


def _loaded(point: EntryPoint) -> Tool:
    from crewgate.tools.definition import Tool  # listing the tools needs no pydantic

    which = f"the tool {point.name} ({point.value})"
    try:
        found = point.load()
    except Exception as error:
        cause = one_line(f"{type(error).__name__}: {error}", 300)
        raise CrewgateError(f"{which} does not load: {cause}; mend its package") from None
    if not isinstance(found, Tool):
        raise CrewgateError(f"{which} is not a tool; decorate the function with @tool")
    return found.named(point.name)
