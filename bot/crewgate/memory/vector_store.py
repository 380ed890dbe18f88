"""A memory store on top of a vector database."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from crewgate.base.text import digest
from crewgate.memory.vectors import Embedder, Vector, hashed_words

SHORTLIST = 100
_BATCH = 32  # notes in one request to the model, and in one write
# This space says which model made the vectors of each other space. Hashed words have no entry.
_MODELS = digest("embedding models")
_MIXED = "(changing)"


class Row(NamedTuple):
    key: str
    text: str
    vector: Vector


class VectorDatabase(Protocol):
    searches_sparse_vectors: bool  # False if its index would miss vectors of hashed words

    def upsert(self, space: str, rows: Sequence[Row]) -> None: ...

    def get(self, space: str, key: str) -> str | None: ...

    def delete(self, space: str, key: str) -> None: ...

    def texts(self, space: str) -> Mapping[str, str]:
        """Every text of the space, by key."""
        ...

    def nearest(self, space: str, vector: Vector, limit: int) -> list[str]:
        """The texts of the nearest vectors, nearest first."""
        ...

    def close(self) -> None: ...


class VectorStore:
    def __init__(self, database: VectorDatabase, embedder: Embedder | None) -> None:
        self.database = database
        self._embedder = embedder
        self._up_to_date: set[str] = set()

    def put(self, space: str, key: str, text: str) -> None:
        self._update_vectors(space)
        self._write(space, [(key, text)])

    def get(self, space: str, key: str) -> str | None:
        return self.database.get(space, key)

    def delete(self, space: str, key: str) -> None:
        self.database.delete(space, key)

    def candidates(self, space: str, query: str) -> list[str]:
        if not (self._embedder or self.database.searches_sparse_vectors):
            return list(self.database.texts(space).values())
        self._update_vectors(space)
        [vector] = self._vectors_of([query])
        return self.database.nearest(space, vector, SHORTLIST)

    def close(self) -> None:
        self.database.close()

    def _update_vectors(self, space: str) -> None:
        """Computes the space's vectors again if another model, or none, made them."""
        if space in self._up_to_date:
            return
        model = self._embedder.model if self._embedder else None
        if self.database.get(_MODELS, space) != model:
            self._record_model(space, _MIXED)  # so that an interrupted update is repeated
            notes = list(self.database.texts(space).items())
            for start in range(0, len(notes), _BATCH):
                self._write(space, notes[start : start + _BATCH])
            self._record_model(space, model)
        self._up_to_date.add(space)

    def _record_model(self, space: str, model: str | None) -> None:
        if model is None:
            self.database.delete(_MODELS, space)
        else:
            self.database.upsert(_MODELS, [Row(space, model, hashed_words(model))])

    def _write(self, space: str, notes: Sequence[tuple[str, str]]) -> None:
        vectors = self._vectors_of([text for _, text in notes])
        rows = [Row(*note, vector) for note, vector in zip(notes, vectors, strict=True)]
        self.database.upsert(space, rows)

    def _vectors_of(self, texts: Sequence[str]) -> list[Vector]:
        if self._embedder:
            return self._embedder.vectors_of(texts)
        return [hashed_words(text) for text in texts]
