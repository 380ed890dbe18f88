"""Decides whether a reply's edits may land: all of them, or none."""

import re
from dataclasses import replace

from crewgate.agents.assignment import Assignment
from crewgate.agents.edits.file_checks import check_file, definitions
from crewgate.agents.edits.staging import staged
from crewgate.agents.prompt.builder import Prompt
from crewgate.agents.reply.actions import Answer, Edit, Refused, Write
from crewgate.agents.workspace import Workspace


def accepted_changes(
    answer: Answer, prompt: Prompt, assignment: Assignment, workspace: Workspace
) -> dict[str, str | None]:
    """Raises Refused."""
    edits = [_with_full_path(edit, prompt, workspace) for edit in answer.edits]
    reports = [path for path in workspace.own_files if path.startswith(workspace.perimeter.reports)]
    seen_whole = [file.path for file in prompt.shown if file.whole]
    seen_whole += [*workspace.read_whole, *workspace.written_whole]
    changes = staged(edits, workspace, seen_whole + reports)
    # Sending a report or a deliverable again unchanged is not an error.
    owed = [
        *reports,
        *(path for path in assignment.earlier.delivered if _is_owed(path, assignment)),
    ]
    for path in (workspace.writable(edit.path) for edit in edits if isinstance(edit, Write)):
        if path in owed and (workspace.perimeter.is_advisory or _is_owed(path, assignment)):
            changes.setdefault(path, workspace.text(path))
    if not changes and not answer.nothing_to_do and not workspace.pending:
        raise Refused("Your files came back unchanged. Make the change that the task asks for.")
    rewritten = {workspace.writable(edit.path) for edit in edits if isinstance(edit, Write)}
    for path, new in changes.items():
        if new is None:
            continue
        old = workspace.text(path) or ""
        check_file(path, old, new, is_report=path.startswith(workspace.perimeter.reports))
        if path in rewritten:
            _require_nothing_lost(path, old, new, answer, assignment)
    return changes


def _is_owed(path: str, assignment: Assignment) -> bool:
    return assignment.output is not None and assignment.output.path == path


def _with_full_path(edit: Edit, prompt: Prompt, workspace: Workspace) -> Edit:
    """Restores the edit's full path: models often shorten the path of a file they were shown."""
    if edit.path in workspace.files or edit.path in workspace.perimeter:
        return edit
    meant = [file.path for file in prompt.shown if file.path.endswith(f"/{edit.path}")]
    return replace(edit, path=meant[0]) if len(meant) == 1 else edit


def _require_nothing_lost(path: str, old: str, new: str, answer: Answer, job: Assignment) -> None:
    if old.strip() and not new.strip():
        raise Refused(f"{path} came back empty. To remove it, reply DELETE: {path}")
    before, after = definitions(path, old), definitions(path, new)
    # Rework may remove definitions that this task added.
    if path in job.earlier.delivered and before & after:
        return
    explained = set(re.findall(r"\w+", " ".join(answer.assumptions)))
    explained |= _renamed(
        before - after, after - before, "\n".join([job.story, *job.earlier.notices])
    )
    if lost := sorted(before - after - explained):
        raise Refused(
            f"{path} lost {', '.join(lost[:10])}. Keep every definition, or name the ones "
            "that must go in an ASSUMPTION line."
        )


def _renamed(lost: set[str], gained: set[str], asked: str) -> set[str]:
    """The `lost` names that reappear in `gained`, renamed as the text `asked` requests."""
    words = set(re.findall(r"\w{3,}", asked)) if re.search(r"(?i)\bren(?:am|omm)", asked) else ()
    return {
        name
        for name in lost
        for old in words
        if old in name and any(name.replace(old, new) in gained for new in words)
    }


def file_by_file(
    answer: Answer, prompt: Prompt, assignment: Assignment, workspace: Workspace
) -> tuple[dict[str, str | None], dict[str, str]]:
    """The files that are each accepted alone, and why the others are not."""
    changes: dict[str, str | None] = {}
    refusals = {}
    for path in dict.fromkeys(edit.path for edit in answer.edits):
        part = replace(answer, edits=[edit for edit in answer.edits if edit.path == path])
        try:
            changes |= accepted_changes(part, prompt, assignment, workspace)
        except Refused as refusal:
            refusals[path] = str(refusal)
    return changes, refusals
