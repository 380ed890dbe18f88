"""Each agent's private memory, in the store that the crew chose."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from crewgate.analysis.secrets import redact
from crewgate.base.errors import CrewgateError
from crewgate.base.text import digest, one_line, printable, shorten
from crewgate.memory.ranking import WordRanking, fused
from crewgate.memory.stores import Store, open_store
from crewgate.memory.vectors import Embedder

_MAX_ENTRY = 8000  # characters; Pinecone takes 40 kB


class Memories:
    """One crew's store. Close it, or use it in `with`."""

    def __init__(
        self, provider: str, state_dir: Path, crew: str, embedder: Embedder | None = None
    ) -> None:
        self.has_embeddings = embedder is not None
        self._provider = provider
        self._lock = threading.Lock()
        self._folder = state_dir / "memory"
        self._crew = crew
        with self._reported_faults():
            self._store = open_store(provider, self._folder, embedder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def of(self, agent: str) -> "Memory":
        # On a server, the memories of different clones stay apart unless the user joins them.
        is_on_a_server = self._provider in ("Redis", "Pinecone")
        clone = str(self._folder.resolve()) if is_on_a_server else ""
        namespace = os.environ.get("CREWGATE_MEMORY_NAMESPACE") or clone
        return Memory(self, digest(namespace, self._crew, agent))

    def close(self) -> None:
        with self.store() as store:
            store.close()

    @contextmanager
    def store(self) -> Iterator[Store]:
        with self._lock, self._reported_faults():
            yield self._store

    @contextmanager
    def _reported_faults(self) -> Iterator[None]:
        try:
            yield
        except CrewgateError:
            raise
        except Exception as error:  # each client has errors of its own
            cause = one_line(redact(str(error)), 300) or type(error).__name__
            raise CrewgateError(
                f"the {self._provider} memory failed: {cause}; mend its server or its files "
                f"({self._folder}), or choose another memoryProvider, then run the command again"
            ) from None


class Memory:
    """What one agent remembers. No call can name another agent's entries."""

    def __init__(self, memories: Memories, space: str) -> None:
        self._memories = memories
        self._space = space

    def remember(self, text: str, key: str | None = None) -> None:
        """Replaces the entry of that key, which by default is the text. Secrets are masked."""
        entry = shorten(printable(redact(text)), _MAX_ENTRY)
        with self._memories.store() as store:
            store.put(self._space, _digest_of(text if key is None else key), entry)

    def get(self, key: str) -> str | None:
        with self._memories.store() as store:
            return store.get(self._space, _digest_of(key))

    def forget(self, key: str) -> None:
        with self._memories.store() as store:
            store.delete(self._space, _digest_of(key))

    def recall(self, query: str, limit: int = 5) -> list[str]:
        """Best first: the entries that share words with `query`, or are near it in meaning."""
        if not query.strip():
            return []
        with self._memories.store() as store:
            found = store.candidates(self._space, redact(query))
        entries = sorted(found)
        by_words = [entries[at] for at, _ in WordRanking(entries).best(query, len(entries))]
        return (fused(found, by_words) if self._memories.has_embeddings else by_words)[:limit]


def _digest_of(key: str) -> str:
    return digest(redact(key))  # masked first: a weak password could be recovered from its digest
