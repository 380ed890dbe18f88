"""Picks the few things worth comparing with another, where comparing all would be quadratic."""

from collections import Counter, OrderedDict
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import islice

ALL_COMPARED = 300  # up to so many things, none is left out
_FEW = 20


class Shortlist:
    """Of things that are known by their position, and by features such as their words."""

    def __init__(self, features: Sequence[Collection[Hashable]]) -> None:
        self._features = features
        self._is_short = len(features) <= ALL_COMPARED
        self._holders: dict[Hashable, OrderedDict[int, None]] = {}
        for position, own in enumerate(() if self._is_short else features):
            for feature in own:
                self._holders.setdefault(feature, OrderedDict())[position] = None

    def like(self, features: Iterable[Hashable], also: Iterable[Hashable] = ()) -> Sequence[int]:
        """In order: those that share most of the rare `features`, and a few with each of `also`."""
        if self._is_short:
            return range(len(self._features))
        groups = [group for feature in features if (group := self._holders.get(feature))]
        shared = Counter(each for group in groups if len(group) <= _FEW for each in group)
        found = set(sorted(shared, key=lambda position: (-shared[position], position))[:_FEW])
        common = (group for group in groups if len(group) > _FEW)
        rarest = min(((len(group), [*islice(group, _FEW)]) for group in common), default=(0, []))
        found.update(rarest[1])
        for feature in also:
            found.update(islice(self._holders.get(feature, ()), _FEW))
        return sorted(found)

    def drop(self, position: int) -> None:
        """It is used up, and need not take the place of another."""
        for feature in () if self._is_short else self._features[position]:
            self._holders[feature].pop(position, None)
