"""Where memories are kept. A provider's module, and so its client, is imported when it is used."""

import os
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

from crewgate.base.errors import CrewgateError, require_extra
from crewgate.base.text import one_line
from crewgate.memory.vector_store import VectorStore
from crewgate.memory.vectors import Embedder

_PROVIDERS = {  # name: the class, and the extra, which is named after the client's package
    "InMemory": ("local:InMemoryStore", None),
    "Sqlite": ("local:SqliteStore", None),
    "Redis": ("redis:RedisStore", "redis"),
    "ChromaDb": ("chroma:ChromaDatabase", "chromadb"),
    "LanceDb": ("lance:LanceDatabase", "lancedb"),
    "Pinecone": ("pinecone:PineconeDatabase", "pinecone"),
}
VECTOR_PROVIDERS = ("ChromaDb", "LanceDb", "Pinecone")


class Store(Protocol):
    """Texts by space and key, both hexadecimal digests. One thread uses it at a time."""

    def put(self, space: str, key: str, text: str) -> None: ...

    def get(self, space: str, key: str) -> str | None: ...

    def delete(self, space: str, key: str) -> None: ...

    def candidates(self, space: str, query: str) -> Sequence[str]:
        """The texts worth ranking: all those of the space, or the nearest, in order."""
        ...

    def close(self) -> None: ...


def open_store(provider: str, folder: Path, embedder: Embedder | None) -> Store:
    if provider not in _PROVIDERS:
        known = ", ".join(_PROVIDERS)
        raise CrewgateError(f"unknown memoryProvider '{one_line(provider)}'; take one of: {known}")
    if embedder and provider not in VECTOR_PROVIDERS:
        known = ", ".join(VECTOR_PROVIDERS)
        raise CrewgateError(f"memoryProvider {provider} keeps no embeddings; take one of: {known}")
    place, extra = _PROVIDERS[provider]
    if extra:
        require_extra(extra, extra, f"memoryProvider {provider}")
    opened = resolve_name(f"{__name__}.{place}")(folder)
    store: Store = VectorStore(opened, embedder) if provider in VECTOR_PROVIDERS else opened
    return store


def required_variable(name: str, provider: str, meaning: str) -> str:
    """A server's address has no default, and never comes from the repository."""
    if value := os.environ.get(name, "").strip():
        return value
    raise CrewgateError(f"memoryProvider {provider} needs {name}: set it to {meaning}")
