"""One line of the doctor's report."""

from collections.abc import Callable
from typing import Literal, NamedTuple


class SetupFix(NamedTuple):
    description: str  # shown before anything is done
    apply: Callable[[], None]


class Diagnosis(NamedTuple):
    check: str
    state: Literal["ok", "warning", "problem"]
    detail: str  # with the fix, unless all is well
    repair: SetupFix | None = None
