"""Tests each candidate once, and remembers the ones that pass."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from crewgate.agents.repair.requests import Changes
from crewgate.agents.repair.sites import Site
from crewgate.agents.repair.task import Repair
from crewgate.agents.reply.fences import fenced
from crewgate.agents.workspace import Workspace
from crewgate.records.search import Result
from crewgate.text import shorten

_TOKEN = re.compile(r"\w+|\S")
_COMMENT = re.compile(r"\s+(?:#|//) [^'\"]*$")
_SHORTEST_TELLING_VALUE = 3  # characters; comparing with "" or 0 is an edge case, not hard-coding
_MISS_SIZE = 500


@dataclass(frozen=True)
class Survivor:
    site: Site
    changes: Changes
    doubts: Sequence[str]
    size: int  # tokens added and removed


@dataclass
class Candidates:
    repair: Repair
    workspace: Workspace
    survivors: list[Survivor] = field(default_factory=list)
    _seen: set[tuple[str, ...]] = field(default_factory=set)

    @property
    def best(self) -> Survivor | None:
        return min(self.survivors, key=lambda each: (len(each.doubts), each.size), default=None)

    def try_out(self, site: Site, changes: Changes) -> Result:
        diff = [line for path, text in changes.items() for line in self._diff(path, text)]
        key = tuple(_COMMENT.sub("", line).replace("'", '"') for line in diff)
        if not changes or key in self._seen:
            return "repeat"
        self._seen.add(key)
        removed, added = ("\n".join(row[1:] for row in diff if row[0] == sign) for sign in "-+")
        if _compares_with_the_input(site, added):
            return "hard-coded"
        if fault := self.repair.fault_of(changes):
            described = _described(diff, fault.output)
            if fault.result == "breaks a check":
                site.near_miss = described
            else:
                site.miss = described
            return fault.result
        doubts = self.repair.doubts_of(changes)
        if doubts:
            site.near_miss = _described(diff, doubts[0])
        self.survivors.append(Survivor(site, changes, doubts, _distance(removed, added)))
        return "passes"

    def _diff(self, path: str, text: str | None) -> list[str]:
        old, new = ((each or "").splitlines() for each in (self.workspace.text(path), text))
        return list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]


def _compares_with_the_input(site: Site, added: str) -> bool:
    values = (each.strip("'\"") for each in site.call.arguments.values()) if site.call else ()
    return any(
        re.search(rf"==\s*['\"]?{re.escape(value)}(?![\w.])", added)
        for value in values
        if len(value) >= _SHORTEST_TELLING_VALUE
        and value not in (*_TOKEN.findall(site.function.text), "None", "True", "False")
    )


def _described(diff: Sequence[str], output: str) -> str:
    lines = "\n".join(line for line in diff if not line.startswith("@@"))
    tried, said = (shorten(each, _MISS_SIZE) for each in (lines, output))
    return f"This change was tried, and is wrong:\n{fenced(tried, 'diff')}\n{fenced(said)}"


def _distance(old: str, new: str) -> int:
    matcher = difflib.SequenceMatcher(None, _TOKEN.findall(old), _TOKEN.findall(new), False)
    changed = (each for each in matcher.get_opcodes() if each[0] != "equal")
    return sum(end - start + last - first for _, start, end, first, last in changed)
