"""MIGRATION: an agent edits a migration that may have run, or adds one that collides."""

import posixpath
from collections import Counter
from collections.abc import Iterator

from crewgate.analysis import ProjectFacts
from crewgate.analysis.files.roles import artifact_of, is_test_code
from crewgate.analysis.tools.migrations import MigrationStep, is_migration
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, edits_of
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding


def migrations(case: Case) -> Iterator[Finding]:
    edits = list(edits_of(case, is_migration))
    own = [
        edit
        for edit in edits
        if edit.agent and not (is_test_code(edit.path) or artifact_of(edit.path))
    ]
    arrived = {
        (_name(edit.path), edit.new.migration) for edit in edits if edit.new and not edit.file.old
    }
    for edit in own:
        was = edit.old and edit.old.migration
        if was is None:
            continue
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
    added: dict[str, list[Edit]] = {}
    for edit in own:
        if edit.new and not edit.file.old:
            added.setdefault(posixpath.dirname(edit.path), []).append(edit)
    for folder, new in added.items():
        yield from _collisions(new, _steps(case.before, folder), _steps(case.after, folder))


def _name(path: str) -> str:
    """What a database knows the migration by: the file's name, or its numbered folder's."""
    folder, name = posixpath.split(path)
    return name if any(map(str.isdigit, name)) else f"{posixpath.basename(folder)}/{name}"


def _steps(project: ProjectFacts, folder: str) -> dict[str, MigrationStep]:
    paths = (path for path in project.tree.files(folder) if posixpath.dirname(path) == folder)
    files = filter(None, map(project.file, filter(is_migration, paths)))
    return {file.path: file.migration_step for file in files}


def _collisions(
    new: list[Edit], were: dict[str, MigrationStep], are: dict[str, MigrationStep]
) -> Iterator[Finding]:
    """A project that already has two heads, or two of one number, can live with them."""
    heads = _heads(are)
    has_new_head = len(heads) > max(len(_heads(were)), 1)
    numbers = Counter() if _shared_numbers(were) else _shared_numbers(are)
    for edit in new:
        step = are.get(edit.path)
        if step and has_new_head and edit.path in heads:
            other = min(heads - {edit.path})
            problem, remedy = f"is a second head beside {other}", f"make it follow {other}"
            status = Status.NON_CONFORME
        elif step and step.number in numbers:
            problem, remedy = "has the number of another migration", "give it the next number"
            status = Status.RESERVE
        else:
            continue
        message = f"the new migration {edit.path} {problem}"
        yield built_in(
            "MIGRATION",
            status,
            message,
            remedy,
            path=edit.path,
            agent=edit.agent,
            about="collision",
        )
        return


def _heads(steps: dict[str, MigrationStep]) -> set[str]:
    """The migrations that none follows. A branch that is declared has a head of its own."""
    followed = {name for step in steps.values() for name in step.follows}
    if any(step.starts_a_branch for step in steps.values()):
        return set()
    return {path for path, step in steps.items() if step.name and step.name not in followed}


def _shared_numbers(steps: dict[str, MigrationStep]) -> Counter[str]:
    counts = Counter(step.number for step in steps.values() if step.number)
    return counts - Counter(set(counts))
