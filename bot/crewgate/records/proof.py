"""What shows that a change's tests pin it, and what is asked of the sandbox to find out."""

from typing import Literal

from crewgate.records.base import Record


class ProofRequest(Record):
    check: str
    paths: list[str]  # the changed source whose lines are to be measured
    seconds: int | None = None  # none: it follows the suite's own time


class CitedTests(Record):
    """Those that are to be tried with the change and without it, as `path` or `path::name`."""

    tests: list[str]
    check: str | None = None  # the one that the policy says runs the tests


class NewTest(Record):
    """One that the change adds, or gives more to assert."""

    path: str
    line: int
    name: str
    problem: Literal["flaky", "not run"] | None = None


class MissedFault(Record):
    """A fault that no test noticed."""

    line: int
    old: str  # empty: `new`, which the change removed, was put back
    new: str | None = None  # none: the statement was dropped


class MeasuredFile(Record):
    """Each changed statement is in one of the lists, by its first line."""

    path: str
    proved: list[int] = []  # tests run it, and fail on every mutant of it
    not_run: list[int] = []
    survivors: list[MissedFault] = []
    not_reached: list[int] = []  # within the time budget
    not_measured: str | None = None  # why, and then the lists are empty


class Proof(Record):
    check: str
    seconds: int  # the time budget
    files: list[MeasuredFile] = []  # those whose code changed
    new_tests: list[NewTest] = []
    # Of the changed test files, the first tests that fail on the base's code. For a runner that
    # does not name its tests, the check. None: they were not run there.
    failing_on_base: list[str] | None = None
    flaky: list[str] = []  # the first of them
    mutants: int = 0  # that were run
    not_measured: str | None = None  # why crewgate could not watch the tests at all

    @property
    def summary(self) -> str:
        """For the line of the verdict that says what it rests on."""
        proved = sum(len(file.proved) for file in self.files)
        gaps = sum(len([*file.not_run, *file.survivors, *file.not_reached]) for file in self.files)
        said = []
        if total := proved + gaps:
            said.append(f"tests pin {proved} of {total} changed lines")
        if self.failing_on_base:
            said.append("tests fail without the change")
        if paths := [file.path for file in self.files if file.not_measured]:
            more = f" and {len(paths) - 1} more" if paths[1:] else ""
            said.append(f"lines were not measured in {paths[0]}{more}")
        return ", ".join(said) or "no changed line needs a test"
