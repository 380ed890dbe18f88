"""Memories in an embedded LanceDB, in one table."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import lancedb
import pyarrow  # type: ignore[import-untyped]

from crewgate.memory.vector_store import Row
from crewgate.memory.vectors import DIMENSIONS, Vector

_SCHEMA = pyarrow.schema(
    {
        "space": pyarrow.string(),
        "key": pyarrow.string(),
        "text": pyarrow.string(),
        "vector": pyarrow.list_(pyarrow.float32(), DIMENSIONS),
    }
)


class LanceDatabase:
    searches_sparse_vectors = True

    def __init__(self, folder: Path) -> None:
        database = lancedb.connect(folder / "lance", read_consistency_interval=timedelta(0))
        self._table = database.create_table("memories", schema=_SCHEMA, exist_ok=True)

    def upsert(self, space: str, rows: Sequence[Row]) -> None:
        merge = self._table.merge_insert(["space", "key"])
        merge = merge.when_matched_update_all().when_not_matched_insert_all()
        merge.execute([{"space": space, **row._asdict()} for row in rows])

    def get(self, space: str, key: str) -> str | None:
        rows = self._table.search().where(_row(space, key)).to_list()
        return str(rows[0]["text"]) if rows else None

    def delete(self, space: str, key: str) -> None:
        self._table.delete(_row(space, key))

    def texts(self, space: str) -> dict[str, str]:
        search = self._table.search().where(f"space = '{space}'").select(["key", "text"])
        return {row["key"]: row["text"] for row in search.limit(None).to_list()}

    def nearest(self, space: str, vector: Vector, limit: int) -> list[str]:
        search = self._table.search(vector).where(f"space = '{space}'", prefilter=True)
        return [row["text"] for row in search.limit(limit).to_list()]

    def close(self) -> None:
        self._table.optimize()  # each write left a file of its own


def _row(space: str, key: str) -> str:
    return f"space = '{space}' AND key = '{key}'"  # digests, which hold no quote
