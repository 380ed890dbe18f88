"""Tests each candidate once, and remembers the ones that pass."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from crewgate.agents.repair.patterns import versions_of
from crewgate.agents.repair.sites import Site
from crewgate.agents.reply.fences import fenced
from crewgate.agents.task.assignment import Bench, Changes
from crewgate.agents.task.workspace import Workspace
from crewgate.base.text import shorten
from crewgate.records.search import OtherInput, Result

_TOKEN = re.compile(r"\w+|\S")
_COMMENT = re.compile(r"\s+(?:#|//) [^'\"]*$")
_SHORTEST_TELLING_VALUE = 3  # characters; comparing with "" or 0 is an edge case, not hard-coding
_MISS_SIZE = 500
_PATTERN_SECONDS = 8  # for each function
_PATTERNS_CHECKED = 3  # of each function: the checks take far longer than the example


@dataclass(frozen=True)
class Candidate:
    site: Site
    changes: Changes
    differences: Sequence[OtherInput]
    size: int  # tokens added and removed
    by_pattern: bool = False

    @property
    def doubts(self) -> list[OtherInput]:
        return [each for each in self.differences if each.doubt]

    @property
    def cost(self) -> tuple[int, int, int]:
        """The best candidate changes the fewest results of inputs that worked."""
        return len(self.doubts), sum(each.worked for each in self.differences), self.size


@dataclass
class Candidates:
    bench: Bench
    workspace: Workspace
    survivors: list[Candidate] = field(default_factory=list)
    _seen: set[tuple[str, ...]] = field(default_factory=set)

    @property
    def best(self) -> Candidate | None:
        return min(self.survivors, key=lambda each: each.cost, default=None)

    def try_out(self, site: Site, changes: Changes) -> Result:
        diff = self._diff(changes)
        key = tuple(_COMMENT.sub("", line).replace("'", '"') for line in diff)
        if not changes or key in self._seen:
            return "repeat"
        self._seen.add(key)
        if _compares_with_the_input(site, _side(diff, "+")):
            return "hard-coded"
        if fault := self.bench.fault_of(changes):
            described = _described(diff, fault.output)
            if fault.result == "breaks a check":
                site.near_miss = described
            else:
                site.miss = described
            return fault.result
        survivor = Candidate(site, changes, self.bench.differences(changes), _size(diff))
        if survivor.doubts:
            site.near_miss = _described(diff, survivor.doubts[0].summary)
        self.survivors.append(survivor)
        return "passes"

    def try_patterns(self, site: Site) -> None:
        """Many pass one example by chance, so only those that raise no doubt may survive."""
        path, file = site.function.path, self.workspace.text(site.function.path) or ""
        if site.listing.language != "python" or not site.is_entered:
            return
        values = site.call.arguments if site.call else {}
        versions = versions_of(file, site.function, site.suspect_line_numbers, values)
        site.patterns = len(versions)
        passing = [
            Candidate(site, {path: text}, found, _size(self._diff({path: text})), by_pattern=True)
            for text, found in self.bench.screened(path, versions, _PATTERN_SECONDS).items()
            if not any(each.doubt for each in found)
        ]
        best = sorted(passing, key=lambda each: each.cost)[:_PATTERNS_CHECKED]
        self.survivors += islice((c for c in best if not self.bench.fault_of(c.changes)), 1)

    def _diff(self, changes: Changes) -> list[str]:
        diff = []
        for path, text in changes.items():
            old, new = ((each or "").splitlines() for each in (self.workspace.text(path), text))
            diff += list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]
        return diff


def _side(diff: Sequence[str], sign: str) -> str:
    return "\n".join(row[1:] for row in diff if row[0] == sign)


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


def _size(diff: Sequence[str]) -> int:
    old, new = (_TOKEN.findall(_side(diff, sign)) for sign in "-+")
    matcher = difflib.SequenceMatcher(None, old, new, False)
    changed = (each for each in matcher.get_opcodes() if each[0] != "equal")
    return sum(end - start + last - first for _, start, end, first, last in changed)
