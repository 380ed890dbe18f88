"""Memories that last as long as the run."""

from collections import defaultdict
from pathlib import Path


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
