"""Turns texts into vectors: with an embedding model, or else by hashing their words."""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from crewgate.base.errors import CrewgateError
from crewgate.memory.ranking import terms_of

DIMENSIONS = 1024  # of every stored vector, so that a store can change models

Vector = list[float]


@dataclass(frozen=True)
class Embedder:
    model: str
    embed: Callable[[Sequence[str]], Sequence[Sequence[float]]]  # one vector for each text

    def vectors_of(self, texts: Sequence[str]) -> list[Vector]:
        return [self._padded(vector) for vector in self.embed(texts)]

    def _padded(self, vector: Sequence[float]) -> Vector:
        """Trailing zeros change no distance between two vectors."""
        if len(vector) > DIMENSIONS:
            raise CrewgateError(
                f"the embeddingModel {self.model} gives {len(vector):,} dimensions, and a memory "
                f"store holds {DIMENSIONS:,}; take a smaller one, such as nomic-embed-text"
            )
        return _unit([*vector, *[0.0] * (DIMENSIONS - len(vector))])


def hashed_words(text: str) -> Vector:
    # The first value is constant: a text with no word would give zeros, which have no cosine.
    vector = [0.1] + [0.0] * (DIMENSIONS - 1)
    for term in set(terms_of(text)):
        vector[1 + zlib.crc32(term.encode()) % (DIMENSIONS - 1)] = 1.0
    return _unit(vector)


def _unit(vector: Vector) -> Vector:
    """At length 1, cosine and Euclidean distance give the same order."""
    length = math.hypot(*vector)
    return [value / length for value in vector]
