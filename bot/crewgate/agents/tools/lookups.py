"""Carries out READ, SEARCH and RUN lines, and offers them as native tools."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import regex

from crewgate.agents.edits.acceptance import check_file
from crewgate.agents.prompt.selection import Selection, Shown
from crewgate.agents.reply.actions import Answer, Refused
from crewgate.agents.task.asking import render
from crewgate.agents.task.commands import commands_for, commands_of, has_shell
from crewgate.agents.task.conversation import Conversation
from crewgate.agents.task.history import Turn
from crewgate.agents.task.workspace import Workspace
from crewgate.agents.tools.calls import ToolFiles
from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line, shorten
from crewgate.tools.context import Changes, ToolContext
from crewgate.tools.definition import ToolError
from crewgate.tools.registry import get_tool

_NO_MATCH = "No match."


class Lookups:
    def __init__(
        self, conversation: Conversation, workspace: Workspace, selection: Selection, size: int
    ) -> None:
        """`size` is the most characters that one file may take."""
        self._conversation = conversation
        self._job = job = conversation.assignment
        self._workspace = workspace
        self._selection = selection
        self._size = size
        self._commands = commands_of(job)
        self._has_shell = has_shell(job, conversation.model)
        is_small = conversation.model.is_small
        self._most_matches, self._most_output = (30, 2500) if is_small else (200, 24_000)
        self.has_failed = False  # whether a command of the last reply did
        self.refusals: list[str] = []

    @property
    def offers(self) -> list[Mapping[str, Any]]:
        offers = [_offer("read", "See a file, path:first-last, path::function or function", "path")]
        if self._job.resources.permits("grep"):
            offers.append(_offer("search", "Find lines in the repository", "pattern"))
        if self._has_shell:
            offers.append(_offer("run", "Run a shell command on the repository", "command"))
        elif self._commands:
            offers.append(_offer("run_tests", "Run these test paths or names; '' for all", "tests"))
        return offers

    def carry_out(self, answer: Answer) -> Iterator[Turn]:
        """What each request shows. Those that cannot be done are in `refusals`."""
        self.has_failed, self.refusals = False, []
        ways = (
            (self.read, answer.reads),
            (self._search, answer.searches),
            (self._run, answer.runs),
        )
        for look_up, requests in ways:
            for request in dict.fromkeys(requests):
                self._job.on_event("tool-call")
                try:
                    turn = look_up(request)
                except Refused as refusal:
                    self.refusals.append(str(refusal))
                    continue
                self._conversation.record("Tool result", turn.result)
                yield turn

    def read(self, request: str) -> Turn:
        """Raises Refused."""
        files: Sequence[Shown] = self._selection.read(request, self._size)
        whole = [file.path for file in files if file.whole]
        return Turn("", render("files", files=files), whole)

    def _search(self, text: str) -> Turn:
        """Searches for `text` literally or, if nothing matches, as a regular expression."""
        found = "You may not search."
        if self._job.resources.permits("grep"):
            found = self._grep(regex.escape(text))
            found = self._grep(text) if found == _NO_MATCH else found
        lines = found.split("\n")
        if len(lines) > self._most_matches:
            lines[self._most_matches :] = ["[… more: narrow the search …]"]
        return Turn("", render("result", request=f"SEARCH: {one_line(text, 200)}", lines=lines))

    def _run(self, request: str) -> Turn:
        """Runs on the pending edits, until a command fails. Raises Refused."""
        commands = [request]
        if not (self._has_shell and request):
            commands = commands_for(request, self._commands, self._workspace.files)
        results = []
        for command in commands:
            exit_code, lines = self._output_of(command)
            results.append(render("result", request=f"RUN: {one_line(command, 200)}", lines=lines))
            if exit_code != 0:
                self.has_failed = True
                break
        return Turn("", "\n\n".join(results))

    def _output_of(self, command: str) -> tuple[int | None, list[str]]:
        shell, written = self._job.resources.shell, dict[str, str | None]()
        assert shell  # without one there is no command
        options = {"on_written": written.update} if self._has_shell else {}
        try:
            exit_code, output = shell(command, self._workspace.pending, **options)
        except CrewgateError as error:  # no sandbox: the task can still be done
            return 0, [f"It was not run: {error}"]
        ending = f"exit code {exit_code}"
        if exit_code is None:
            ending = f"stopped after {self._job.policy.settings.timeout} s, the policy's `timeout`"
        shown = shorten(output.strip(), self._most_output)
        return exit_code, [shown, f"[{ending}]", *self._keep(written)]

    def _keep(self, written: Changes) -> Iterator[str]:
        """Stages what a command wrote, as any other edit. Says what became of it."""
        workspace, kept, dropped = self._workspace, [], []
        for path, text in written.items():
            if text == workspace.text(path) and (text is not None or not workspace.exists(path)):
                continue
            try:
                workspace.writable(path)
                if text is not None:
                    check_file(path, workspace.text(path) or "", text, is_report=False)
            except Refused as refusal:
                dropped.append(str(refusal))
                continue
            workspace.stage({path: text})
            kept.append(path)
        if kept:
            yield f"[kept as your edits: {shorten(', '.join(kept), 2000)}]"
        if dropped:
            yield f"[undone: {shorten(' '.join(dropped), 2000)}]"

    def _grep(self, pattern: str) -> str:
        files = ToolFiles(self._job, self._workspace, on_read=lambda _: None)
        try:
            return get_tool("grep").run(ToolContext(files), {"pattern": pattern})
        except ToolError as error:
            return f"{_NO_MATCH} {error}"


def _offer(name: str, description: str, argument: str) -> Mapping[str, Any]:
    properties = {argument: {"type": "string"}}
    parameters = {"type": "object", "properties": properties, "required": [argument]}
    return {"name": name, "description": description, "parameters": parameters}
