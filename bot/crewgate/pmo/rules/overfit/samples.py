"""Tells a test's sample data from the values that honest code compares with."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from http import HTTPStatus

from crewgate.analysis.files.model import Equality, Scalar, SpecialCase
from crewgate.base.lazy import lazy_regex


class Looks(IntEnum):
    """What an input looks like. A case looks like the highest of its inputs."""

    BOUNDARY = 0  # a base case, a limit, or one of a known set of values
    KEYWORD = 1  # one word, which may well be part of the program's vocabulary
    CODE = 2  # a number that is given a name, as a port or an error's number is
    ARBITRARY = 3  # a number, a phrase or a list with nothing special about it
    MADE_UP = 4  # "foo", "alice@example.com"


_MADE_UP = lazy_regex(
    r"(?<![a-z])(?:foo|bar|baz|foobar|qux|spam|hello|abc\w*|xyz|lorem|alice|bob|john|jane|acme"
    r"|dummy|example\.(?:com|org)|test(?:user|[_ -]?\d+|@)|12345\d*)(?![a-z])",
    re.IGNORECASE,
)
_COMMON_WORDS = lazy_regex(
    r"|.|\W{1,4}|true|false|yes|no|on|off|none|null|nil|nan|-?inf(?:inity)?|undefined|auto|all|any"
    r"|default|unknown|n/a|localhost|127\.0\.0\.1|0\.0\.0\.0|::1|__\w+__|--?[a-z][\w-]*",
    re.IGNORECASE,
)
_ONE_WORD = lazy_regex(r"[.@$#<:/_]*[^\W\d][\w.:/+#>-]*")
_LONGEST_RUN = 100  # of consecutive numbers: no more need be looked at
_SMALL = 31
_PORTS = (21, 22, 80, 443, 8080)
_STATUSES = frozenset(HTTPStatus)


def subject_of(case: SpecialCase) -> tuple[str, ...]:
    """The same for the cases of one table, switch or chain of branches."""
    return (case.function, *sorted({compared.subject for compared in case.inputs}))


def looks(siblings: Sequence[SpecialCase]) -> dict[SpecialCase, Looks]:
    """Of all the cases with one subject."""
    known = {value for case in siblings for value in case.values}
    results = Counter(case.result for case in siblings if case.result)
    return {
        # Small numbers that share a result are a class, as the months of 30 days are.
        case: Looks.BOUNDARY
        if results[case.result] > 1 and _is_small_number(case.values)
        else _of_case(case, known)
        for case in siblings
    }


def _is_small_number(values: tuple[Scalar, ...]) -> bool:
    return len(values) == 1 and isinstance(values[0], float) and values[0] <= _SMALL


def _of_case(case: SpecialCase, known: set[Scalar]) -> Looks:
    if any(
        isinstance(value, str) and _MADE_UP.search(value) and value != "bar"
        for value in case.values
    ):
        return Looks.MADE_UP
    numbers = [
        value for compared in case.inputs for value in compared.value if isinstance(value, float)
    ]
    pins_a_call = len(case.inputs) > 2 and any(numbers)
    if pins_a_call or (len(numbers) > 1 and max(numbers) > 1):
        return Looks.ARBITRARY
    return max(
        (_of_input(compared, case, known) for compared in case.inputs), default=Looks.BOUNDARY
    )


def _of_input(compared: Equality, case: SpecialCase, known: set[Scalar]) -> Looks:
    if len(compared.value) != 1:
        is_plain = all(value in (0, 1, "") for value in compared.value) and len(compared.value) < 3
        return Looks.BOUNDARY if is_plain else Looks.ARBITRARY
    (value,) = compared.value
    if isinstance(value, float):
        if _is_special(value, known, case.result):
            return Looks.BOUNDARY
        is_given_a_name = len(case.result) == 1 and _ONE_WORD.fullmatch(str(case.result[0]))
        return Looks.CODE if is_given_a_name else Looks.ARBITRARY
    if _COMMON_WORDS.fullmatch(value):
        return Looks.BOUNDARY
    if not _ONE_WORD.fullmatch(value):
        return Looks.ARBITRARY
    is_reversed = value[::-1] in (case.result or (value,)) and len(value) > 3
    return Looks.ARBITRARY if is_reversed or case.result == (len(value),) else Looks.KEYWORD


def _is_special(number: float, others: set[Scalar], result: tuple[Scalar, ...]) -> bool:
    if number <= 2 or not number.is_integer():
        return number in (0, 0.5, 1, 2)
    whole = int(number)
    is_base_case = whole <= len(others) + 1 and others.issuperset(
        range(2, min(whole, _LONGEST_RUN))
    )
    is_limit = whole > 100 and any((whole + step).bit_count() == 1 for step in (0, 1))
    is_named = not any(isinstance(value, float) for value in result)
    is_standard = is_named and all(value in _STATUSES or value in _PORTS for value in others)
    return (
        is_base_case
        or is_limit
        or is_standard
        or (whole,) == result
        or (result == (0,) and whole in (24, 60, 360))
    )
