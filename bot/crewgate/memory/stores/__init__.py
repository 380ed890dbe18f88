"""Where memories are kept. A provider's module, and so its client, is imported when it is used."""

import os
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

from crewgate.errors import CrewgateError
from crewgate.extras import require_extra
from crewgate.text import one_line

_PROVIDERS = {  # name: the class, and the extra, which is named after the client's package
    "InMemory": ("in_memory:InMemoryStore", None),
    "Sqlite": ("sqlite:SqliteStore", None),
    "Redis": ("redis:RedisStore", "redis"),
    "ChromaDb": ("chroma:ChromaStore", "chromadb"),
    "LanceDb": ("lance:LanceStore", "lancedb"),
    "Pinecone": ("pinecone:PineconeStore", "pinecone"),
}


class Store(Protocol):
    """Texts by space and key, both hexadecimal digests. One thread uses it at a time."""

    def put(self, space: str, key: str, text: str) -> None: ...

    def get(self, space: str, key: str) -> str | None: ...

    def delete(self, space: str, key: str) -> None: ...

    def candidates(self, space: str, query: str) -> Sequence[str]:
        """The texts worth ranking: all those of the space, or the nearest."""
        ...

    def close(self) -> None: ...


def open_store(provider: str, folder: Path) -> Store:
    if provider not in _PROVIDERS:
        known = ", ".join(_PROVIDERS)
        raise CrewgateError(f"unknown memoryProvider '{one_line(provider)}'; take one of: {known}")
    place, extra = _PROVIDERS[provider]
    if extra:
        require_extra(extra, extra, f"memoryProvider {provider}")
    store: Store = resolve_name(f"{__name__}.{place}")(folder)
    return store


def required_variable(name: str, provider: str, meaning: str) -> str:
    """A server's address has no default, and never comes from the repository."""
    if value := os.environ.get(name, "").strip():
        return value
    raise CrewgateError(f"memoryProvider {provider} needs {name}: set it to {meaning}")
