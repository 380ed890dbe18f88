"""Memories in an embedded ChromaDB: one collection for each space."""

from pathlib import Path

import chromadb
from chromadb.config import Settings

from crewgate.memory.vectors import vector_of


class ChromaStore:
    def __init__(self, folder: Path) -> None:
        # By default it reads ./.env, with which a repository could point it at a server.
        settings = Settings(_env_file=None, anonymized_telemetry=False)
        self._client = chromadb.PersistentClient(folder / "chroma", settings)

    def put(self, space: str, key: str, text: str) -> None:
        self._collection(space).upsert(key, vector_of(text), documents=text)

    def get(self, space: str, key: str) -> str | None:
        return next(iter(self._collection(space).get(key)["documents"] or ()), None)

    def delete(self, space: str, key: str) -> None:
        self._collection(space).delete([key])

    def candidates(self, space: str, query: str) -> list[str]:
        # Its approximate index misses entries among vectors as sparse as ours.
        return self._collection(space).get(include=["documents"])["documents"] or []

    def close(self) -> None:
        self._client.close()  # type: ignore[attr-defined]

    def _collection(self, space: str) -> chromadb.Collection:
        # The default embedding function would download a model.
        return self._client.get_or_create_collection(space, embedding_function=None)
