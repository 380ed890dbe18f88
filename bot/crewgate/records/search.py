"""Where a search for a bug's fix looked, and what it tried."""

from typing import Literal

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

    @property
    def summary(self) -> str:
        results = ", ".join(f"{result}: {count}" for result, count in self.samples.items())
        return f"{self.function} at {self.path}:{self.line} ({results or 'not tried'})"


class Search(Record):
    examples: list[int] = []  # the story's examples that failed, counted from 0
    places: list[Place] = []
    fixed: str | None = None  # the function
    failing_anyway: list[str] = []  # the checks that fail alike with the fix and without it

    @property
    def summary(self) -> str:
        return "\n".join(place.summary for place in self.places)
