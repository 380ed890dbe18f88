"""Runs the project's code for a search: traced to locate the bug, then with each candidate."""

import re
import shlex
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property

from crewgate.agents.repair.task import Rejection
from crewgate.contracts.models import Settings
from crewgate.crews.examples import script_of
from crewgate.orchestrator.rework.failures import assertion_in
from crewgate.orchestrator.search import variations
from crewgate.orchestrator.search.failing import Failure, StartingCode
from crewgate.records.dossier import CheckResult
from crewgate.sandbox import SandboxCopy
from crewgate.sandbox.tracing import Trace, trace_of

_MEMORY = 4096  # megabytes for a candidate, unless the policy sets a cap
_SUITE_TRACE_SECONDS = 10
_FAILED_TEST = re.compile(r"^(?:FAILED|ERROR) ([^\s\[]+)", re.MULTILINE)


@dataclass
class Trials:
    code: StartingCode
    failure: Failure
    settings: Settings
    failing_anyway: set[str] = field(default_factory=set)  # checks, by name

    @cached_property
    def trace(self) -> Trace:
        """Traces the first failing command, and the passing tests that run within a few seconds."""
        command, seconds = self.failure.results[0].command, self.failure.seconds
        with self._copy({}) as copy:
            trace = trace_of(copy, command, _limit(3 * seconds), self._memory, fails=True)
        suites = [each for each in self.settings.checks.values() if "pytest" in each]
        if not trace.failing or not suites or suites[0] == command:
            return trace
        with self._copy({}) as copy:
            suite = trace_of(copy, suites[0], _SUITE_TRACE_SECONDS, self._memory, fails=False)
        return replace(trace, passing=suite.passing)

    def fault_of(self, changes: Mapping[str, str | None]) -> Rejection | None:
        """Why a candidate is rejected, or None.

        The failing tests run first, then the policy's checks.
        """
        if ran := self.still_failing(self.code.start, changes):
            return Rejection("fails the example", assertion_in(ran.output) or f"it {ran.outcome}")
        for before, seconds in self._checks:
            with self._copy(changes) as copy:
                after = self._run(copy, before, seconds)
            if after.passed:
                continue
            if not self._failed_alike(before, after):
                return Rejection(
                    "breaks a check", assertion_in(after.output) or f"it {after.outcome}"
                )
            self.failing_anyway.add(before.name)
        return None

    def still_failing(self, commit: str, changes: Mapping[str, str | None]) -> CheckResult | None:
        for result in self.failure.results:
            with self._copy(changes, commit) as copy:
                self._narrow(copy, result)
                ran = self._run(copy, result, self.failure.seconds)
            if not ran.passed:
                return ran
        return None

    def doubts_of(self, changes: Mapping[str, str | None]) -> list[str]:
        """Inputs near the example's that the candidate does not cope with."""
        if len(self._variations) < 2:
            return []
        return variations.doubts(self._variations, self._raised_before, self._raised(changes))

    @cached_property
    def _variations(self) -> list[str]:
        script = script_of(self.failure.results[0].command)
        return variations.variations_of(script) if script else []

    @cached_property
    def _raised_before(self) -> dict[int, str]:
        return self._raised({})

    def _raised(self, changes: Mapping[str, str | None]) -> dict[int, str]:
        command, seconds = variations.command_for_all(self._variations), self.failure.seconds
        with self._copy(changes) as copy:
            output = copy.run(command, _limit(3 * seconds), memory=self._memory)[1]
        return variations.exceptions_in(output)

    @cached_property
    def _checks(self) -> list[tuple[CheckResult, float]]:
        """Each check's result and duration without any candidate."""
        timed = []
        for name, command in self.settings.checks.items():
            if self.code.run.seal.is_named_in(command):
                continue
            (result,), seconds = self.code.timed(name, [command])
            timed.append((result, seconds))
            if not result.passed and not self._is_to_be_fixed(result):
                self.code.run.progress.warn(f"the check {name} fails without any change too")
        return timed

    def _is_to_be_fixed(self, result: CheckResult) -> bool:
        return any(each.command == result.command for each in self.failure.results)

    def _failed_alike(self, before: CheckResult, after: CheckResult) -> bool:
        """Whether the check fails as it did without the candidate.

        The verdict still counts that.
        """
        was, now = (set(_FAILED_TEST.findall(each.output)) for each in (before, after))
        is_same = before.exit_code == after.exit_code and now <= was
        return is_same and not self._is_to_be_fixed(before)

    def _narrow(self, copy: SandboxCopy, result: CheckResult) -> None:
        """If the failing command is a whole suite, runs only its failed tests.

        The checks run the rest.
        """
        failed = (test for test in _FAILED_TEST.findall(result.output) if "::" in test)
        tests = {test.rpartition("::")[2] for test in failed}
        if tests and result.command in self.settings.checks.values():
            copy.variables["PYTEST_ADDOPTS"] = shlex.join(["-x", "-k", " or ".join(sorted(tests))])

    def _run(self, copy: SandboxCopy, like: CheckResult, seconds: float) -> CheckResult:
        timeout = min(_limit(seconds), self.settings.timeout)
        exit_code, output = copy.run(like.command, timeout, memory=self._memory)
        return like.model_copy(update={"exit_code": exit_code, "output": output})

    def _copy(
        self, changes: Mapping[str, str | None], commit: str | None = None
    ) -> AbstractContextManager[SandboxCopy]:
        run, commit = self.code.run, commit or self.code.start
        return run.sandbox.copy_of(commit, changes, setup_of=run.journal.base)

    @property
    def _memory(self) -> int:
        return self.settings.memory or _MEMORY


def _limit(seconds: float) -> float:
    """The time limit for a command that took `seconds` before: a candidate may loop for ever."""
    return 5 + 3 * seconds
