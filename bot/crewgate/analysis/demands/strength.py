"""Whether one condition demands all that another does."""

import re
from collections.abc import Collection, Mapping
from itertools import pairwise

from crewgate.analysis.demands import folding
from crewgate.analysis.demands.terms import Term, Value, plain, rows_of, term, truth

_BROADEST = {"Exception", "BaseException", "Error", "Throwable", "StandardError"}
_RELATIONS = ("==", "!=", "<", "<=", "in", "near", "raises", "is a", "matches", "not", "helper")
_OPERATORS = ("==", "!=", "<", "<=", "in", "and", "or", "+", "-", "*")


def subject_of(condition: Term) -> Term:
    """What it is about: the side that the code under test gives."""
    if condition.op not in _RELATIONS:
        return condition
    sides = (
        condition.parts[:1] if condition.op in ("raises", "is a", "matches") else condition.parts
    )
    side = max(sides, key=lambda each: (not each.is_data, each.op in ("call", "member", "index")))
    return subject_of(side) if condition.op == "not" else side


def expected_of(condition: Term) -> tuple[object, ...]:
    """All of it but its subject."""
    subject = subject_of(condition)
    if condition.op == "not":
        return ("not", *expected_of(condition.parts[0]))
    if condition == subject:
        return ()
    return (condition.op, condition.value, *(e for e in condition.parts if e != subject))


def implies(new: Term, old: Term) -> bool:
    if new == old:
        return True
    if old.op == "or" and any(implies(new, part) for part in old.parts):
        return True
    subject = subject_of(new)
    if new.op == "==":
        value = next(each for each in new.parts if each != subject)
        if truth(_with(old, {subject: plain(value)}, {})):
            return True
    if _only_needs_a_value(old):
        needed = subject_of(old)
        is_inside = subject != needed and needed in _spine(subject)
        is_positive = (
            new.op in ("==", "near", "is a", "<", "<=", "in") and term(None) not in new.parts
        )
        is_positive &= old.op == "!=" or all(truth(each) is not False for each in new.parts)
        return is_inside or (subject == needed and (is_positive or new == needed))
    if subject != subject_of(old) or (new.op != old.op and {new.op, old.op} != {"<", "<="}):
        return False
    if new.op == "raises":
        kinds = set(old.parts[1].parts)
        return (
            not kinds
            or bool(old.parts[1].names() & _BROADEST)
            or set() < set(new.parts[1].parts) <= kinds
        )
    if new.op == "near":
        return new.parts[1] == old.parts[1] and _is_at_most(new.parts[2], old.parts[2])
    if new.op in ("<", "<=") and new.parts.index(subject) == old.parts.index(subject):
        at = 1 - new.parts.index(subject)
        low, high = (new.parts[at], old.parts[at])[:: 1 if at else -1]
        return _is_at_most(low, high) and (low != high or new.op == "<")
    if new.op in ("matches", "in"):  # a longer text, or one more argument
        texts = [
            [e.value for e in each.parts if type(e.value) is str and e.is_data]
            for each in (new, old)
        ]
        is_text = len(texts[0]) == len(texts[1]) == 1 and new.parts.index(
            subject
        ) == old.parts.index(subject)
        is_longer = is_text and (new.op == "in" or new.value == "~") and texts[1][0] in texts[0][0]
        is_longer &= not is_text or new.parts[-1] == subject or "|" not in texts[0][0]
        return new.value == old.value and (
            is_longer or (len(old.parts) == 1 and new.op == "matches")
        )
    return False


def pieces_of(condition: Term) -> list[Term]:
    """An equality with a list or a dict, as one for each of its items."""
    subject = subject_of(condition)
    whole = (
        plain(next(e for e in condition.parts if e != subject)) if condition.op == "==" else None
    )
    items = (
        whole.items()
        if isinstance(whole, dict)
        else enumerate(whole)
        if isinstance(whole, list)
        else ()
    )
    return [Term("==", Term("index", subject, key), value) for key, value in items]


def difference(old: Term, new: Term) -> list[tuple[Term, Term]]:
    """The two, and their first differing parts from the outermost to the smallest."""
    found = [(old, new)]
    while (old.op, old.value, len(old.parts)) == (new.op, new.value, len(new.parts)) and old != new:
        pairs = [pair for pair in zip(old.parts, new.parts, strict=True) if pair[0] != pair[1]]
        if not pairs:
            break
        old, new = next((pair for pair in pairs if pair[0] not in new.parts), pairs[0])
        found.append((old, new))
    return found


def is_about_input(new: Term, old: Term) -> bool:
    """Whether what differs is expected of the code or given to it, and not deep in the set-up."""
    way, is_inside = [pair[0] for pair in difference(old, new)], False
    for outer, inner in pairwise(way):
        if is_inside and outer.op in ("call", "function", "own"):
            return False
        is_inside |= outer.op == "call" and inner != outer.parts[0] and not _only_converts(outer)
    return True


def extends(new: Term, old: Term, budget: int = 12) -> bool:
    if new == old:
        return True
    if type(new.value) is type(old.value) is str and new.is_data and old.is_data:
        words, later = re.findall(r"\w+", old.value), iter(re.findall(r"\w+", new.value))
        return len(words) > 2 and all(each in later for each in words)
    if (new.op, new.value) != (old.op, old.value) or not old.parts or not budget:
        return False
    if old.op in ("dict", "set"):
        spare = [each for each in new.parts if each not in old.parts]
        lost = [each for each in old.parts if each not in new.parts]
        return all(any(extends(e, each, budget - 1) for e in spare[:20]) for each in lost[:20])
    rest = iter(new.parts)
    is_open = old.op in ("call", "list", "own") or len(old.parts) == len(new.parts)
    return is_open and all(any(extends(e, each, budget - 1) for e in rest) for each in old.parts)


def _only_converts(call: Term) -> bool:
    return call.parts[0].op == "name" and call.parts[0].value in ("len", "str", "list", "sorted")


def expects_nothing(condition: Term) -> bool:
    """As in `== []` or `is None`."""
    return condition.op == "==" and any(
        e.is_data and plain(e) in (None, "", [], {}, 0) and e.value is not False
        for e in condition.parts
    )


def _only_needs_a_value(condition: Term) -> bool:
    if condition.op == "!=":
        return any(each == term(None) or each.path == "undefined" for each in condition.parts)
    return condition.op in ("member", "index", "call", "given")


def _spine(subject: Term) -> list[Term]:
    """`a.b[0]`, `a.b` and `a`. A value must be there for a part of it to be read."""
    found = [subject]
    while found[-1].op in ("member", "index"):
        found.append(found[-1].parts[0])
    return found


def called_in(subject: Term, with_attributes: bool = True) -> set[str]:
    """The names of the functions and attributes whose result it is."""
    found = set()
    while subject.parts:
        callee = subject.parts[0] if subject.op == "call" else None
        if callee and len(subject.parts) > 1 and _only_converts(subject):
            subject = subject.parts[-1]
            continue
        if (named := callee or subject).op in ("name", "member") and (callee or with_attributes):
            found.add(named.value)
        subject = subject.parts[0]
    return found


def _is_at_most(low: Term, high: Term) -> bool:
    numbers = [each.value for each in (low, high) if isinstance(each.value, int | float)]
    return low == high or (len(numbers) == 2 and numbers[0] <= numbers[1] * (1 + 1e-9))


def _with(old: Term, known: Mapping[Term, Value], done: dict[Term, Value]) -> Value:
    """What it comes to, if these terms have these values."""
    if old in known:
        return known[old]
    if old not in done:
        parts = [_with(part, known, done) for part in old.parts]
        done[old] = (
            _refolded(old, parts) if list(map(term, parts)) != list(old.parts) else plain(old)
        )
    return done[old]


def _refolded(old: Term, parts: list[Value]) -> Value:
    if old.op in _OPERATORS and len(parts) == 2:
        return folding.binary(old.op, *parts)
    if old.op == "not":
        return folding.negated(parts[0])
    if old.op == "index":
        return folding.indexed(*parts)
    if old.op == "member" and isinstance(parts[0], dict) and old.value in parts[0]:
        return parts[0][old.value]
    if old.op == "near" and all(isinstance(each, int | float) for each in parts):
        return abs(parts[0] - parts[1]) <= parts[2]
    if old.op == "is a" and (rows_of(parts[0]) is not None or term(parts[0]).is_data):
        return type(parts[0]).__name__ in old.parts[1].names()
    if (
        old.op == "call"
        and (found := folding.built_in(old.parts[0].path, parts[1:])) is not folding.UNKNOWN
    ):
        return found
    if old.op == "call" and (callee := term(parts[0])).op == "member":
        found = folding.method(plain(callee.parts[0]), callee.value, parts[1:])
        if found is not folding.UNKNOWN:
            return found
    return Term(old.op, *parts, value=old.value)


def blurred(shown: Term, words: Collection[str], done: dict[Term, int]) -> int:
    """A key that is the same whichever of these words name its functions, fields and keys."""
    if shown not in done:
        keys = [blurred(part, words, done) for part in shown.parts]
        at = {"index": 1, "pair": 0}.get(shown.op)
        if at is not None and type(key := shown.parts[at].value) is str and key in words:
            keys[at] = 0
        is_renamed = shown.op != "constant" and shown.value in words
        is_unordered = shown.op in ("==", "!=", "dict", "set")
        value = None if is_renamed else repr(shown.value)
        done[shown] = hash((shown.op, value, *(sorted(keys) if is_unordered else keys)))
    return done[shown]
