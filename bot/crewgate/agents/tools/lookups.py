"""Carries out SEARCH and RUN lines, and offers them and READ as native tools."""

from collections.abc import Mapping
from typing import Any

import regex

from crewgate.agents.conversation import Conversation
from crewgate.agents.tools.commands import commands_for, commands_of
from crewgate.agents.tools.files import ToolFiles
from crewgate.agents.workspace import Workspace
from crewgate.errors import CrewgateError
from crewgate.text import one_line, shorten
from crewgate.tools.context import ToolContext
from crewgate.tools.definition import ToolError
from crewgate.tools.registry import get_tool

_MOST_MATCHES = 30
_MAX_OUTPUT = 2500
_NO_MATCH = "No match."


class Lookups:
    def __init__(self, conversation: Conversation, workspace: Workspace) -> None:
        self._conversation = conversation
        self._job = job = conversation.assignment
        self._workspace = workspace
        self._commands = commands_of(job)
        self._runs: set[str] = set()  # the keys of `results` that came from RUN
        self.results: dict[str, str] = {}  # by request, the oldest first

    @property
    def offers(self) -> list[Mapping[str, Any]]:
        """The definitions of `read`, `search` and `run_tests`, for a model with native tools."""
        offers = [_offer("read", "See a file, path:first-last, path::function or function", "path")]
        if self._job.resources.permits("grep"):
            offers.append(_offer("search", "Find lines in the repository", "pattern"))
        if self._commands:
            offers.append(_offer("run_tests", "Run these test paths or names; '' for all", "tests"))
        return offers

    def search(self, text: str) -> None:
        """Searches for `text` literally or, if nothing matches, as a regular expression."""
        found = "You may not search."
        if self._job.resources.permits("grep"):
            found = self._grep(regex.escape(text))
            found = self._grep(text) if found == _NO_MATCH else found
        lines = found.split("\n")
        cut = ["[… more: narrow the search …]"] if len(lines) > _MOST_MATCHES else []
        self._keep(f"SEARCH: {one_line(text, 200)}", "\n".join([*lines[:_MOST_MATCHES], *cut]))

    def run(self, request: str) -> bool:
        """Runs tests on the pending edits.

        False only if a command ran and failed. Raises Refused.
        """
        shell = self._job.resources.shell
        for command in commands_for(request, self._commands, self._workspace.files):
            assert shell  # `commands_of` gives no command without a shell
            self._runs.add(f"RUN: {command}")
            try:
                exit_code, output = shell(command, self._workspace.pending)
            except CrewgateError as error:  # no sandbox: the task can still be done
                self._keep(f"RUN: {command}", f"It was not run: {error}")
                return True
            ending = "stopped at the time limit" if exit_code is None else f"exit code {exit_code}"
            self._keep(f"RUN: {command}", f"{shorten(output.strip(), _MAX_OUTPUT)}\n[{ending}]")
            if exit_code != 0:
                return False
        return True

    def forget_runs(self) -> None:
        """Drops the results of RUN, which are stale once files change."""
        self.results = {key: text for key, text in self.results.items() if key not in self._runs}

    def _grep(self, pattern: str) -> str:
        files = ToolFiles(self._job, self._workspace, on_read=lambda _: None)
        try:
            return get_tool("grep").run(ToolContext(files), {"pattern": pattern})
        except ToolError as error:
            return f"{_NO_MATCH} {error}"

    def _keep(self, request: str, result: str) -> None:
        self._conversation.record("Tool result", f"{request}\n{result}")
        self.results[request] = result.encode(errors="replace").decode()


def _offer(name: str, description: str, argument: str) -> Mapping[str, Any]:
    properties = {argument: {"type": "string"}}
    parameters = {"type": "object", "properties": properties, "required": [argument]}
    return {"name": name, "description": description, "parameters": parameters}
