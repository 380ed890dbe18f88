"""Where a search for a bug's fix looked, and what it tried."""

from typing import Literal

from crewgate.base.text import counted
from crewgate.records.base import Record

Result = Literal[
    "passes", "fails the example", "breaks a check", "hard-coded", "repeat", "unusable"
]


class Place(Record):
    path: str
    line: int
    function: str
    reasons: list[str] = []  # for its rank
    samples: dict[Result, int] = {}
    patterns: int | None = None  # the candidates that a program made

    @property
    def summary(self) -> str:
        counts = [("patterns", self.patterns), *self.samples.items()]
        results = ", ".join(f"{result}: {count}" for result, count in counts if count)
        return f"{self.function} at {self.path}:{self.line} ({results or 'not tried'})"


class OtherInput(Record):
    """An input other than the example's, with what the old and the new code give."""

    input: str
    before: str
    after: str
    worked: bool  # the old code raised nothing
    doubt: str | None = None  # why the example cannot account for it

    @property
    def summary(self) -> str:
        was = f"gave {self.before}, and now" if self.before != self.after else "still"
        return f"{self.input} {was} gives {self.after}" + (f": {self.doubt}" if self.doubt else "")


class Compared(Record):
    """The old and the new code, run on other inputs."""

    inputs: int
    differing: int
    shown: list[OtherInput] = []  # the first of those that differ or are in doubt

    @property
    def summary(self) -> str:
        return f"Of {counted(self.inputs, 'other input')}, {self.differing} changed"


class Search(Record):
    examples: list[int] = []  # the story's examples that failed, counted from 0
    places: list[Place] = []
    fixed: str | None = None  # the function
    by_pattern: bool | None = None  # a program wrote the fix, and no model
    compared: Compared | None = None
    failing_anyway: list[str] | None = None  # only in stored records

    @property
    def summary(self) -> str:
        return "\n".join(place.summary for place in self.places)
