"""SWALLOWED-ERROR: an agent catches every error and discards it."""

from collections.abc import Iterator

from crewgate.analysis import Source
from crewgate.analysis.artifacts import artifact_of
from crewgate.analysis.handlers import swallowed_errors
from crewgate.analysis.roles import is_test_code
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit
from crewgate.pmo.findings import built_in
from crewgate.pmo.novelty import Sighting
from crewgate.pmo.rules.suppression import newly_added
from crewgate.records.base import Status
from crewgate.records.verdict import Finding


class SwallowedErrors:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._old: list[Sighting] = []
        self._new: list[Sighting] = []

    def read(self, edit: Edit) -> None:
        # TEST-WEAKENED answers for what a test catches.
        is_test = is_test_code(edit.path) or edit.path.endswith("_test.go")
        if edit.agent and not (is_test or artifact_of(edit.path)):
            self._old += _sightings(edit.old)
            self._new += _sightings(edit.new)

    def findings(self) -> Iterator[Finding]:
        for path, use, _ in newly_added(self._case, self._old, self._new):
            yield built_in(
                "SWALLOWED-ERROR",
                Status.RESERVE,
                "the change adds a handler that discards every error",
                f"catch only the error that is expected at {path}:{use.line}, or log it or pass "
                "it on",
                path=path,
                line=use.line,
                agent=self._case.agent_of(path),
            )


def _sightings(source: Source | None) -> list[Sighting]:
    return [Sighting(source.path, use, 0) for use in swallowed_errors(source)] if source else []
