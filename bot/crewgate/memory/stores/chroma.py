"""Memories in an embedded ChromaDB: one collection for each space."""

from collections.abc import Sequence
from pathlib import Path

import chromadb
from chromadb.config import Settings

from crewgate.memory.vector_store import Row
from crewgate.memory.vectors import Vector


class ChromaDatabase:
    searches_sparse_vectors = False

    def __init__(self, folder: Path) -> None:
        # By default it reads ./.env, with which a repository could point it at a server.
        settings = Settings(_env_file=None, anonymized_telemetry=False)
        self._client = chromadb.PersistentClient(folder / "chroma", settings)

    def upsert(self, space: str, rows: Sequence[Row]) -> None:
        keys, texts, vectors = map(list, zip(*rows, strict=True))
        self._collection(space).upsert(keys, vectors, documents=texts)

    def get(self, space: str, key: str) -> str | None:
        return next(iter(self._collection(space).get(key)["documents"] or ()), None)

    def delete(self, space: str, key: str) -> None:
        self._collection(space).delete([key])

    def texts(self, space: str) -> dict[str, str]:
        found = self._collection(space).get(include=["documents"])
        return dict(zip(found["ids"], found["documents"] or (), strict=True))

    def nearest(self, space: str, vector: Vector, limit: int) -> list[str]:
        found = self._collection(space).query(vector, n_results=limit, include=["documents"])
        return [text for texts in found["documents"] or () for text in texts]

    def close(self) -> None:
        self._client.close()  # type: ignore[attr-defined]

    def _collection(self, space: str) -> chromadb.Collection:
        # The default embedding function would download a model.
        return self._client.get_or_create_collection(space, embedding_function=None)
