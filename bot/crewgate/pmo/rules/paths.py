"""ARTIFACT: an agent commits what a tool installed or built."""

from collections.abc import Iterator

from crewgate.analysis.files.roles import (
    artifact_of,
    is_test_code,
)
from crewgate.analysis.files.source import folders_above
from crewgate.pmo.case import Case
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
