"""Writes path patterns that hold any name, and tells whether two of them can meet."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from crewgate.base.text import printable
from crewgate.contracts.globs import literal_glob

_UNWRITABLE = re.compile(r"[\\{}\t\n]|,(?= )|^\s|\s$|[^\S ]")
_ONE_CHARACTER = re.compile(r"\\.|\[[^\]]*\]")


def exactly(path: str) -> str:
    """The pattern for one path. A character that no contract can spell becomes a wildcard."""
    marked = _UNWRITABLE.sub("\0", path)
    return "".join(literal_glob(c) if printable(c) == c else "?" for c in marked)


def below(folder: str) -> str:
    return f"{exactly(folder)}/**"


def without(patterns: Sequence[str], taken: Iterable[str]) -> list[str]:
    """`patterns`, then an exclusion for each of `taken` that could match the same file."""
    rivals = dict.fromkeys(taken)
    own = [pattern for pattern in dict.fromkeys(patterns) if pattern not in rivals]
    split = [_segments(pattern) for pattern in own]
    met = [rival for rival in rivals if any(_meet(_segments(rival), mine) for mine in split)]
    # Excluding a folder also excludes all that is in it.
    folders = tuple(rival.removesuffix("**") for rival in met if rival.endswith("/**"))
    needed = (r for r in met if not any(r.startswith(f) and r != f"{f}**" for f in folders))
    return [*own, *(f"!{rival}" for rival in needed)]


def _segments(pattern: str) -> list[str]:
    return _ONE_CHARACTER.sub("?", pattern).split("/")


def _meet(left: list[str], right: list[str]) -> bool:
    """Errs towards yes, which only costs a needless exclusion."""
    if not left or not right:
        return left == right
    for one, other in ((left, right), (right, left)):
        if one == ["**"]:
            return True
        if one[0] == "**":
            return any(_meet(one[1:], other[skip:]) for skip in range(len(other)))
    return _names_meet(left[0], right[0]) and _meet(left[1:], right[1:])


def _names_meet(left: str, right: str) -> bool:
    lefts, rights = re.split(r"[*?]", left), re.split(r"[*?]", right)
    if len(lefts) == 1 or len(rights) == 1:
        return fnmatchcase(left, right) or fnmatchcase(right, left)
    heads_agree = lefts[0].startswith(rights[0]) or rights[0].startswith(lefts[0])
    return heads_agree and (lefts[-1].endswith(rights[-1]) or rights[-1].endswith(lefts[-1]))
