"""What is learnt of a run of tests, whichever runner made it."""

from crewgate.records.base import Record


class RunFact(Record):
    """One line of a hook's report. A test is named `path::name`."""

    family: str
    started: bool = False  # a runner whose tests can be chosen
    failed: bool = False  # a runner, as a whole
    test: str | None = None
    passed: bool | None = None  # none: skipped
    cause: str | None = None  # of a test's failure
    probe: int | None = None
    by: str | None = None


def file_of(test: str) -> str:
    return test.partition("::")[0]
