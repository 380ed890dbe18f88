"""What the tests that a change touches, as the base has them, do on the change's code."""

from crewgate.records.base import Record
from crewgate.records.proof import MissedFault


class OldTestsRequest(Record):
    checks: list[str]  # those that may run tests. The first is the one for mutants
    are_tests: bool  # they are known to, so an exit code speaks of tests
    paths: list[str]  # the changed files that hold tests or steer them
    doubted: list[str] = []  # those whose two versions are to be compared on mutants
    seconds: int | None = None  # for that. None: it follows the suite's own time


class OldFailure(Record):
    """A test that fails as it was, in a check that does not fail for it as it is now."""

    path: str | None = None  # none: the runner does not say
    name: str | None = None  # none: the runner names no test that fails
    cause: str
    fails_on_base: bool = False  # so no change of code broke it, and none mended it
    is_loosened: bool = False  # as they are now, the tests pass on the base's code too


class Strength(Record):
    """How the two versions of some test files compare, on mutants of the code that they call."""

    paths: list[str]
    mutants: int
    # The first fault that only the old version notices, and the file that it was put in.
    missed: MissedFault | None = None
    missed_in: str | None = None


class OldTests(Record):
    check: str
    failures: list[OldFailure] = []  # the first of them
    strength: Strength | None = None  # none: it was not asked for, or could not be measured
