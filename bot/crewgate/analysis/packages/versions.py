"""The major versions that a requirement allows, in the notations of every registry."""

import math
import re

_BOUND = r"(<=?|>=?|!=)?[\s=~^v]*+(\d{1,9})((?:\.[\w*]+)*+)(?:[+-][\w.+-]+)?"


def major_downgrade(old: str, new: str) -> tuple[int, int] | None:
    """From which major version to which, if all that `new` allows is below all that `old` did."""
    was, now = _majors(old), _majors(new)
    return (int(was[0]), int(now[1])) if was and now and now[1] < was[0] else None


def _majors(requirement: str) -> tuple[float, float] | None:
    """The lowest and the highest. None for a tag, an address, a variable or a Maven range."""
    if not re.match(r"[\s<>=!~^v]*\d", requirement) or re.search(r"[/:$]", requirement):
        return None
    ranges = list(map(_range, re.split(r"\|\|?| - ", requirement)))
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def _range(bounds: str) -> tuple[float, float]:
    low, high = 0, math.inf
    for operator, digits, rest in re.findall(_BOUND, bounds):
        major = int(digits)
        if operator.startswith("<"):
            high = min(high, major - (operator == "<" and not rest.strip(".0")))
        elif operator != "!=":
            low, high = max(low, major), high if operator else min(high, major)
    return low, max(high, 0)
