"""Tells tests that pass every time from those that are flaky, or need other tests to run first."""

import time
from collections.abc import Iterator

from crewgate.sandbox.proof.runner import HarnessFailure, SuiteRunner

_MOST_REPEATS = 4
_SHARE_FOR_REPEATS = 0.05  # of the budget, after the first


class Clock:
    """The time budget."""

    def __init__(self, seconds: int) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    def repeats(self) -> Iterator[None]:
        """One turn, and more while they are cheap."""
        last = time.monotonic() + self.seconds * _SHARE_FOR_REPEATS
        for _ in range(_MOST_REPEATS):
            yield
            if time.monotonic() > last:
                return


class Steadiness:
    """Use it only while the copy holds the change's own code."""

    def __init__(self, runner: SuiteRunner, clock: Clock) -> None:
        self._runner = runner
        self._clock = clock
        self._steady: set[str] = set()
        self.flaky: set[str] = set()

    def steady(self, tests: set[str]) -> set[str] | None:
        """Those of `tests` that pass each time that they run by themselves. None: out of time."""
        unknown = tests - self._steady - self.flaky
        for _ in self._clock.repeats():
            if not unknown:
                break
            run = self._runner.run(self._clock.left, tests=unknown)
            if run.exit_code is None:
                return None
            if not run.seen:
                raise HarnessFailure(f"the check ran no test when it was repeated: {run.cause}")
            self.flaky |= unknown - run.passed
            unknown &= run.passed
        self._steady |= unknown
        return tests & self._steady
