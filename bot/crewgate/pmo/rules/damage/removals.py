"""STILL-USED: an agent removes a definition or a file that other code still uses."""

from collections.abc import Iterator
from contextlib import suppress

from crewgate.analysis import Unreadable, Use, language_of
from crewgate.analysis.artifacts import artifact_of
from crewgate.analysis.components import COMPONENT_SUFFIXES, script_of
from crewgate.analysis.references import Removal, Trees, family_of, references, removal_in
from crewgate.analysis.roles import is_sample_data
from crewgate.base.text import counted
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, source_at
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding


class Removals:
    """Reads the rest of the tree only when a changed file seems to have lost a definition."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._ignore_files = [file for file in case.files if file.path.endswith(".gitignore")]
        self._removals: dict[str, list[Removal]] = {}

    def read(self, edit: Edit) -> None:
        family = family_of(language_of(edit.path))
        if not (edit.agent and family and edit.old and _is_own_code(edit.path)):
            return
        removal = removal_in(edit.old, edit.new)
        if removal and not (removal.is_deleted and self._may_be_generated_now(edit.path)):
            self._removals.setdefault(family, []).append(removal)

    def findings(self) -> Iterator[Finding]:
        uses: dict[tuple[str, str], list[tuple[str, int]]] = {}
        for family, removals in self._removals.items():
            for removal, path, use in self._broken(family, removals):
                uses.setdefault((removal.path, use.name), []).append((path, use.line))
        for (owner, name), places in uses.items():
            path, line = min(places)
            others = len({other for other, _ in places}) - 1
            users = f"{path}:{line}" + (f" and in {counted(others, 'more file')}" if others else "")
            what = name if name == owner else f"{name} of {owner}"
            yield built_in(
                "STILL-USED",
                Status.NON_CONFORME,
                f"{what} is removed, and still used at {users}",
                f"put back {what}, or stop using it at {users}",
                path=owner,
                line=line if path == owner else None,
                agent=self._case.agent_of(owner),
                about=name,
            )

    def _broken(self, family: str, removals: list[Removal]) -> Iterator[tuple[Removal, str, Use]]:
        change = self._case.change
        found = references(family, Trees(change.before, change.after, source_at), removals)
        is_shared = any(it.shared or it.is_deleted for it in removals)
        for path in change.after.files() if is_shared else [it.path for it in removals]:
            language = "typescript" if path.endswith(COMPONENT_SUFFIXES) else language_of(path)
            if family_of(language) != family or not _is_own_code(path):
                continue
            source = source_at(change.after, path)
            if source and found.may_use(source):
                with suppress(Unreadable):  # DAMAGE answers for that
                    for removal, use in found.broken_in(script_of(source)):
                        yield removal, path, use

    def _may_be_generated_now(self, path: str) -> bool:
        """A deleted file that a changed `.gitignore` names is one that the build writes."""
        for file in self._ignore_files:
            if (edit := Edit(self._case, file)).new:
                from pathspec import GitIgnoreSpec

                lines = edit.new.data.decode(errors="replace").splitlines()
                folder = file.path.removesuffix(".gitignore")
                with suppress(ValueError):  # a pattern that Git passes over too
                    ignored = GitIgnoreSpec.from_lines(lines)
                    if path.startswith(folder) and ignored.match_file(path.removeprefix(folder)):
                        return True
        return False


def _is_own_code(path: str) -> bool:
    return not (is_sample_data(path) or artifact_of(path))
