"""The condition that an assertion states, whichever framework spells it."""

import re
from collections.abc import Callable

from crewgate.analysis.demands.folding import binary, negated, size_of
from crewgate.analysis.demands.objects import Keyword, keyword, positional
from crewgate.analysis.demands.terms import Term, Value, plain, term

# Words that only make a matcher read well.
_FILLERS = frozenset(
    [
        "assert",
        "xct",
        "debug",
        "prop",
        "expect",
        "should",
        "must",
        "to",
        "be",
        "is",
        "have",
        "has",
        "been",
        "a",
        "an",
        "that",
        "it",
        "deep",
        "strict",
        "strictly",
        "and",
        "or",
        "than",
        "of",
        "the",
        "with",
    ]
)
_NEGATIONS = ("not", "no", "refute", "wont", "ne")
_LOOSE = "~"  # the name of a match by pattern
Relation = Callable[..., Value]


def _equal(subject: Value, expected: Value) -> Value:
    for one, other in ((subject, expected), (expected, subject)):
        if type(other) is Term and other.op == "call" and other.path.endswith("approx()"):
            value, *rest = other.parts[1:]
            return Term("near", one, value, _tolerance(rest))
    return binary("==", subject, expected)


def _tolerance(given: list[Term]) -> Value:
    bounds = [plain(each.parts[0] if each.op == "keyword" else each) for each in given]
    return (
        max(bounds)
        if all(isinstance(e, int | float) for e in bounds) and bounds
        else (bounds or 1e-6)
    )


def _to_places(default: int) -> Relation:
    def near(subject: Value, expected: Value, places: Value = default) -> Value:
        is_small = isinstance(places, int) and abs(places) < 100
        return Term("near", subject, expected, 0.5 * 10.0**-places if is_small else places)

    return near


def _has_size(subject: Value, size: Value) -> Value:
    subject, size = (size, subject) if isinstance(subject, int) else (subject, size)
    return binary("==", size_of(subject), size)


def _comparing(sign: str) -> Relation:
    return lambda subject, other: binary(sign, subject, other)


# By the matcher's telling words, joined. Each with how many values it takes, the subject included.
_RELATIONS: list[tuple[str, int, Relation]] = [
    (r"(?:multiline|list|tuple|dict|set|sequence|array|iterable|content|are)?"
     r"(?:equals?|eql?|same|identical)(?:values|as|f)?|", 2, _equal),
    (r"truef?|truthy|ok|", 1, lambda subject: subject),
    (r"falsef?|falsy|falsey", 1, negated),
    (r"(?:nil|null|none)f?", 1, lambda subject: binary("==", subject, None)),
    (r"errorf?|err", 1, lambda subject: binary("!=", subject, None)),
    (r"defined|exists?", 1, lambda subject: Term("!=", subject, Term("name", value="undefined"))),
    (r"empty", 1, lambda subject: binary("==", size_of(subject), 0)),
    (r"len|length|size|count", 2, _has_size),
    (r"greater|gt|above", 2, _comparing(">")),
    (r"less|lt|below", 2, _comparing("<")),
    (r"greaterequal|gte|least", 2, _comparing(">=")),
    (r"lessequal|lte|most", 2, _comparing("<=")),
    (r"in", 2, _comparing("in")),
    (r"contains?|includes?", 2, lambda holder, item: binary("in", item, holder)),
    (r"instance|kind", 2, lambda subject, kind: Term("is a", subject, kind)),
    (r"almostequals?", 3, _to_places(7)),
    (r"close", 3, _to_places(2)),
    (r"indelta|inepsilon", 3, lambda subject, value, by: Term("near", subject, value, by)),
    (r"regex|match(?:es)?|regexp", 2, lambda text, by: Term("matches", text, by, value=_LOOSE)),
]  # fmt: skip


def words_in(names: tuple[str, ...]) -> list[str]:
    text = " ".join(names)
    return [each.lower() for each in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[<>=]+", text)]


def condition_of(words: list[str], values: list[Value]) -> Value:
    """`values` has the subject first. What follows those that the matcher takes is a message."""
    is_negated = sum(map(words.count, _NEGATIONS)) % 2
    telling = "".join(each for each in words if each not in _FILLERS and each not in _NEGATIONS)
    given = positional(values)
    bound = next(filter(None, (keyword(values, e) for e in ("delta", "accuracy", "abs"))), None)
    if "ne" in words:
        telling = "eq"
    if len(given) > 2 and re.fullmatch("(?:are)?equals?", telling) and type(given[2]) is float:
        bound = given[2]
    if (places := keyword(values, "places")) is not None:
        given = [*given[:2], places]
    is_binary = len(given) > 1 and (telling or words[-1:] in (["be"], ["is"], ["not"]))
    found: Value = None
    if bound is not None and len(given) > 1:
        found = Term("near", given[0], given[1], bound)
    elif telling in ("<", ">", "<=", ">=", "==") and len(given) > 1:
        found = binary(telling, *given[:2])
    for pattern, count, relation in _RELATIONS if found is None else ():
        is_enough = len(given) >= count - (count == 3 and "in" not in pattern)
        if re.fullmatch(pattern, telling) and is_enough and (count == 1 or is_binary):
            found = relation(*given[:count])
            break
    else:
        if found is None:
            kept = [
                e for e in values if not (isinstance(e, Keyword) and e.title in ("msg", "message"))
            ]
            found = Term("matches", *kept, value=telling)
    return negated(found) if is_negated else found


def plain_condition(value: Value) -> Value:
    """The same as a matcher would give, for a condition that is written out."""
    if type(value) is not Term:
        return value
    if value.op == "bool":
        return plain_condition(value.parts[0])
    if value.op == "==":
        one, other = value.parts
        for side, rest in ((one, other), (other, one)):
            if side.op == "constant" and isinstance(side.value, bool) and rest.op in _BOOLEAN:
                rest = rest.parts[0] if rest.op == "bool" else rest
                return rest if side.value else negated(rest)
        return _equal(plain(one), plain(other))
    if value.op in ("<", "<=") and value.parts[0].path == "abs()":
        gap = value.parts[0].parts[-1]
        if gap.op == "-" and len(gap.parts) == 2:
            return Term("near", *sorted(gap.parts, key=lambda each: each.is_data), value.parts[1])
    if value.op == "call" and value.path.endswith("isclose()") and len(value.parts) > 2:
        return Term(
            "near",
            *value.parts[1:3],
            _tolerance(list(value.parts[3:])) if value.parts[3:] else 1e-9,
        )
    if value.op == "call" and value.path.endswith("DeepEqual()") and len(value.parts) == 3:
        return binary("==", *map(plain, value.parts[1:]))
    return term(value)


_BOOLEAN = ("==", "!=", "<", "<=", "in", "not", "is a", "raises", "and", "or", "bool")
