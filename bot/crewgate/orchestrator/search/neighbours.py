"""Runs the old and the new code on inputs other than the example's, and compares the results.

Nobody knows the right result for such an input. So a change is only shown, unless it is one that
the example cannot account for: that is a doubt.
"""

import builtins
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from crewgate.analysis.code.symbols import symbols_in
from crewgate.base.text import one_line
from crewgate.orchestrator.search import variations
from crewgate.orchestrator.search.failing import StartingCode
from crewgate.orchestrator.state.commit_messages import safe
from crewgate.records.search import OtherInput
from crewgate.sandbox import SandboxCopy
from crewgate.sandbox.calls import CallProbe, Observations, Observed, observe

_MOST_VARIED = 48
_MOST_BORROWED = 24  # for each function that the example calls
_SECONDS = 10  # for the old code. An input that it did not reach in that time is not compared
_SHOWN_CHARACTERS = 200
_NO_RESULT = Observed("NoResultInTime", "", raised=True)


@dataclass
class Neighbours:
    code: StartingCode
    scripts: Sequence[str]  # in Python, that show the bug

    @cached_property
    def examples(self) -> list[CallProbe]:
        return [probe for script in self.scripts for probe in variations.probes_in(script)]

    @cached_property
    def before(self) -> Observations:
        """The inputs that give the old code the same result twice, the example's first."""
        if not self.examples:
            return {}
        varied = variations.varied(self.examples)[:_MOST_VARIED]
        probes = list(dict.fromkeys([*self.examples, *varied, *self._borrowed]))
        with self.code.copy({}) as copy:
            twice = observe(
                copy, probes, _SECONDS, self.code.memory, versions=[None, None], is_traced=True
            )
        first, second = twice.get(0, {}), twice.get(1, {})
        return {probe: result for probe, result in first.items() if second.get(probe) == result}

    @property
    def count(self) -> int:
        return len(self.before.keys() - set(self.examples))

    def after(self, copy: SandboxCopy) -> Observations:
        if not self.before:
            return {}
        return observe(copy, list(self.before), 3 * _SECONDS, self.code.memory).get(0, {})

    def under(
        self, copy: SandboxCopy, path: str, versions: Sequence[str], seconds: float
    ) -> dict[int, Observations]:
        """The results under each version of the file that passes the example."""
        if not (self.before and versions):
            return {}
        probes, memory = list(self.before), self.code.memory
        found = observe(
            copy, probes, seconds, memory, path=path, versions=versions, must_pass=self.scripts
        )
        return {version: results for version, results in found.items() if results}

    def differences(
        self, after: Observations, changes: Mapping[str, str | None]
    ) -> list[OtherInput]:
        """The inputs whose results differ or are in doubt, the doubts first."""
        pairs = {probe: (old, after.get(probe, _NO_RESULT)) for probe, old in self.before.items()}
        own = (pairs.pop(probe) for probe in self.examples if probe in pairs)
        mended = [(old, new) for old, new in own if old != new]
        changed = set(self._lines_of_changed_functions(changes))
        found = [
            OtherInput(
                input=_shown(variations.label(probe, self.examples)),
                before=_shown(old),
                after=_shown(new),
                worked=not old.raised,
                doubt=doubt,
            )
            for probe, (old, new) in pairs.items()
            if not (old.is_own_check or new.is_own_check)  # it holds the example's expectation
            if (doubt := _doubt(old, new, mended, changed, probe in self._documented))
            or _differs(old, new)
        ]
        return sorted(found, key=lambda each: (not each.doubt, not each.worked))

    @cached_property
    def _borrowed(self) -> dict[CallProbe, str]:
        """The example with the arguments that the project gives to its calls, each by its line."""
        run, found = self.code.run, dict[CallProbe, str]()
        if run.sandbox.problem:  # nobody meant the calls in a manual to run on this machine
            return found
        commit, probe = run.seal.visible(self.code.start), self.examples[0]
        for name in sorted(variations.names_called(probe) - set(dir(builtins))):
            text = run.repository.optional("grep", "-hIF", "-e", f"{name}(", commit, "--") or ""
            # The tests' own calls are pinned already, and those of a `>>>` session may not be.
            lines = sorted(text.splitlines(), key=lambda line: ">>>" not in line)
            others = ((variations.with_arguments_in(line, name, probe), line) for line in lines)
            for other, line in islice(((p, line) for p, line in others if p), _MOST_BORROWED):
                found.setdefault(other, line)
        return found

    @cached_property
    def _documented(self) -> set[CallProbe]:
        """The inputs that are a whole line of a `>>>` session."""
        return {
            probe
            for probe, line in self._borrowed.items()
            if line.replace('"', "'").split() == [">>>", *probe.expression.split()]
        }

    def _lines_of_changed_functions(
        self, changes: Mapping[str, str | None]
    ) -> Iterator[tuple[str, int]]:
        for path, text in changes.items():
            for symbol in symbols_in(path, self.code.text(path)):
                if symbol.kind == "function" and symbol.text not in (text or ""):
                    yield from ((path, line) for line in symbol.lines)


def _differs(old: Observed, new: Observed) -> bool:
    """An error that is only worded otherwise does not."""
    return old.kind != new.kind if old.raised and new.raised else old != new


def _doubt(
    old: Observed,
    new: Observed,
    mended: Sequence[tuple[Observed, Observed]],
    changed: set[tuple[str, int]],
    is_documented: bool,
) -> str | None:
    """`mended` has the example's own results, before and after."""
    if new.crash and any(new == was for was, _ in mended):
        return "it crashes as the example did"
    if old.raised or old == new:
        return None
    if new.raised:
        return None if any(new.kind == now.kind for _, now in mended) else "it worked before"
    if is_documented:
        return "the project's docs show this call"
    if not mended:
        return None
    if all(was.raised for was, _ in mended):
        return "it never raised, as the example did"
    if new.kind != old.kind and all(new.kind not in (was.kind, now.kind) for was, now in mended):
        return "its result has another type"
    way, ways = old.lines & changed, [was.lines & changed for was, _ in mended]
    is_far = all(way - other and other - way for other in ways)
    return "it takes another branch than the example" if is_far else None


def _shown(value: object) -> str:
    return one_line(safe(str(value)), _SHOWN_CHARACTERS)
