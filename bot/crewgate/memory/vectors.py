"""Vectors made of hashed words, with which a vector store shortlists texts and needs no model."""

import math
import zlib

from crewgate.memory.ranking import terms_of

DIMENSIONS = 1024
SHORTLIST = 100


def vector_of(text: str) -> list[float]:
    # The first place is constant: a text with no word would give zeros, which have no cosine.
    vector = [0.1] + [0.0] * (DIMENSIONS - 1)
    for term in set(terms_of(text)):
        vector[1 + zlib.crc32(term.encode()) % (DIMENSIONS - 1)] = 1.0
    length = math.hypot(*vector)
    return [value / length for value in vector]
