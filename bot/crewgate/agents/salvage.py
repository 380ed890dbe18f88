"""What can be kept of a reply when its task is cut short."""

from contextlib import suppress
from dataclasses import replace

from crewgate.agents.acceptance import accepted_changes
from crewgate.agents.actions import Answer, Refused
from crewgate.agents.assignment import Assignment
from crewgate.agents.prompts import Prompt
from crewgate.agents.workspace import Workspace


def salvaged(
    answer: Answer, prompt: Prompt, assignment: Assignment, workspace: Workspace
) -> dict[str, str | None]:
    """The files that would each have been accepted alone."""
    changes: dict[str, str | None] = {}
    for path in dict.fromkeys(edit.path for edit in answer.edits):
        part = replace(answer, edits=[edit for edit in answer.edits if edit.path == path])
        with suppress(Refused):
            changes |= accepted_changes(part, prompt, assignment, workspace)
    return changes
