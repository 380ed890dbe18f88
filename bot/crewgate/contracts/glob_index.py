"""Finds which of many sets of paths hold a path, without asking each one."""

from collections.abc import Iterable
from itertools import accumulate

from crewgate.contracts.globs import Globs, as_matched


class GlobIndex:
    def __init__(self, sets: Iterable[Globs]) -> None:
        self._sets = list(sets)
        self._by_root: dict[str, list[int]] = {}
        for position, globs in enumerate(self._sets):
            for root in globs.roots:
                self._by_root.setdefault(root, []).append(position)

    def holding(self, path: str) -> list[int]:
        """Their positions, in order."""
        roots = ["", *accumulate(as_matched(path).split("/"), "{}/{}".format)]
        near = {position for root in roots for position in self._by_root.get(root, ())}
        return [position for position in sorted(near) if path in self._sets[position]]
