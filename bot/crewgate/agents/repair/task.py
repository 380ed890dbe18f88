"""What an agent is given to search for a fix."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from crewgate.records.search import OtherInput, Result
from crewgate.sandbox.tracing import Trace

Changes = Mapping[str, str | None]  # by path; None removes the file


@dataclass(frozen=True)
class Rejection:
    result: Result
    output: str


class Bench(Protocol):
    """Where candidates are tested."""

    def fault_of(self, changes: Changes) -> Rejection | None:
        """The failing commands run first, then the policy's checks."""
        ...

    def differences(self, changes: Changes) -> list[OtherInput]:
        """The inputs, other than the example's, whose results change or are in doubt."""
        ...

    def screened(
        self, path: str, versions: Sequence[str], seconds: float
    ) -> dict[str, list[OtherInput]]:
        """The versions of a Python file that pass the example, each with its differences."""
        ...


@dataclass(frozen=True)
class Repair:
    output: str  # of the command that fails
    failure: str  # the lines of it that say what went wrong
    trace: Trace
    bench: Callable[[], AbstractContextManager[Bench]]
    samples: int
    say: Callable[[str], None]
