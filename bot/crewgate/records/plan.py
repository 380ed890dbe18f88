"""A story's plan: what counts as done, and what is settled before the work starts."""

from collections.abc import Sequence
from typing import Literal

from crewgate.records.base import Record

PLANNED = "planned: "  # starts the `about` of a finding on a break that the plan declares

# A test that fails on the base; one that shows that behaviour was kept; or changed files.
ShownBy = Literal["new test", "kept test", "files"]


class Criterion(Record):
    """One thing that the story asks for."""

    number: int
    text: str
    bullet: int | None = None  # the story's bullet that it comes from, counted from 1
    agent: str | None = None  # who builds it
    shown_by: ShownBy | None = None  # none: nobody planned it
    files: list[str] = []  # with "files": each must change


class Part(Record):
    """What one owner does for the story."""

    agent: str
    description: str
    files: list[str]  # that it is expected to write


class Package(Record):
    name: str
    manifest: str  # the file that will declare it


class Move(Record):
    old: str
    new: str


class Rename(Record):
    path: str  # that defines it
    old: str  # as `function` or `Class.method`
    new: str  # the last part alone


class PlannedBreak(Record):
    """A change that callers will have to follow."""

    path: str
    name: str | None = None  # none: the whole file goes
    change: str

    @property
    def about(self) -> str:
        return f"{PLANNED}{self.name or 'all'} in {self.path}: {self.change}"


class StoryPlan(Record):
    criteria: list[Criterion]
    parts: list[Part] = []
    signatures: list[str] = []  # that owners build against
    moves: list[Move] = []
    renames: list[Rename] = []
    packages: list[Package] = []
    breaks: list[PlannedBreak] = []

    def part_of(self, agent: str) -> Part | None:
        return next((part for part in self.parts if part.agent == agent), None)

    @property
    def all_breaks(self) -> list[PlannedBreak]:
        """With those that its renames and moves make."""
        renamed = [
            PlannedBreak(path=rename.path, name=rename.old, change=f"renamed {rename.new}")
            for rename in self.renames
        ]
        moved = [PlannedBreak(path=move.old, change=f"moved to {move.new}") for move in self.moves]
        return [*renamed, *moved, *self.breaks]


def criteria_of(plan: StoryPlan | None, title: str, bullets: Sequence[str]) -> list[Criterion]:
    """The plan's, and one for each bullet that it leaves out. With neither, the story is one."""
    criteria = list(plan.criteria) if plan else []
    covered = {criterion.bullet for criterion in criteria}
    for bullet, text in enumerate(bullets, 1):
        if bullet not in covered:
            criteria.append(Criterion(number=len(criteria) + 1, text=text, bullet=bullet))
    return criteria or [Criterion(number=1, text=title)]


class Claim(Record):
    """An agent's word on a criterion. The judge checks a proof, and believes an omission."""

    criterion: int
    proof: str | None = None  # a test as `path::name`, or a file
    omission: str | None = None  # why it is not done


class CheckedCriterion(Record):
    """A criterion, as the verdict lists it."""

    number: int
    text: str
    proofs: list[str] = []  # each a phrase; none if it is not met
    problem: str | None = None


class TriedTest(Record):
    """What a test, or a whole file of tests, did with the change and without it."""

    test: str  # as it was cited
    passes: bool = False
    fails_on_base: bool = False
    # Why crewgate could not find out. It is no fact about the test.
    not_measured: str | None = None
