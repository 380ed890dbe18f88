"""Collections of documents, and the cited excerpts that they give for a query."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from crewgate.memory.chunking import ChunkSettings, Passage, passages, start_of, tokens_in
from crewgate.memory.ranking import WordRanking

_SEPARATOR = "\n\n"


@dataclass(frozen=True)
class Wanted:
    """What one agent takes from one collection."""

    collection: str
    top_k: int = 5
    min_score: float = 0
    max_context_tokens: int = 2000


class DocumentSet:
    def __init__(self, documents: Mapping[str, str], chunking: ChunkSettings) -> None:
        self.passages = [
            passage
            for path, text in documents.items()
            for passage in passages(path, text, chunking)
        ]
        self._ranking = _ranking_of(self.passages)

    def search(self, query: str, top_k: int, min_score: float = 0) -> list[Passage]:
        found = self._ranking.best(query, top_k)
        return [self.passages[position] for position, score in found if score >= min_score]


@dataclass(frozen=True)
class KnowledgeBase:
    collections: Mapping[str, DocumentSet] = field(default_factory=dict)

    def search(self, query: str, names: Iterable[str], top_k: int) -> list[Passage]:
        # Scores of different collections do not compare, so their best are ranked again.
        each = (self.collections[name].search(query, top_k) for name in names)
        found = list(dict.fromkeys(passage for best in each for passage in best))
        return [found[position] for position, _ in _ranking_of(found).best(query, top_k)]

    def excerpts(self, query: str, wanted: Iterable[Wanted]) -> list[Passage]:
        """The best passages. Each collection's, with their citations, fit its limit in tokens."""
        chosen: list[Passage] = []
        for want in wanted:
            found = self.collections[want.collection].search(query, want.top_k, want.min_score)
            chosen += within(
                [each for each in found if each not in chosen], want.max_context_tokens
            )
        return chosen


def within(found: Iterable[Passage], tokens: int) -> list[Passage]:
    """The first passages that fit in `tokens`. If even the first does not, its beginning."""
    kept: list[Passage] = []
    for passage in found:
        if tokens_in(cited([*kept, passage])) <= tokens:
            kept.append(passage)
            continue
        if not kept and (text := start_of(passage.text, tokens - tokens_in(_label(passage)))):
            kept.append(replace(passage, text=text))
        break
    return kept


def cited(found: Iterable[Passage]) -> str:
    return _SEPARATOR.join(_label(passage) + passage.text for passage in found)


def _label(passage: Passage) -> str:
    return f"[{passage.citation}]\n"


def _ranking_of(found: Iterable[Passage]) -> WordRanking:
    return WordRanking(f"{passage.path}\n{passage.text}" for passage in found)
