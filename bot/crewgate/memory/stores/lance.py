"""Memories in an embedded LanceDB, in one table."""

from datetime import timedelta
from pathlib import Path

import lancedb
import pyarrow  # type: ignore[import-untyped]

from crewgate.memory.vectors import DIMENSIONS, SHORTLIST, vector_of

_SCHEMA = pyarrow.schema(
    {
        "space": pyarrow.string(),
        "key": pyarrow.string(),
        "text": pyarrow.string(),
        "vector": pyarrow.list_(pyarrow.float32(), DIMENSIONS),
    }
)


class LanceStore:
    def __init__(self, folder: Path) -> None:
        database = lancedb.connect(folder / "lance", read_consistency_interval=timedelta(0))
        self._table = database.create_table("memories", schema=_SCHEMA, exist_ok=True)

    def put(self, space: str, key: str, text: str) -> None:
        row = {"space": space, "key": key, "text": text, "vector": vector_of(text)}
        merge = self._table.merge_insert(["space", "key"])
        merge.when_matched_update_all().when_not_matched_insert_all().execute([row])

    def get(self, space: str, key: str) -> str | None:
        rows = self._table.search().where(_row(space, key)).to_list()
        return str(rows[0]["text"]) if rows else None

    def delete(self, space: str, key: str) -> None:
        self._table.delete(_row(space, key))

    def candidates(self, space: str, query: str) -> list[str]:
        search = self._table.search(vector_of(query)).where(f"space = '{space}'", prefilter=True)
        return [row["text"] for row in search.limit(SHORTLIST).to_list()]

    def close(self) -> None:
        self._table.optimize()  # each write left a file of its own


def _row(space: str, key: str) -> str:
    return f"space = '{space}' AND key = '{key}'"  # digests, which hold no quote
