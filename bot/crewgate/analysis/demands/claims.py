"""Each demand of a test, with all that it rests on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crewgate.analysis.demands.objects import SELF, UNREACHED, Walk
from crewgate.analysis.demands.strength import called_in, subject_of
from crewgate.analysis.demands.suites import Worked
from crewgate.analysis.demands.terms import Term

_ONLY_TELLS = re.compile(r"(?i)print|\blog|console|sleep|debug|close|cleanup|__init__")


class TestDemand(NamedTuple):
    condition: Term
    guards: frozenset[Term]  # it is checked only if all of these hold
    steps: tuple[Term, ...]  # what was done before to the things that it is about
    mocked: frozenset[str]  # the names in its subject that stand for something else
    is_routine: bool

    @property
    def subject(self) -> Term:
        return subject_of(self.condition)

    def __str__(self) -> str:
        return str(self.condition.parts[0] if self.condition.op == "helper" else self.condition)


def claims_of(test: Worked) -> dict[TestDemand, int]:
    """With their lines."""
    found: dict[TestDemand, int] = {}
    for run in test.runs:
        for claim, line in _claims(run):
            found.setdefault(claim, line)
    return found


def _claims(run: Walk) -> Iterator[tuple[TestDemand, int]]:
    certain = {each.condition for each in run.demands if not each.guards}
    steps = [(e, _things_in(e)) for e in run.steps]
    for condition, guards, line, count, mocks, is_routine in run.demands:
        things = _things_in(condition) if count else set()
        before = tuple(
            step
            for step, touched in steps[:count]
            if step not in things
            and not things.isdisjoint(touched)
            and not _ONLY_TELLS.search(step.path)
        )
        subject = subject_of(condition)
        mocked = mocks and mocks & called_in(subject, with_attributes=False)
        if any(step.op == "=" and step.parts[0] == subject for step in before):
            mocked |= {str(subject.value)}
        if condition != UNREACHED or is_routine:
            yield TestDemand(condition, guards - certain, before, mocked, is_routine), line


def _things_in(whole: Term) -> set[Term]:
    """The objects that one step may change for another."""
    found = set()
    for each in whole.walk():
        if each.op in ("call", "given", "record", "own"):
            found.add(each)
        elif each.op == "member":
            found.add(each if each.parts[0] == SELF else each.parts[0])
    return found
