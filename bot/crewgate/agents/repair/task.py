"""What an agent is given to search for a fix."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from crewgate.records.search import Result
from crewgate.sandbox.tracing import Trace


@dataclass(frozen=True)
class Rejection:
    result: Result
    output: str


@dataclass(frozen=True)
class Repair:
    output: str  # of the command that fails
    failure: str  # the lines of it that say what went wrong
    trace: Trace
    fault_of: Callable[[Mapping[str, str | None]], Rejection | None]  # tests a candidate's files
    # Warnings about a candidate that passes.
    doubts_of: Callable[[Mapping[str, str | None]], list[str]]
    samples: int
    say: Callable[[str], None]
