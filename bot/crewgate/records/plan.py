"""A story's plan: what counts as done, and what is settled before the work starts."""

from typing import Literal

from crewgate.records.base import Record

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


class Break(Record):
    """A change that callers will have to follow."""

    path: str
    name: str | None = None  # none: the whole file goes
    change: str


class StoryPlan(Record):
    criteria: list[Criterion]
    signatures: list[str] = []  # that owners build against
    moves: list[Move] = []
    renames: list[Rename] = []
    packages: list[Package] = []
    breaks: list[Break] = []


class Claim(Record):
    """An agent's word on a criterion. The judge checks a proof, and believes an omission."""

    criterion: int
    proof: str | None = None  # a test as `path::name`, or a file
    omission: str | None = None  # why it is not done


class TriedTest(Record):
    """What a test, or a whole file of tests, did with the change and without it."""

    test: str  # as it was cited
    passes: bool = False
    fails_on_base: bool = False
    # Why crewgate could not find out. It is no fact about the test.
    not_measured: str | None = None
