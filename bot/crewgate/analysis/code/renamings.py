"""The definitions that a change renames, and how code was spelt before."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from crewgate.analysis.code.symbols import Symbol, symbols_in
from crewgate.analysis.files.moves import File, Versions, lines_of, moved_files
from crewgate.analysis.files.source import as_text

_LIKENESS = 0.75
_MOST_COMPARED = 400  # pairs of symbols, in one file
_TEST_FUNCTION = r"(?i)test"
_STRING = r"""f?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
_NAMES_CODE = r"f|.[\w@~-]*[./][\w./-]+.$"  # an f-string, or the path of a module


class OldNames:
    """Spells code as it was before the change's renames and moves, so that versions compare."""

    def __init__(self, files: Iterable[Versions] = ()) -> None:
        self._old: dict[str, str] = {}
        unpaired: list[Versions] = []
        for old, new in files:
            if old and new:
                self._add_symbols(old, new)
            else:
                unpaired.append((old, new))
        for old, new in moved_files(unpaired):
            self._add_symbols(old, new)
            self._add_module(old.path, new.path)
        names = "|".join(map(re.escape, sorted(self._old, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<![\w$])(?:{names})(?![\w$])")

    def __bool__(self) -> bool:
        return bool(self._old)

    def restored(self, code: str) -> str:
        if not self._old:
            return code
        code = re.sub(r"""(?<=["'])(?:\.\.?/)+""", "./", code)  # a moved file climbs more, or less
        pieces = re.split(f"({_STRING})", code)  # every second one is a string
        return "".join(
            piece
            if index % 2 and not re.match(_NAMES_CODE, piece)
            else self._pattern.sub(lambda match: self._old[match[0]], piece)
            for index, piece in enumerate(pieces)
        )

    def _add_symbols(self, old: File, new: File) -> None:
        for was, now in renamed_symbols(old, new):
            self._old[now.short_name] = was.short_name

    def _add_module(self, old: str, new: str) -> None:
        paths = [re.sub(r"(?:/index|/__init__)?\.\w+$", "", path) for path in (old, new)]
        shared = posixpath.commonpath([posixpath.dirname(path) for path in paths])
        name = paths[0].rpartition("/")[2]
        for path in paths:
            own = path.removeprefix(shared).lstrip("/")
            for spelling in (own, own.replace("/", "."), posixpath.basename(path)):
                if spelling and spelling != name:
                    self._old[spelling] = name


def renamed_symbols(old: File, new: File) -> Iterator[tuple[Symbol, Symbol]]:
    """Those that keep most of their text. A name that stays, if only as an alias, is no rename."""
    if not old.language or lines_of(old) <= lines_of(new):
        return
    before, after = (symbols_in(side.path, as_text(side.data)) for side in (old, new))
    old_names, new_names = ({each.short_name for each in side} for side in (before, after))
    gone = [each for each in before if each.short_name not in new_names]
    added = [each for each in after if each.short_name not in old_names]
    for was in gone[: _MOST_COMPARED // max(len(added), 1)]:
        peers = [now for now in added if (now.kind, _parent(now)) == (was.kind, _parent(was))]
        best = max(((_likeness(was, now), at) for at, now in enumerate(peers)), default=(0, 0))
        if best[0] >= _LIKENESS and not re.match(_TEST_FUNCTION, was.short_name):
            yield was, peers[best[1]]


def _parent(symbol: Symbol) -> str:
    return symbol.name.rpartition(".")[0]


def _likeness(old: Symbol, new: Symbol) -> float:
    from difflib import SequenceMatcher

    ours, theirs = (
        [word for word in re.findall(r"\w+", each.text)[:1000] if word != each.short_name]
        for each in (old, new)
    )
    return SequenceMatcher(None, ours, theirs, autojunk=False).ratio()
