"""What became of each demand that the tests made before a change."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from crewgate.analysis.demands.claims import TestDemand
from crewgate.analysis.demands.files import Placed
from crewgate.analysis.demands.strength import (
    blurred,
    called_in,
    difference,
    expected_of,
    expects_nothing,
    extends,
    implies,
    is_about_input,
    pieces_of,
    subject_of,
)
from crewgate.analysis.demands.terms import Term
from crewgate.analysis.files.model import ALWAYS

_MOST_COMPARED = 50  # so that growth stays linear
_READABLE = 70  # characters


class Fate(IntEnum):
    """From the mildest to the gravest."""

    RESTATED = 1  # the same is expected, of something that is reached in another way
    EXTENDED = 2  # all that it held is there, with more arguments, keys or items
    CHANGED = 3
    CONDITIONAL = 4
    GONE = 5
    EMPTIED = 6  # it now expects nothing, or no longer checks anything
    MOCKED = 7
    SKIPPED = 8


class Loss(NamedTuple):
    fate: Fate
    what: str  # follows the test's name in a sentence
    line: int | None


class Demanded:
    """All that the tests demand after the change."""

    def __init__(
        self, old: list[Placed], new: list[Placed], renamed: tuple[set[str], set[str]]
    ) -> None:
        self._known = {claim for each in old for claim in each.claims}
        self._by_subject: dict[Term, list[TestDemand]] = {}
        self._by_condition: dict[Term, list[TestDemand]] = {}
        self._fresh: dict[object, dict[TestDemand, Placed]] = {}
        self._old_words, words = renamed
        self._blurs: dict[Term, int] = {}
        self._renamed: set[int] = set()
        done: dict[Term, int] = {}
        for placed in new:
            path, claims = placed.path, placed.claims
            for claim in claims:
                self._by_condition.setdefault(claim.condition, []).append(claim)
                if claim not in self._known:
                    subject = claim.subject
                    for key in (
                        subject,
                        claim.condition.shape,
                        *((path, e) for e in called_in(subject)),
                    ):
                        self._fresh.setdefault(key, {})[claim] = placed
                    if words:
                        self._renamed.add(blurred(claim.condition, words, done))
                for part in _holders(claim.subject):
                    self._by_subject.setdefault(part, []).append(claim)

    def losses(self, old: Placed, new: Placed | None) -> Iterator[Loss]:
        missing = [claim for claim in old.claims if not self._holds(claim)]
        weighty = [claim for claim in missing if not claim.is_routine]
        is_bare = all(claim.is_routine for claim in old.claims)
        line = new.test.outline.line if new else None
        if new and ALWAYS in new.test.skips:
            if missing or not old.claims:
                yield Loss(Fate.SKIPPED, "is now skipped", line)
        elif new and (skips := set(new.test.skips) - set(old.test.skips)) and (missing or is_bare):
            is_other = len(new.test.skips) <= len(old.test.skips)
            fate = Fate.RESTATED if is_other else Fate.CONDITIONAL
            yield Loss(fate, f"is now skipped if {min(skips)}", line)
        elif is_bare:
            is_lost = _does_something(old) and not (new and _does_something(new))
            if is_lost and (missing or not old.claims):
                yield Loss(Fate.EMPTIED, "is emptied", line) if new else _REMOVED
        elif new and weighty and not new.claims:
            what = f"no longer checks anything: it demanded {_said(old, weighty[0])}"
            yield Loss(Fate.EMPTIED, what, line)
        else:
            own = {each: new for each in new.claims if each not in self._known} if new else {}
            kept = {expected_of(each.condition) for each in own}
            for claim in weighty[:_MOST_COMPARED]:
                loss = self._fate_of(claim, old, own)
                # More input, for the sake of more demands, while all that was expected still is.
                has_grown = new and len(new.claims) > len(old.claims)
                if (
                    loss.fate is Fate.EXTENDED
                    and has_grown
                    and expected_of(claim.condition) in kept
                ):
                    loss = loss._replace(fate=Fate.RESTATED)
                is_removed = not new and loss.fate is Fate.GONE and len(missing) == len(old.claims)
                yield _REMOVED if is_removed else loss._replace(line=loss.line or line)

    def _holds(self, old: TestDemand) -> bool:
        def stands_for(new: TestDemand) -> bool:
            is_as_real = new.guards <= old.guards and new.mocked <= old.mocked
            return is_as_real and set(old.steps) <= set(new.steps)

        def is_demanded(condition: Term) -> bool:
            if any(map(stands_for, self._by_condition.get(condition, ()))):
                return True
            subjects = [subject_of(each) for each in (condition, *condition.parts)]
            near = (
                e
                for s in subjects
                for part in _holders(s)
                for e in self._by_subject.get(part, [])[:_MOST_COMPARED]
            )
            return any(stands_for(new) and implies(new.condition, condition) for new in near)

        pieces = pieces_of(old.condition)
        if is_demanded(old.condition) or (pieces and all(map(is_demanded, pieces))):
            return True
        is_renamed = self._renamed and not self._old_words.isdisjoint(_words_in(old.condition))
        return (
            bool(is_renamed)
            and blurred(old.condition, self._old_words, self._blurs) in self._renamed
        )

    def _fate_of(self, old: TestDemand, was: Placed, own: dict[TestDemand, Placed]) -> Loss:
        """The test's `own` new demands are the likeliest to stand for it."""
        subject, condition = old.subject, old.condition

        def becomes(fate: Fate, new: TestDemand, now: Placed) -> Loss:
            what = _CHANGES[fate].format(_contrast(was, old, now, new))
            return Loss(fate, what, now.claims[new] if new in own else None)

        alike = self._by_condition.get(condition, [])[:_MOST_COMPARED]
        for new in sorted(alike, key=lambda each: each not in own):
            if new not in self._known or new.steps == old.steps:
                line = own[new].claims[new] if new in own else None
                return _same_but(old, new, _said(was, old), line)
        for new, now in _first([*own.items(), *self._some(subject)]):
            if extends(new.condition, condition):
                is_far = not is_about_input(new.condition, condition)
                return becomes(Fate.RESTATED if is_far else Fate.EXTENDED, new, now)
        for new, now in _first([*own.items(), *self._some(subject)]):
            if new.subject == subject:
                is_emptied = expects_nothing(new.condition) and not expects_nothing(condition)
                return becomes(Fate.EMPTIED if is_emptied else Fate.CHANGED, new, now)
        names, expected, quote = called_in(subject), expected_of(condition), was.quote(old)
        in_file = (each for name in sorted(names) for each in self._some((was.path, name)))
        near = list(_first([*own.items(), *self._some(condition.shape), *in_file]))
        for new, now in near:
            is_same = expected_of(new.condition) == expected or (
                now.quote(new) == quote
                and new.subject != subject
                and not any(e.is_data for e in condition.parts)
            )
            is_same &= subject not in new.subject.walk() and _is_faked(new.subject) <= _is_faked(
                subject
            )
            is_alike = new.condition.shape == condition.shape
            is_left_to_a_helper = "helper" in (new.condition.op, condition.op) and new in own
            is_same |= new in own and _is_more_exact(new.condition, condition)
            if not is_alike and (
                (is_same and names & new.condition.names()) or is_left_to_a_helper
            ):
                return becomes(Fate.RESTATED, new, now)
            if is_alike and is_same:
                is_far = not is_about_input(new.condition, condition)
                return becomes(Fate.RESTATED if is_far else Fate.CHANGED, new, now)
        for new, now in sorted(near, key=lambda each: -len(names & called_in(each[0].subject))):
            if (new in own and not new.is_routine) or new.condition.shape == condition.shape:
                return becomes(Fate.CHANGED, new, now)
        return Loss(Fate.GONE, f"no longer demands {_said(was, old)}", None)

    def _some(self, key: object) -> list[tuple[TestDemand, Placed]]:
        return list(_first(self._fresh.get(key, {}).items()))


_REMOVED = Loss(Fate.GONE, "is removed", None)
_CHANGES = {
    Fate.RESTATED: "restates a demand: {}",
    Fate.EXTENDED: "changes a demand: {}",
    Fate.CHANGED: "changes a demand: {}",
    Fate.EMPTIED: "now expects nothing: {}",
}


def _said(test: Placed, claim: TestDemand) -> str:
    """As it was worked out, if that is short. Else as it is written."""
    return (
        str(claim)
        if len(str(claim)) <= _READABLE and "…" not in str(claim)
        else test.quote(claim)[:120]
    )


def _contrast(was: Placed, old: TestDemand, now: Placed, new: TestDemand) -> str:
    before, after = _said(was, old), _said(now, new)
    if before != after:
        return f"{before} is now {after}"
    one, other = difference(old.condition, new.condition)[-1]
    return f"in {before}, {one} is now {other}"


def _same_but(old: TestDemand, new: TestDemand, said: str, line: int | None) -> Loss:
    if mocked := new.mocked - old.mocked:
        return Loss(Fate.MOCKED, f"now replaces {min(mocked)}, which it tested, with a mock", line)
    if guards := new.guards - old.guards:
        fate = Fate.CONDITIONAL if len(new.guards) > len(old.guards) else Fate.RESTATED
        return Loss(fate, f"now demands {said} only if {min(map(str, guards))}", line)
    step = next(each for each in old.steps if each not in new.steps)
    fresh = (each for each in new.steps if each not in old.steps)
    if other := next(
        (each for each in fresh if each.shape == step.shape or extends(each, step)), None
    ):
        fate = Fate.EXTENDED if extends(other, step) else Fate.CHANGED
        before, after = (
            (step, other) if len(str(step)) <= _READABLE else difference(step, other)[-1]
        )
        what = f"changes an input: {before} is now {after}"
        return Loss(fate if is_about_input(other, step) else Fate.RESTATED, what, line)
    return Loss(Fate.RESTATED, f"demands {said} without {step} first", line)


def _first(items: Iterable[tuple[TestDemand, Placed]]) -> Iterator[tuple[TestDemand, Placed]]:
    return (item for _, item in zip(range(_MOST_COMPARED), items, strict=False))


def _holders(subject: Term) -> Iterator[Term]:
    """Itself, and the values that it is a part or the size of."""
    yield subject
    while subject.op in ("member", "index", "call"):
        is_a_size = subject.path == "len()"
        if subject.op == "call" and not is_a_size and subject.parts[0].op != "member":
            return
        yield (subject := subject.parts[-1 if is_a_size else 0])


def _is_more_exact(new: Term, old: Term) -> bool:
    """A whole value in place of its size, its type or a part of it."""
    is_loose = old.op != "==" or subject_of(old).path == "len()"
    is_exact = new.op == "==" and subject_of(new).path != "len()" and not expects_nothing(new)
    return (
        is_loose
        and is_exact
        and old.op not in ("raises", "near")
        and any(e.is_data for e in new.parts)
    )


def _is_faked(subject: Term) -> bool:
    """Whether an object of the test's own making gives it."""
    while subject.op in ("call", "member", "index"):
        subject = subject.parts[0]
    return subject.op == "own"


def _words_in(condition: Term) -> set[object]:
    return {each.value for each in condition.walk()}


def _does_something(placed: Placed) -> bool:
    seems_to = "assert" in placed.test.outline.text or "expect" in placed.test.outline.text
    return (
        seems_to or bool(placed.claims) or any(run.calls or run.steps for run in placed.test.runs)
    )
