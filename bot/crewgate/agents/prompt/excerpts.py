"""The parts of a long file that matter to a task, with every gap marked."""

import re
from collections.abc import Iterable, Iterator, Sequence

from crewgate.analysis.code.symbols import Symbol

_HEAD_LINES = 20
_TAIL_LINES = 6
_BEFORE, _AFTER = 6, 18
_GAP_SIZE = 40  # characters in the marker of omitted lines
_DECLARATION = re.compile(r"\s*(?:\w+ )?(?:def|class|function|func|fn|interface) ")
_DECLARATION_WEIGHT = 10


def excerpt(
    text: str,
    terms: Sequence[str] | None,
    wanted: Iterable[range],
    size: int,
    symbols: Sequence[Symbol] = (),
) -> str:
    """At most about `size` characters. `wanted` holds line numbers, which start at 1.

    Beyond those lines, a function is shown whole or not at all. With no `terms`, nothing is added.
    """
    lines = text.removesuffix("\n").split("\n")
    functions = {n: each.lines for each in symbols if each.kind == "function" for n in each.lines}
    kept: set[int] = set()
    room = size - _GAP_SIZE

    def keep(numbers: Iterable[int]) -> bool:
        nonlocal room
        new = [n for n in numbers if 0 < n <= len(lines) and n not in kept]
        cost = sum(len(lines[n - 1]) + 1 for n in new)
        cost += _GAP_SIZE if new and new[0] - 1 not in kept else 0
        if cost <= room:
            kept.update(new)
            room -= cost
        return kept.issuperset(new)

    def keep_lines(span: range) -> None:
        all(keep([n]) for n in range(max(span.start, 1), min(span.stop, len(lines) + 1)))

    for span in wanted:
        keep_lines(span)
    for symbol in symbols:
        if symbol.kind == "class" and not kept.isdisjoint(symbol.lines):
            keep([symbol.first])
    for rank, (line, window) in enumerate(_windows(lines, terms) if terms is not None else ()):
        if line not in functions:
            all(keep(functions.get(n, [n])) for n in window if n >= line or n not in functions)
        elif not keep(functions[line]) and rank == 0 and not kept:
            keep_lines(window)  # a part of the best function is better than none of it
    shown, following = [], 1
    for number in (*sorted(kept), len(lines) + 1):
        if number > following:
            shown.append(f"[… lines {following}-{number - 1} not shown …]")
        shown += lines[number - 1 : number]
        following = number + 1
    return "\n".join(shown) + "\n"


def size_of(text: str, spans: Iterable[range]) -> int:
    """The size, in characters, of an excerpt that holds these lines."""
    lines = text.split("\n")
    parts = [lines[max(span.start, 1) - 1 : span.stop - 1] for span in set(spans)]
    return sum(3 * _GAP_SIZE + sum(len(line) + 1 for line in part) for part in parts)


def around(line: int) -> range:
    return range(line - _BEFORE, line + _AFTER)


def _windows(lines: Sequence[str], terms: Sequence[str]) -> Iterator[tuple[int, range]]:
    """Groups of lines that are worth showing together, the most useful first."""
    lowered = [line.lower() for line in lines]
    worth = [0.0] * len(lines)
    for term in terms:
        hits = [index for index, line in enumerate(lowered) if term in line]
        for index in hits:
            weight = _DECLARATION_WEIGHT if _DECLARATION.match(lowered[index]) else 1
            worth[index] += weight * len(term) / len(hits)
    best = sorted((at for at in range(len(lines)) if worth[at]), key=lambda at: -worth[at])
    windows = [(at + 1, around(at + 1)) for at in best[:100]]
    yield from windows[:1]
    yield 1, range(1, _HEAD_LINES + 1)
    yield len(lines), range(len(lines) - _TAIL_LINES + 1, len(lines) + 1)
    yield from windows[1:]
