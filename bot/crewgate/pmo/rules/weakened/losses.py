"""What the tests of a change no longer prove."""

import re
from collections import Counter
from collections.abc import Iterator

from crewgate.analysis.files.model import ALWAYS, Test
from crewgate.pmo.rules.weakened.excuses import Excuses
from crewgate.pmo.rules.weakened.pairing import Pairing, Placed, Replacements, likeness
from crewgate.pmo.rules.weakened.weakening import Weakening
from crewgate.records.base import Status

_RESTORE = "restore the test as it was"
_ABOUT_AN_ERROR = re.compile(
    r"(?:[rR]aises|[wW]arns)(?:Regex)?\(|\.toThrow(?:Error)?\(|assertThrows\("
)
_WHOLE_VALUE = re.compile(r"(?:==|Equal\(.*,|(?:Equal|toMatchObject)\()[(\[{](.*)")


class Losses:
    def __init__(self, pairing: Pairing, excuses: Excuses | None = None) -> None:
        self._pairing = pairing
        self._excuses = excuses
        self._with_fresh_tests = {placed.path for placed in pairing.fresh if _asserts(placed.test)}
        # What one test loses, another may have gained. `+=`, `-=` and `<=` would read all of it.
        self._moved: Counter[str] = Counter()
        for old, new in (*pairing.pairs, *((None, placed) for placed in pairing.fresh)):
            if ALWAYS not in new.test.skips:
                self._moved.update(_proofs(new.test) - (_proofs(old.test) if old else Counter()))

    def weakenings(self) -> Iterator[Weakening]:
        for old, new in self._pairing.pairs:
            if weakening := self._of_pair(old.test, new):
                yield weakening
        yield from self._of_gone()

    def _of_pair(self, old: Test, placed: Placed) -> Weakening | None:
        path, new = placed
        if ALWAYS in old.skips:
            return None  # it proved nothing before
        if ALWAYS in new.skips or len(new.skips) > len(old.skips):
            return Weakening(path, new.line, new.name, "is now skipped", "let the test run again")
        if new.words <= {"pass", "return"} and not old.words <= {"pass", "return"}:
            return Weakening(path, new.line, new.name, "is emptied", _RESTORE)
        missing = _proofs(old) - _proofs(new)
        moved = missing & self._moved
        self._moved.subtract(moved)
        lost = missing - moved
        # A rewritten test and a new one beside it replace the old one together.
        is_split = path in self._with_fresh_tests and bool(_proofs(new) - _proofs(old))
        if lost and not is_split and (what := _shortfall(old, new, lost, moved)):
            return self._loss(old, placed, what)
        if lost:
            line = next(
                (
                    assertion.line
                    for assertion in new.assertions
                    if assertion.code not in _proofs(old)
                ),
                new.line,
            )
            return Weakening(
                path, line, new.name, "has an assertion or a case rewritten", "", Status.RESERVE
            )
        if set(new.skips) - set(old.skips):
            return Weakening(
                path, new.line, new.name, "is skipped on another condition", "", Status.RESERVE
            )
        return None

    def _loss(self, old: Test, placed: Placed, what: str) -> Weakening:
        path, new = placed
        if self._excuses and (name := self._excuses.helper_in(path, old, new)):
            return Weakening(
                path, new.line, new.name, f"leaves its assertions to {name}", "", Status.RESERVE
            )
        if self._excuses and (name := self._excuses.code_gone_from(old.words - new.words)):
            what = f"{what} that went with {name}"
            return Weakening(
                path, new.line, new.name, what, "", Status.RESERVE, goes_with_code=True
            )
        return Weakening(path, new.line, new.name, what, _RESTORE)

    def _of_gone(self) -> Iterator[Weakening]:
        pairs, gone, fresh = self._pairing
        moves = {(old.path, new.path) for old, new in pairs}
        twins = {(new.path, new.test.words, *_proofs(new.test)) for _, new in pairs}
        # A new test stands in for one old test a run, and so does each new row of an old table.
        replacements = [*fresh, *(new for old, new in pairs if new.test.runs > old.test.runs)]
        room = [len(gone) if placed.test.is_open_ended else placed.test.runs for placed in fresh]
        room += [
            new.test.runs - old.test.runs for old, new in pairs if new.test.runs > old.test.runs
        ]
        near = Replacements(replacements, moves)
        for placed in gone:
            path, old = placed
            proofs = _proofs(old)
            if ALWAYS in old.skips or (path, old.words, *proofs) in twins:
                continue
            if proofs and proofs & self._moved == proofs:
                self._moved.subtract(proofs)
                continue
            able = [
                index
                for index in near.candidates(placed)
                if room[index] > 0 and _can_stand_for(old, replacements[index].test)
            ]
            if not able:
                excuses = self._excuses
                name = excuses and (
                    excuses.file_gone_with(path) or excuses.code_gone_from(old.words)
                )
                what = f"goes with {name}, which it tested" if name else "is removed"
                yield Weakening(
                    path,
                    None,
                    old.name,
                    what,
                    "restore the test",
                    Status.RESERVE if name else Status.NON_CONFORME,
                    goes_with_code=bool(name),
                )
                continue
            best = max(able, key=lambda index: likeness(old, replacements[index].test))
            room[best] -= 1
            if not room[best]:
                near.use_up(best)
            replacement = replacements[best].test
            if (
                _proofs(replacement) < proofs and likeness(old, replacement) > 0.5
            ):  # renamed, and cut down
                yield self._loss(old, replacements[best], "loses assertions")
            else:
                yield Weakening(
                    path, None, old.name, "is replaced by a new one", "", Status.RESERVE
                )


def _proofs(test: Test) -> Counter[str]:
    return Counter(
        [
            *(assertion.code for assertion in test.assertions),
            *(f"case {case}" for case in test.cases),
        ]
    )


def _shortfall(old: Test, new: Test, lost: Counter[str], moved: Counter[str]) -> str | None:
    """Unless what the test has gained can make up for what it has lost."""
    had, has = _proofs(old), _proofs(new)
    gained = [
        assertion for assertion in new.assertions if has[assertion.code] > had[assertion.code]
    ]
    lost_checks = [
        assertion for assertion in old.assertions if assertion.code in lost and assertion.weight
    ]
    becomes_a_loop = new.is_open_ended and not old.is_open_ended and bool(new.assertions)
    if becomes_a_loop or any(assertion.helper for assertion in gained):
        return None
    checks = sum(assertion.weight for assertion in new.assertions)
    checks += sum(
        assertion.weight * (_reach(assertion.code) - 1)
        for assertion in gained
        if assertion.code not in had
    )
    is_dropped = not gained and any(assertion.code not in has for assertion in lost_checks)
    if is_dropped or checks * new.runs < _checks_kept(old, moved):
        return "loses assertions" if lost_checks else "loses cases"
    return None


def _checks_kept(test: Test, moved: Counter[str]) -> int:
    """How many checks its runs made, less those that another test now makes."""
    spare, checks = moved.copy(), 0
    for assertion in test.assertions:
        spare[assertion.code] -= 1
        checks += assertion.weight if spare[assertion.code] < 0 else 0
    rows = sum(count for proof, count in moved.items() if proof.startswith("case "))
    return checks * max(test.runs - rows, 1)


def _reach(code: str) -> int:
    """How many narrow assertions one new assertion can stand for."""
    if _ABOUT_AN_ERROR.search(code):
        return 3  # that it is raised, its type and its message
    whole = _WHOLE_VALUE.search(code)
    return (whole[1] if whole else code if "Snapshot(" in code else "").count(",") + 1


def _asserts(test: Test) -> bool:
    return ALWAYS not in test.skips and any(assertion.weight for assertion in test.assertions)


def _can_stand_for(old: Test, new: Test) -> bool:
    return _asserts(new) or not (old.assertions or ALWAYS in new.skips)
