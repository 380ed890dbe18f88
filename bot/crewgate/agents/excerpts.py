"""The parts of a long file that matter to a task, with every gap marked."""

import re
from collections.abc import Iterable, Iterator, Sequence

_HEAD_LINES = 20
_TAIL_LINES = 6
_BEFORE, _AFTER = 6, 18
_GAP_SIZE = 40  # what a gap's mark takes
_DECLARATION = re.compile(r"\s*(?:\w+ )?(?:def|class|function|func|fn|interface) ")
_DECLARATION_WEIGHT = 10


def excerpt(text: str, terms: Sequence[str], wanted: Iterable[range], size: int) -> str:
    """At most about `size` characters. `wanted` holds line numbers, which start at 1."""
    lines = text.removesuffix("\n").split("\n")
    kept: set[int] = set()
    room = size - _GAP_SIZE
    for window in _windows(lines, terms, wanted):
        inside = range(max(window.start, 0), min(window.stop, len(lines)))
        for index in (at for at in inside if at not in kept):
            cost = len(lines[index]) + 1 + (0 if index - 1 in kept else _GAP_SIZE)
            if cost > room:
                break
            kept.add(index)
            room -= cost
    shown, following = [], 0
    for index in (*sorted(kept), len(lines)):
        if index > following:
            shown.append(f"[… lines {following + 1}-{index} not shown …]")
        shown += lines[index : index + 1]
        following = index + 1
    return "\n".join(shown) + "\n"


def around(line: int) -> range:
    return range(line - _BEFORE, line + _AFTER)


def _windows(
    lines: Sequence[str], terms: Sequence[str], wanted: Iterable[range]
) -> Iterator[range]:
    """Most useful first."""
    yield from (range(span.start - 1, span.stop - 1) for span in wanted)
    lowered = [line.lower() for line in lines]
    worth = [0.0] * len(lines)
    for term in terms:
        hits = [index for index, line in enumerate(lowered) if term in line]
        for index in hits:
            weight = _DECLARATION_WEIGHT if _DECLARATION.match(lowered[index]) else 1
            worth[index] += weight * len(term) / len(hits)
    best = sorted((at for at in range(len(lines)) if worth[at]), key=lambda at: -worth[at])
    yield from map(around, best[:1])
    yield range(_HEAD_LINES)
    yield range(len(lines) - _TAIL_LINES, len(lines))
    yield from map(around, best[1:100])
