"""ARTIFACT and MIGRATION: the damage that a file's path gives away."""

import posixpath
from collections.abc import Iterator

from crewgate.analysis.files.roles import (
    artifact_of,
    is_test_code,
)
from crewgate.analysis.files.source import folders_above
from crewgate.analysis.tools.migrations import is_migration
from crewgate.pmo.case import Case
from crewgate.pmo.edits import edits_of
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding


def artifacts(case: Case) -> Iterator[Finding]:
    """One finding for each folder. What the base already tracks is there on purpose."""
    added: dict[str, tuple[str, str]] = {}
    for file in case.files:
        found = None if file.old else artifact_of(file.path)
        if found and case.agents_of(file.path):
            added.setdefault(found[0], (found[1], file.path))
    moved = {file.old.oid for file in case.files if added and file.old and artifact_of(file.path)}
    for place, (what, path) in added.items():
        entry = case.change.after.entry(path)
        is_inside_another = any(folder in added for folder in folders_above(place))
        if is_inside_another or case.change.before.entry(place) or (entry and entry.oid in moved):
            continue
        # Tests of a resolver or a loader need such files, but not a cache of their own code.
        if is_test_code(place) and what in ("installed packages", "compiled code"):
            continue
        yield built_in(
            "ARTIFACT",
            Status.NON_CONFORME,
            f"the change commits {what}, {place}",
            f"take {place} out of the change, and list it in .gitignore",
            path=path,
            agent=case.agent_of(path),
            about=place,
        )


def migrations(case: Case) -> Iterator[Finding]:
    edits = list(edits_of(case, is_migration))
    arrived = {
        (_name(edit.path), edit.new.migration) for edit in edits if edit.new and not edit.file.old
    }
    for edit in edits:
        if not (edit.agent and edit.old) or is_test_code(edit.path) or artifact_of(edit.path):
            continue
        was = edit.old.migration
        if was == edit.new.migration if edit.new else (_name(edit.path), was) in arrived:
            continue
        yield built_in(
            "MIGRATION",
            Status.ESCALADE,
            f"the change {'edits' if edit.new else 'removes'} {edit.path}, a migration that "
            "databases may have run already",
            f"approve it if no database has run {edit.path}; or reject it, so that a new "
            "migration makes the change",
            path=edit.path,
            line=min(edit.added_lines, default=None),
            agent=edit.agent,
        )


def _name(path: str) -> str:
    """What a database knows the migration by: the file's name, or its numbered folder's."""
    folder, name = posixpath.split(path)
    return name if any(map(str.isdigit, name)) else f"{posixpath.basename(folder)}/{name}"
