"""Ranks texts by the words that they share with a query (BM25), so that no model is needed."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75
_RANK_OFFSET = 60  # the usual constant of reciprocal rank fusion
_ACCENT = re.compile(r"[\u0300-\u036f]")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# Chinese and Japanese put no spaces between words, so each character is a term.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]{2,}|\d")
_ENDING = re.compile(r"(?:(?<=\w{3})(?:ions?|ing|ed|es|e)|(?<=\w\w[^s])s)$")
_COMMON_WORDS = """
    an and are as at be by can do does for from has have how if in into is it its not of on or that
    the then this to was we what when which will with you
    au aux ce dans de des du en est et la le les par pas pour que qui sur un une
"""
_COMMON = frozenset(_COMMON_WORDS.split())


def terms_of(text: str) -> list[str]:
    """Words without case, accents or common endings. An identifier counts as its parts."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    words = _WORD.findall(_HUMP.sub(" ", bare).casefold())
    return [_ENDING.sub("", word) for word in words if word not in _COMMON]


class WordRanking:
    def __init__(self, texts: Iterable[str]) -> None:
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)  # by term, then by text
        self._lengths: list[int] = []
        for position, terms in enumerate(map(terms_of, texts)):
            self._lengths.append(len(terms))
            for term, count in Counter(terms).items():
                self._counts[term][position] = count

    def best(self, query: str, limit: int) -> list[tuple[int, float]]:
        """Positions and scores. The best scores 1, and a text that shares no word is left out."""
        scores: dict[int, float] = defaultdict(float)
        usual_length = sum(self._lengths) / max(len(self._lengths), 1)
        for term in sorted(set(terms_of(query)) & self._counts.keys()):
            holders = self._counts[term]
            rarity = math.log(1 + (len(self._lengths) - len(holders) + 0.5) / (len(holders) + 0.5))
            for position, count in holders.items():
                length = 1 + _LENGTH_WEIGHT * (self._lengths[position] / usual_length - 1)
                scores[position] += rarity * count / (count + _SATURATION * length)
        order = sorted(scores, key=lambda position: (-scores[position], position))[:limit]
        return [(position, scores[position] / scores[order[0]]) for position in order]


def fused(*rankings: Sequence[str]) -> list[str]:
    """One order out of several, by reciprocal rank fusion. The first ranking breaks ties."""
    scores: dict[str, float] = defaultdict(float)
    for ranking in rankings:
        for rank, text in enumerate(ranking, 1):
            scores[text] += 1 / (_RANK_OFFSET + rank)
    return sorted(scores, key=lambda text: -scores[text])
