"""CHECK-WEAKENED: an agent makes a lint, type or coverage check demand less."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from crewgate.analysis import (
    Unreadable,
)
from crewgate.analysis.tools.paths import is_script, may_set_up_a_check
from crewgate.base.text import one_line
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, edits_of
from crewgate.pmo.findings import built_in
from crewgate.pmo.sightings import brought_in, sightings
from crewgate.records.base import Status
from crewgate.records.verdict import Finding

if TYPE_CHECKING:
    from crewgate.analysis.tools.linters import Demand


def loosened_checks(case: Case) -> Iterator[Finding]:
    return _Settings(case).findings()


class _Settings:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._were: dict[str, dict[str, list[Demand]]] = {}
        self._are: dict[str, dict[str, list[Demand]]] = {}
        self._switched_off: dict[str, set[str]] = {}

    def _read(self, edit: Edit) -> Iterator[Finding]:
        self._are[edit.path] = edit.new.demands if edit.new else {}
        # A file that goes with its folder, or a script that goes, leaves no code unchecked.
        folder = edit.path.rpartition("/")[0]
        has_code = not folder or self._case.change.after.entry(folder)
        if edit.old and has_code and (edit.new or not is_script(edit.path)):
            self._were[edit.path] = edit.old.demands
        if edit.old and edit.new:
            added = brought_in(list(sightings(edit, lambda side: side.exemptions)))
            for how, line in {seen.use.name: seen.use.line for seen in added}.items():
                yield self._finding(edit.path, line, how)
            off = (*edit.new.switched_off, *edit.new.exemptions)
            self._switched_off[edit.path] = {use.code for use in off}

    def findings(self) -> Iterator[Finding]:
        for edit in edits_of(self._case, may_set_up_a_check):
            with suppress(Unreadable):
                yield from self._read(edit) if edit.agent else ()
        for path, were in self._were.items():
            for namesakes in were.values():
                yield from self._compare(path, namesakes)

    def _compare(self, path: str, were: list[Demand]) -> Iterator[Finding]:
        name = were[0].name
        are = self._are[path].get(name)
        if not are:  # it may have moved to another file
            moved = (
                (p, demand) for p, found in self._are.items() for demand in found.get(name, ())
            )
            path, best = max(moved, key=lambda pair: pair[1].level, default=(path, None))
            if best is None:
                if not self._is_covered(name, path):
                    yield self._finding(path, None, f"dropping {name}")
                return
            are = [best]
        lost = Counter(was.level for was in were) - Counter(now.level for now in are)
        gained = Counter(now.level for now in are) - Counter(was.level for was in were)
        for was, now in zip(sorted(lost.elements()), sorted(gained.elements()), strict=False):
            if now < was:
                old = next(demand.value for demand in were if demand.level == was)
                new = next(demand for demand in are if demand.level == now)
                what = f"changing {name} from {old} to" if old else f"running {name} in"
                yield self._finding(path, new.line, f"{what} {new.value}")
                return

    def _is_covered(self, name: str, path: str) -> bool:
        """By a wider setting, or by SUPPRESSION, which reports one that is turned off."""
        wider = {"strict"} if name.isidentifier() else set()
        if name.startswith("the rule "):
            wider = {"the rule ALL", *(name[:end] for end in range(len("the rule "), len(name)))}
        is_implied = any(other in found for found in self._are.values() for other in wider)
        return is_implied or name.removeprefix("the rule ") in self._switched_off.get(path, ())

    def _finding(self, path: str, line: int | None, how: str) -> Finding:
        how = one_line(how, 160)
        return built_in(
            "CHECK-WEAKENED",
            Status.RESERVE,
            f"{path} loosens a check by {how}",
            f"mend what the check reports and undo this in {path}, or see that it is wanted",
            path=path,
            line=line,
            agent=self._case.agent_of(path),
            about=how,
        )
