"""The workspace as tools see it. Their edits are checked like a reply's, and staged."""

from collections.abc import Callable
from dataclasses import dataclass, field

from crewgate.agents.assignment import Assignment
from crewgate.agents.edits.acceptance import accepted_changes
from crewgate.agents.prompt.builder import Prompt
from crewgate.agents.reply.actions import Answer, Edit, Refused, Replace, Write
from crewgate.agents.workspace import Workspace
from crewgate.tools.context import Changes, ToolContext
from crewgate.tools.definition import ToolError
from crewgate.tools.toolbox import Toolbox

_NO_PROMPT = Prompt(messages=(), shown=(), focus=None)


@dataclass
class ToolFiles:
    assignment: Assignment
    workspace: Workspace
    on_read: Callable[[str], None]
    prompt: Prompt = _NO_PROMPT  # the prompt of the current turn
    assumptions: list[str] = field(default_factory=list)

    @property
    def changes(self) -> Changes:
        return self.workspace.pending

    def paths(self) -> list[str]:
        return sorted(self.workspace.files)

    def text(self, path: str) -> str | None:
        return self.workspace.text(path)

    def data(self, path: str) -> bytes | None:
        return self.workspace.data(path)

    def mark_as_read(self, path: str) -> None:
        self.on_read(path)

    def write(self, path: str, text: str) -> None:
        self.workspace.written_whole.update(self._stage(Write(path, text)))

    def replace(self, path: str, search: str, replacement: str) -> None:
        self._stage(Replace(path, search, replacement))

    def _stage(self, edit: Edit) -> Changes:
        answer = Answer(edits=[edit], assumptions=self.assumptions)
        try:
            changes = accepted_changes(answer, self.prompt, self.assignment, self.workspace)
        except Refused as refusal:
            raise ToolError(str(refusal)) from None
        if not changes:
            raise ToolError("The file holds that text already.")
        self.workspace.stage(changes)
        return changes

    def toolbox(self) -> Toolbox:
        resources, hosts = self.assignment.resources, self.assignment.policy.settings.hosts
        context = ToolContext(self, hosts, resources.shell, resources.knowledge)
        return Toolbox(resources.tools, context)


def toolbox_for(assignment: Assignment, workspace: Workspace) -> Toolbox:
    """For Python code that calls tools itself. `workspace.land({})` delivers what they wrote."""
    return ToolFiles(assignment, workspace, on_read=workspace.read_whole.add).toolbox()
