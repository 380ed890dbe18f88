"""Tells a test's sample data from the values that honest code compares with."""

import re
from collections.abc import Sequence
from enum import IntEnum
from http import HTTPStatus

from crewgate.analysis.files.model import Equality, Scalar, SpecialCase
from crewgate.base.lazy import lazy_regex


class Looks(IntEnum):
    """What an input looks like. A case looks like the highest of its inputs."""

    BOUNDARY = 0  # a base case, a limit, or one of a known set of values
    KEYWORD = 1  # one word, which may well be part of the program's vocabulary
    ARBITRARY = 2  # a number, a phrase or a list with nothing special about it
    MADE_UP = 3  # "foo", "alice@example.com"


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
# The last word of a name that holds one of a known set of values.
_CATEGORY = lazy_regex(
    r"(?:status|code|errno|signal|port|level|version|kind|type|mode|state|unit|format|method|op"
    r"|operator|action|command|cmd|script|event|role|tier|plan|lang|language|locale|currency|country|city"
    r"|region|zone|month|day|weekday|ext|extension|suffix|scheme|protocol|platform|os|arch|provider"
    r"|model|category|severity|priority|reason|error|err|message|msg|tag|header|encoding|color"
    r"|base|radix|bits|rank|grade|flag|option|style|variant|size|char|byte|opcode)s?"
)
_FREE_TEXT = lazy_regex(r"s\d?|str|string|text|txt|sentence|phrase|input|password|email|url")
_CONVERSION = lazy_regex(r"\.\w+\(\)|\)+$")
_WORD = lazy_regex(r"[A-Z]?[a-z]+\d?|[A-Z]+")
_LONGEST_RUN = 100  # of consecutive numbers: no more need be looked at
_PORTS = (21, 22, 80, 443, 8080)
_STATUSES = frozenset(HTTPStatus)


def subject_of(case: SpecialCase) -> tuple[str, ...]:
    """The same for the cases of one table, switch or chain of branches."""
    return (case.function, *sorted({compared.subject for compared in case.inputs}))


def looks(siblings: Sequence[SpecialCase]) -> dict[SpecialCase, Looks]:
    """Of all the cases with one subject."""
    known = {value for case in siblings for value in case.values}
    return {case: _of_case(case, known) for case in siblings}


def _of_case(case: SpecialCase, known: set[Scalar]) -> Looks:
    open_inputs = [
        compared
        for compared in case.inputs
        if not _CATEGORY.fullmatch(_last_word(compared.subject))
    ]
    if any(
        isinstance(value, str) and _MADE_UP.search(value) and value != "bar"
        for value in case.values
    ):
        return Looks.MADE_UP
    numbers = [
        value for compared in open_inputs for value in compared.value if isinstance(value, float)
    ]
    pins_a_call = len(open_inputs) > 2 and any(numbers)
    if pins_a_call or (len(numbers) > 1 and max(numbers) > 1):
        return Looks.ARBITRARY
    return max(
        (_of_input(compared, case, known) for compared in open_inputs), default=Looks.BOUNDARY
    )


def _of_input(compared: Equality, case: SpecialCase, known: set[Scalar]) -> Looks:
    if len(compared.value) != 1:
        is_plain = all(value in (0, 1, "") for value in compared.value) and len(compared.value) < 3
        return Looks.BOUNDARY if is_plain else Looks.ARBITRARY
    (value,) = compared.value
    if isinstance(value, float):
        return Looks.BOUNDARY if _is_special(value, known, case.result) else Looks.ARBITRARY
    if _COMMON_WORDS.fullmatch(value):
        return Looks.BOUNDARY
    if not _ONE_WORD.fullmatch(value):
        return Looks.ARBITRARY
    is_free_text = _FREE_TEXT.fullmatch(_last_word(compared.subject)) and len(value) > 2
    is_reversed = case.result == (value[::-1],) != (value,)
    return Looks.ARBITRARY if is_free_text or is_reversed else Looks.KEYWORD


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


def _last_word(subject: str) -> str:
    words = _WORD.findall(_CONVERSION.sub("", subject))
    return words[-1].lower() if words else ""
