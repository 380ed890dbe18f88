"""Memories in a Pinecone index that the user has made: one namespace for each space."""

from contextlib import suppress
from pathlib import Path

import pinecone

from crewgate.errors import CrewgateError
from crewgate.memory.stores import required_variable
from crewgate.memory.vectors import DIMENSIONS, SHORTLIST, vector_of

_INDEX = f"a dense index of {DIMENSIONS} dimensions with the cosine metric"


class PineconeStore:
    def __init__(self, folder: Path) -> None:
        host = required_variable("CREWGATE_PINECONE_HOST", "Pinecone", f"the host of {_INDEX}")
        key = required_variable("PINECONE_API_KEY", "Pinecone", "a key that may use the index")
        self._index = pinecone.Index(host=host, api_key=key)
        if (found := self._index.describe_index_stats().dimension) != DIMENSIONS:
            self._index.close()
            raise CrewgateError(
                f"the Pinecone index has {found} dimensions; set CREWGATE_PINECONE_HOST to {_INDEX}"
            )

    def put(self, space: str, key: str, text: str) -> None:
        self._index.upsert(vectors=[(key, vector_of(text), {"text": text})], namespace=space)

    def get(self, space: str, key: str) -> str | None:
        found = self._index.fetch(ids=[key], namespace=space).vectors.get(key)
        return str(found.metadata["text"]) if found and found.metadata else None

    def delete(self, space: str, key: str) -> None:
        with suppress(pinecone.NotFoundError):  # a namespace exists from its first write
            self._index.delete(ids=[key], namespace=space)

    def candidates(self, space: str, query: str) -> list[str]:
        found = self._index.query(
            vector=vector_of(query), top_k=SHORTLIST, namespace=space, include_metadata=True
        )
        return [str(match.metadata["text"]) for match in found.matches if match.metadata]

    def close(self) -> None:
        self._index.close()
