"""Imports an agent from files that need not be on disk, such as the base commit's."""

import importlib
import posixpath
import sys
import traceback
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import yaml

from crewgate.agents.sdk.errors import AgentConfigError
from crewgate.agents.sdk.manifest import AgentManifest, manifest_of
from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.tools.definition import Tool
from crewgate.tools.registry import get_tool

Read = Callable[[str], bytes | None]

_MAIN = "__agent__"
_DATA_SUFFIXES = (".yaml", ".yml", ".json", ".md", ".txt")


@dataclass(frozen=True)
class LoadedAgent:
    manifest: AgentManifest
    path: str
    tools: Mapping[str, Tool]
    datasources: Mapping[str, Any]


def load_agent(read: Read, path: str, class_name: str | None = None) -> LoadedAgent:
    """Runs the file. It imports the files beside it relatively. Raises AgentConfigError."""
    if read(path) is None:
        raise AgentConfigError(f"{path}: there is no such file")
    package = _Package(read, path)
    sys.meta_path.insert(0, package)  # left in place for imports inside functions
    try:
        manifest = _choose(importlib.import_module(f"{package.name}.{_MAIN}"), class_name)
        tools = [get_tool(tool) if isinstance(tool, str) else tool for tool in manifest.tools]
        sources = {name: _datasource(read, package.folder, name) for name in manifest.datasources}
    except (Exception, SystemExit) as error:
        raise AgentConfigError(fault_in(path, error)) from error
    return LoadedAgent(manifest, path, {tool.name: tool for tool in tools}, sources)


def fault_in(path: str, error: BaseException) -> str:
    """Describes `error` in one line, with its last location in the agent's own files."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [
        f"{frame.f_code.co_filename}:{line}"
        for frame, line in frames
        if frame.f_globals.get("__name__", "").startswith(_Package.PREFIX)
    ]
    cause = str(error) if isinstance(error, CrewgateError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        places, cause = [f"{error.filename}:{error.lineno}"], f"SyntaxError: {error.msg}"
    return f"{places[-1] if places else path}: {one_line(cause, 600)}"


class _Package(MetaPathFinder, Loader):
    """The agent's folder, as a package of its own."""

    PREFIX = "_crewgate_agent_"

    def __init__(self, read: Read, path: str) -> None:
        self.name = self.PREFIX + uuid.uuid4().hex
        self.folder = posixpath.dirname(path)
        self._read = read
        self._main = path

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        top, *parts = name.split(".")
        if top != self.name:
            return None
        if not parts:
            return ModuleSpec(name, self, is_package=True)
        stem = posixpath.join(self.folder, *parts)
        for file in [self._main] if parts == [_MAIN] else [f"{stem}.py", f"{stem}/__init__.py"]:
            if self._read(file) is not None:
                return ModuleSpec(name, self, origin=file, is_package=file.endswith("/__init__.py"))
        return None

    def exec_module(self, module: ModuleType) -> None:
        if file := module.__spec__ and module.__spec__.origin:
            exec(compile(self._read(file) or b"", file, "exec"), vars(module))


def _choose(module: ModuleType, class_name: str | None) -> AgentManifest:
    agents = {name: found for name, value in vars(module).items() if (found := manifest_of(value))}
    if class_name in agents:
        return agents[class_name]
    if class_name is None and len(agents) == 1:
        return next(iter(agents.values()))
    if not agents:
        raise AgentConfigError("no class here is under @agent")
    problem = f"no agent is named {class_name}" if class_name else "it holds several agents"
    raise AgentConfigError(f"{problem}; end the path with one of :{', :'.join(agents)}")


def _datasource(read: Read, folder: str, name: str) -> Any:
    stem = posixpath.join(folder, "datasources", name)
    for suffix in _DATA_SUFFIXES:
        if (data := read(stem + suffix)) is not None:
            try:
                return (
                    data.decode("utf-8-sig") if suffix in (".md", ".txt") else yaml.safe_load(data)
                )
            except (yaml.YAMLError, ValueError) as error:
                raise AgentConfigError(f"{stem}{suffix} cannot be read: {error}") from None
    raise AgentConfigError(
        f"the datasource {stem} is missing; it ends in {', '.join(_DATA_SUFFIXES)}"
    )
