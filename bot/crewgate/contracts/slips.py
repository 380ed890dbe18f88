"""Tells a name or a path that is one slip of the keyboard away from another."""

from collections.abc import Iterable
from itertools import takewhile

from crewgate.contracts.globs import Globs, from_root

_SHORTEST, _SHORTEST_WITH_A_WRONG_LETTER = 3, 6  # `api` is no slip for `app`


def is_slip(written: str, meant: str) -> bool:
    """Two letters are swapped, or one is missing, extra or wrong. `v2` is no slip for `v1`."""
    if written == meant or abs(len(written) - len(meant)) > 1:
        return False
    longest = max(len(written), len(meant))
    same = sum(takewhile(bool, map(str.__eq__, written, meant)))
    one, other = written[same:], meant[same:]
    if longest < _SHORTEST or any(map(str.isdigit, one[:1] + other[:1])):
        return False
    is_swap = one[:2] == other[1::-1] and one[2:] == other[2:]
    is_wrong = one[1:] == other[1:] and longest >= _SHORTEST_WITH_A_WRONG_LETTER
    return is_swap or is_wrong or one[1:] == other or one == other[1:]


def nearly_matching(pattern: str, paths: Iterable[str]) -> list[str]:
    """Those that would match in another case, in another folder, or with one slip mended."""
    parts = from_root(pattern).casefold().split("/")
    folded = {path: path.casefold() for path in paths}
    names = {name for path in folded.values() for name in path.split("/")}
    mended = [
        "/".join([*parts[:at], name, *parts[at + 1 :]])
        for at, part in enumerate(parts)
        for name in names
        if is_slip(part, name) and not set(name) & set("*?[]!\\")
    ]
    is_elsewhere = all(part in names for part in parts if not set(part) & set("*?[\\"))
    if not (mended or is_elsewhere):
        return []
    loose = Globs([f"**/{'/'.join(parts)}", *mended])
    return [path for path, lower in folded.items() if lower in loose]
