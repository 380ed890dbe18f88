"""Memories in a Pinecone index that the user has made: one namespace for each space."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pinecone

from crewgate.base.errors import CrewgateError
from crewgate.memory.stores import required_variable
from crewgate.memory.vector_store import Row
from crewgate.memory.vectors import DIMENSIONS, Vector

_INDEX = f"a dense index of {DIMENSIONS} dimensions with the cosine metric"
_PAGE = 50  # the keys of a page are then fetched, all in one URL


class PineconeDatabase:
    searches_sparse_vectors = True

    def __init__(self, folder: Path) -> None:
        host = required_variable("CREWGATE_PINECONE_HOST", "Pinecone", f"the host of {_INDEX}")
        key = required_variable("PINECONE_API_KEY", "Pinecone", "a key that may use the index")
        self._index = pinecone.Index(host=host, api_key=key)
        if (found := self._index.describe_index_stats().dimension) != DIMENSIONS:
            self._index.close()
            raise CrewgateError(
                f"the Pinecone index has {found} dimensions; set CREWGATE_PINECONE_HOST to {_INDEX}"
            )

    def upsert(self, space: str, rows: Sequence[Row]) -> None:
        vectors = [(row.key, row.vector, {"text": row.text}) for row in rows]
        self._index.upsert(vectors=vectors, namespace=space)

    def get(self, space: str, key: str) -> str | None:
        return self._fetch(space, [key]).get(key)

    def delete(self, space: str, key: str) -> None:
        with suppress(pinecone.NotFoundError):  # a namespace exists from its first write
            self._index.delete(ids=[key], namespace=space)

    def texts(self, space: str) -> dict[str, str]:
        texts: dict[str, str] = {}
        for page in self._index.list(namespace=space, limit=_PAGE):
            texts |= self._fetch(space, [item.id for item in page.vectors if item.id])
        return texts

    def nearest(self, space: str, vector: Vector, limit: int) -> list[str]:
        found = self._index.query(
            vector=vector, top_k=limit, namespace=space, include_metadata=True
        )
        return [str(match.metadata["text"]) for match in found.matches if match.metadata]

    def close(self) -> None:
        self._index.close()

    def _fetch(self, space: str, keys: Sequence[str]) -> dict[str, str]:
        found = self._index.fetch(ids=keys, namespace=space).vectors
        return {key: str(each.metadata["text"]) for key, each in found.items() if each.metadata}
