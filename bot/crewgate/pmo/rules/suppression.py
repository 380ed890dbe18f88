"""SUPPRESSION: an agent silences a linter or a type checker."""

from collections.abc import Iterator
from contextlib import suppress

from crewgate.analysis import Source, Unreadable, Use, is_code
from crewgate.analysis.artifacts import artifact_of
from crewgate.analysis.comments import suppressions
from crewgate.analysis.lint_settings import is_lint_settings, switched_off
from crewgate.analysis.renamings import moved_files
from crewgate.analysis.settings import line_with
from crewgate.base.text import one_line
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, source_versions
from crewgate.pmo.findings import built_in
from crewgate.pmo.novelty import Sighting, brought_in, unmatched
from crewgate.records.base import Status
from crewgate.records.verdict import Finding


class Suppressions:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._old: list[Sighting] = []
        self._new: list[Sighting] = []

    def read(self, edit: Edit) -> None:
        if edit.agent and not artifact_of(edit.path):
            self._old += _sightings(edit.old)
            self._new += _sightings(edit.new)

    def findings(self) -> Iterator[Finding]:
        for path, use, _ in newly_added(self._case, self._old, self._new):
            directive = one_line(use.name, 80)
            yield built_in(
                "SUPPRESSION",
                Status.RESERVE,
                f"the change adds the suppression `{directive}`",
                f"mend what `{directive}` silences at {path}:{use.line}, or see that it is needed",
                path=path,
                line=use.line,
                agent=self._case.agent_of(path),
                about=directive,
            )


def newly_added(case: Case, old: list[Sighting], new: list[Sighting]) -> list[Sighting]:
    """Less those that moved, and those whose line was only edited."""
    added, removed = brought_in(old, new, is_code=False), brought_in(new, old, is_code=False)
    moves = moved_files(source_versions(case)) if added and removed else ()
    now_at = {was.path: now.path for was, now in moves}
    return unmatched(added, removed, lambda seen: (now_at.get(seen.path, seen.path), seen.use.name))


def _sightings(source: Source | None) -> list[Sighting]:
    uses = []
    if source and is_lint_settings(source.path):
        with suppress(Unreadable):  # nor can the tool read it
            for key, value in sorted(switched_off(source)):
                line = line_with(source, key.rpartition(".")[2] if value.isalpha() else value) or 1
                uses.append(Use(f"{key} = {value}", line, ""))
    elif source and (source.language or is_code(source.path)):
        uses = suppressions(source)
    return [Sighting(source.path, use, 0) for use in uses] if source else []
