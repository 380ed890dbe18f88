"""What a test's own code defines, and what one run through a test has met."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from crewgate.analysis.demands.forms import CodeForm
from crewgate.analysis.demands.terms import Term, Value, name

UNREACHED = Term("unreached")  # the demand of a plain `fail()`
SELF = name("self")


class Asserted(NamedTuple):
    condition: Term
    guards: frozenset[Term]  # it is checked only if all of these hold
    line: int
    steps: int  # how many of the test's steps come before it
    mocks: frozenset[str]
    is_routine: bool  # it only checks that a step which sets the scene has worked


@dataclass
class Walk:
    demands: list[Asserted] = field(default_factory=list)
    steps: list[Term] = field(default_factory=list)  # calls that are made for their effect
    calls: list[Term] = field(default_factory=list)  # all those of unknown code
    skips: list[str] = field(default_factory=list)
    mocks: frozenset[str] = frozenset()
    branches: list[Term] = field(default_factory=list)  # the conditions around this place
    exits: list[tuple[str, Term]] = field(default_factory=list)  # what ends each, and what it needs
    changed: dict[int, Term] = field(
        default_factory=dict
    )  # collections that unknown code was given
    fixtures: dict[str, Value] = field(default_factory=dict)
    line: int = 0
    undo: list[Callable[[], object]] = field(default_factory=list)  # so that no test sees another's

    def write(self, names: dict[str, Value], key: str, value: Value) -> None:
        undo = partial(names.__setitem__, key, names[key]) if key in names else None
        self.undo.append(undo or partial(names.pop, key, None))
        names[key] = value

    @property
    def guards(self) -> frozenset[Term]:
        return frozenset([*self.branches, *(condition for _, condition in self.exits)])


class Scope:
    def __init__(self, outer: Scope | None, outside: Callable[[str], Value] | None = None) -> None:
        self.names: dict[str, Value] = {}
        self.outer = outer
        self.outside = outside  # finds a name in other files. Only a module's scope has it
        self.self: Value = outer.self if outer else None
        self.branches = 0  # how many conditions were around when it began
        self.is_called_back = False  # by unknown code, any number of times
        self.shared: set[str] = set()
        self.returns: list[tuple[Term, Value]] = []  # on a condition
        self.on_yield: Callable[[Value], None] | None = None

    def chain(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


class Mark(NamedTuple):
    does: str
    title: str
    arguments: list[Value]
    text: str

    def keyword(self, title: str) -> Value:
        return keyword(self.arguments, title)

    def as_term(self) -> Term:
        return Term("call", name(self.title), *self.arguments)


class Keyword(NamedTuple):
    title: str
    value: Value

    def as_term(self) -> Term:
        return Term("keyword", self.value, value=self.title)


def keyword(arguments: list[Value], title: str) -> Value:
    named = (each for each in arguments if isinstance(each, Keyword))
    return next((each.value for each in named if each.title == title), None)


def is_handle(argument: Value) -> bool:
    """The runner's, as Go passes it around."""
    return type(argument) is Term and (argument.path == "t" or argument.path.endswith(".T()"))


def positional(arguments: list[Value]) -> list[Value]:
    return [each for each in arguments if not isinstance(each, Keyword)]


@dataclass(eq=False)
class Function:
    form: CodeForm
    scope: Scope
    title: str
    summary: Callable[[Function], Term]  # what it does when unknown code calls it
    marks: list[Mark] = field(default_factory=list)
    bound: Value = None
    wrapper: Value = None  # what its decorators made of it
    guards: frozenset[Term] = frozenset()  # it is defined only if these hold

    def mark(self, does: str) -> Mark | None:
        return next((each for each in self.marks if each.does == does), None)

    def as_term(self) -> Term:
        return self.summary(self)


@dataclass(eq=False)
class Class:
    title: str
    bases: list[Value]
    scope: Scope
    marks: list[Mark] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)

    def lineage(self) -> list[Class]:
        above = [each for base in self.bases if isinstance(base, Class) for each in base.lineage()]
        return list(dict.fromkeys([self, *above]))

    def members(self) -> dict[str, Value]:
        return {key: each for up in self.lineage()[::-1] for key, each in up.scope.names.items()}

    def as_term(self) -> Term:
        return name(self.title)


@dataclass(eq=False)
class Instance:
    kind: Class
    identity: Term
    attributes: dict[str, Value] = field(default_factory=dict)
    is_given_away: bool = False  # to unknown code, which may have changed it

    def as_term(self) -> Term:
        return self.identity


@dataclass(eq=False)
class HelperModule:
    title: str
    scope: Scope

    def as_term(self) -> Term:
        return name(self.title)


@dataclass(eq=False)
class Lazy:
    """Code that runs only when something asks: a generator, a coroutine, a context manager."""

    start: Callable[[Callable[[Value], None] | None], Value]
    is_context: bool = False
    result: list[Value] = field(default_factory=list)

    def force(self) -> Value:
        if not self.result:
            self.result.append(None)
            self.result[0] = self.start(None)
        return self.result[0]

    def as_term(self) -> Term:
        return Term("list", self.force()).parts[0]


class Expectation(NamedTuple):
    """`expect(subject)`, and the words that have followed it."""

    subject: Value
    words: tuple[str, ...] = ()

    def as_term(self) -> Term:
        return Term("expect", self.subject, *self.words)


class Catching(NamedTuple):
    """A context manager that expects an error, or hides one."""

    types: list[Value]
    pattern: Value
    is_demanded: bool

    def as_term(self) -> Term:
        return Term("catching", *self.types)


class TableRow(NamedTuple):
    """Of a table, with marks of its own."""

    values: list[Value]
    marks: Value

    def as_term(self) -> Term:
        return Term("list", *self.values)


class Leave(Exception):
    """A jump: "return", "raise", "break", "continue", or "test" for a skip."""

    def __init__(self, how: str, value: Value = None) -> None:
        self.how = how
        self.value = value


class TooLong(Exception):
    """The test takes too many steps to follow."""
