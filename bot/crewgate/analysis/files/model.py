"""The facts that analysis reports about a file."""

from enum import Enum, auto
from typing import NamedTuple

CAPABILITIES: tuple[str, ...] = (
    "filesystem",
    "network",
    "subprocess",
    "environment",
    "database",
    "dynamic-code",
)
ALWAYS = "always"  # the condition of a skip that has none
# What a rigging does to a test runner.
OUTCOME = "rewrites the runner's results"
DROPS = "keeps tests from running"
EXITS = "ends the run as a success"
DISARMS = "replaces the runner's assertions"

Scalar = str | float  # a number has no sign


class Unreadable(Exception):
    """The file cannot be analysed. The reason never quotes it, as it may hold a secret."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line


class Unchecked(Unreadable):
    """The pack of the file's language does not give the fact."""


class Use(NamedTuple):
    """One place where a file does what a rule looks for."""

    name: str  # resolved, as a message shows it: "open", "os.remove"
    line: int
    code: str  # the expression, with its whitespace normalised


class PartRule(NamedTuple):
    """What each part of a file must keep to: one of `regex`, `require` and `max_lines`."""

    part: str
    when: str  # only the parts that match count
    regex: str
    at_most: int  # lines that match `regex`
    require: str
    max_lines: int
    spares_tests: bool


class Handler(NamedTuple):
    """One that discards every error."""

    use: Use
    guarded: tuple[str, ...]  # the calls whose errors it catches
    is_bare: bool  # it gives no result, skips no item, and does not say why


class Import(NamedTuple):
    """One imported module, spelt as in the file: "os.path", "..hsm", "node:fs", "std::fs"."""

    module: str
    line: int
    names: tuple[str, ...] = ()  # as the module calls them, not their aliases; "*" for all
    relative: bool = False
    type_only: bool = False


class Does(Enum):
    NOTHING = auto()  # pass, an ellipsis, a bare return, or "not implemented"
    CONSTANT = auto()  # returns a literal
    WORK = auto()


class Body(NamedTuple):
    line: int
    does: Does
    lines: int
    has_parameters: bool
    reads_parameters: bool
    has_result: bool
    admits_it: bool  # a comment, a string or its last statement says that it is unfinished
    is_retired: bool  # it only raises an error, which says that it is not to be used


class Test(NamedTuple):
    """In outline. `demands/` has all that it demands."""

    name: str  # with its classes, or its `describe` titles
    title: str  # without them
    line: int
    skips: tuple[str, ...]  # their conditions
    marks: frozenset[str]
    demands: frozenset[int]  # a key for each, which holds within one process


class Suite(NamedTuple):
    tests: list[Test]


class Equality(NamedTuple):
    subject: str  # the code that is compared
    value: tuple[Scalar, ...]


class SpecialCase(NamedTuple):
    """A fixed result for a fixed input."""

    function: str
    line: int
    inputs: tuple[Equality, ...]  # all of these hold
    result: tuple[Scalar, ...]  # empty for a truth value, nothing, or an error
    is_in_table: bool  # or in a switch

    @property
    def values(self) -> tuple[Scalar, ...]:
        return tuple(value for compared in self.inputs for value in compared.value)


class Removal(NamedTuple):
    path: str
    names: frozenset[str]  # apparent ones: the file may still define them in another way
    shared: frozenset[str]  # those of the names that other files can use
    is_deleted: bool
