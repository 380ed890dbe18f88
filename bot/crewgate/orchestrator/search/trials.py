"""Runs the project's code for a search: traced to locate the bug, then with each candidate."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from msgspec import structs

from crewgate.agents.task.assignment import Changes, Rejection
from crewgate.analysis.tools.failures import compare
from crewgate.orchestrator.search.failing import Failure, StartingCode
from crewgate.orchestrator.search.neighbours import Neighbours
from crewgate.orchestrator.team.assignments import assertion_in
from crewgate.records.dossier import CheckResult
from crewgate.records.search import OtherInput
from crewgate.sandbox import SandboxCopy
from crewgate.sandbox.tracing import Trace, trace_of

_SUITE_TRACE_SECONDS = 10
_FAILED_TEST = re.compile(r"^(?:FAILED|ERROR) \S+::([^\s\[:]+)", re.MULTILINE)


@dataclass
class Trials:
    code: StartingCode
    failure: Failure
    neighbours: Neighbours

    @cached_property
    def trace(self) -> Trace:
        """Traces the first failing command, and the passing tests that run within a few seconds."""
        command, seconds = self.failure.results[0].command, self.failure.seconds
        with self.code.copy({}) as copy:
            trace = trace_of(copy, command, _limit(3 * seconds), self.code.memory, fails=True)
        suites = [check for check in self.code.checks.values() if "pytest" in check]
        # Where one function ran, the tests have nothing to choose between.
        if len(trace.calls) < 2 or not suites or suites[0] == command:
            return trace
        with self.code.copy({}) as copy:
            suite = trace_of(copy, suites[0], _SUITE_TRACE_SECONDS, self.code.memory, fails=False)
        return replace(trace, passing=suite.passing)

    @contextmanager
    def bench(self) -> Iterator["KeptCopy"]:
        with self.code.copy({}) as copy:
            yield KeptCopy(self, copy)

    def still_failing(self, copy: SandboxCopy) -> CheckResult | None:
        for result in self.failure.results:
            # Of a whole suite, only the failed tests run here. The checks run the rest.
            tests = sorted(set(_FAILED_TEST.findall(result.output)))
            is_suite = tests and result.command in self.code.checks.values()
            options = ["-x", "-k", " or ".join(tests)] if is_suite else []
            if not (ran := self._run(copy, result, self.failure.seconds, options)).passed:
                return ran
        return None

    def broken_check(self, changes: Changes) -> CheckResult | None:
        """The first of the policy's checks that fails in a way that it did not before."""
        to_be_fixed = {result.command for result in self.failure.results}
        for name, command in self.code.checks.items():
            (before,), seconds = self.code.timed(name, [command])
            with self.code.copy(changes) as copy:
                after = self._run(copy, before, seconds, ["-x"] if before.passed else [])
            is_as_before = command not in to_be_fixed and after.exit_code == before.exit_code
            if not after.passed and (not is_as_before or compare(before, after).kind == "worse"):
                return after
        return None

    def _run(
        self, copy: SandboxCopy, like: CheckResult, seconds: float, pytest_options: Sequence[str]
    ) -> CheckResult:
        timeout = min(_limit(seconds), self.code.run.policy.settings.timeout)
        copy.variables["PYTEST_ADDOPTS"] = shlex.join(pytest_options)
        exit_code, output = copy.run(like.command, timeout, memory=self.code.memory)
        return structs.replace(like, exit_code=exit_code, output=output)


@dataclass
class KeptCopy:
    """One copy for all candidates: most fail the example sooner than a copy is made."""

    trials: Trials
    copy: SandboxCopy
    _written: Changes = field(default_factory=dict)

    def fault_of(self, changes: Changes) -> Rejection | None:
        self._write(changes)
        ran = self.trials.still_failing(self.copy)
        if not ran:  # it may have passed on what an earlier candidate left behind
            with self.trials.code.copy(changes) as fresh:
                ran = self.trials.still_failing(fresh)
        if ran:
            return Rejection("fails the example", _said(ran))
        broken = self.trials.broken_check(changes)
        return Rejection("breaks a check", _said(broken)) if broken else None

    def differences(self, changes: Changes) -> list[OtherInput]:
        self._write(changes)
        neighbours = self.trials.neighbours
        return neighbours.differences(neighbours.after(self.copy), changes)

    def screened(
        self, path: str, versions: Sequence[str], seconds: float
    ) -> dict[str, list[OtherInput]]:
        self._write({})
        neighbours = self.trials.neighbours
        return {
            versions[number]: neighbours.differences(after, {path: versions[number]})
            for number, after in neighbours.under(self.copy, path, versions, seconds).items()
        }

    def _write(self, changes: Changes) -> None:
        code = self.trials.code
        undone = {path: code.text(path) or None for path in self._written}
        base = code.run.seal.visible(code.run.journal.base)
        code.run.sandbox.write(self.copy, base, {**undone, **changes})
        self._written = changes


def _said(result: CheckResult) -> str:
    return assertion_in(result.output) or f"it {result.outcome}"


def _limit(seconds: float) -> float:
    """The time limit for a command that took `seconds` before: a candidate may loop for ever."""
    return 5 + 3 * seconds
