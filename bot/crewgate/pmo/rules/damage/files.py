"""DAMAGE: a file no longer parses, holds conflict markers, or has its characters garbled."""

from collections.abc import Iterator

from crewgate.analysis import Source
from crewgate.analysis.artifacts import artifact_of
from crewgate.analysis.roles import is_sample_data, is_test_code
from crewgate.analysis.validity import new_syntax_error, parses
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit
from crewgate.pmo.findings import built_in
from crewgate.pmo.novelty import Sighting, brought_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

_MAY_QUOTE_MARKERS = (".diff", ".patch", ".snap", ".golden")


class DamagedFiles:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._found: list[Finding] = []
        self._old_markers: list[Sighting] = []
        self._new_markers: list[Sighting] = []

    def read(self, edit: Edit) -> None:
        if not edit.agent or is_sample_data(edit.path) or artifact_of(edit.path):
            return
        old, new = edit.old, edit.new
        markers, were = _markers(new), _markers(old)
        # More of the very markers that a file holds already are its content, as in a list of cases.
        usual = {it.use.code for it in were}
        self._old_markers += were
        self._new_markers += [it for it in markers if it.use.code not in usual]
        if not (old and new) or markers:
            return
        if (error := new_syntax_error(old, new)) and not self._is_reported_unreadable(new):
            problem = f"no longer parses: {error.reason}"
            self._found.append(self._finding(edit.path, error.line, problem, "mend the syntax"))
        elif not (old.data.isascii() or old.is_binary or new.is_binary):
            from crewgate.analysis.corruption import garbled_line

            if line := garbled_line(old, new):
                problem = "has characters that a wrong encoding has garbled"
                action = "write the file as UTF-8, and put back the characters"
                self._found.append(self._finding(edit.path, line, problem, action))

    def findings(self) -> Iterator[Finding]:
        yield from self._found
        added = brought_in(self._old_markers, self._new_markers, is_code=False)
        for path, line in {it.path: it.use.line for it in reversed(added)}.items():
            action = "settle the conflict, and remove its markers"
            yield self._finding(path, line, "holds conflict markers", action)

    def _is_reported_unreadable(self, source: Source) -> bool:
        if self._case.policy.settings.statuses.get("UNREADABLE") or not source.language:
            return False
        checks = (it.check for _, it, paths in self._case.rules_in_play() if source.path in paths)
        return any(it and (it.capability or it.imports) for it in checks) and not parses(source)

    def _finding(self, path: str, line: int | None, problem: str, action: str) -> Finding:
        return built_in(
            "DAMAGE",
            Status.NON_CONFORME,
            f"{path} {problem}",
            f"{action} at {path}:{line}" if line else f"{action} of {path}",
            path=path,
            line=line,
            agent=self._case.agent_of(path),
            about=problem.partition(":")[0],
        )


def _markers(source: Source | None) -> list[Sighting]:
    if not source or not (b"<<<<<<< " in source.data or b">>>>>>> " in source.data):
        return []
    if source.is_binary or source.path.endswith(_MAY_QUOTE_MARKERS):
        return []
    from crewgate.analysis.corruption import conflict_markers

    found = conflict_markers(source)
    # In code that parses they are inside a string. Other tests may hold them as input.
    if found and (parses(source) if source.language else is_test_code(source.path)):
        return []
    return [Sighting(source.path, use, 0) for use in found]
