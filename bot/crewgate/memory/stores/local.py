"""Memories that need no other package: for one run, or in one SQLite file."""

import sqlite3
from collections import defaultdict
from pathlib import Path

_BUSY_SECONDS = 30  # another run may be writing


class InMemoryStore:
    def __init__(self, folder: Path) -> None:
        self._spaces: dict[str, dict[str, str]] = defaultdict(dict)

    def put(self, space: str, key: str, text: str) -> None:
        self._spaces[space][key] = text

    def get(self, space: str, key: str) -> str | None:
        return self._spaces[space].get(key)

    def delete(self, space: str, key: str) -> None:
        self._spaces[space].pop(key, None)

    def candidates(self, space: str, query: str) -> list[str]:
        return list(self._spaces[space].values())

    def close(self) -> None:
        self._spaces.clear()


class SqliteStore:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(
            folder / "memory.sqlite", _BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._database.execute(
            "CREATE TABLE IF NOT EXISTS memories (space, key, text, PRIMARY KEY (space, key))"
        )

    def put(self, space: str, key: str, text: str) -> None:
        self._database.execute("REPLACE INTO memories VALUES (?, ?, ?)", (space, key, text))

    def get(self, space: str, key: str) -> str | None:
        statement = "SELECT text FROM memories WHERE space = ? AND key = ?"
        return next((text for (text,) in self._database.execute(statement, (space, key))), None)

    def delete(self, space: str, key: str) -> None:
        self._database.execute("DELETE FROM memories WHERE space = ? AND key = ?", (space, key))

    def candidates(self, space: str, query: str) -> list[str]:
        rows = self._database.execute("SELECT text FROM memories WHERE space = ?", (space,))
        return [text for (text,) in rows]

    def close(self) -> None:
        self._database.close()
