"""Memories on a Redis server: one hash for each space."""

from pathlib import Path
from typing import cast

import redis

from crewgate.memory.stores import required_variable

_SECONDS = 10


class RedisStore:
    def __init__(self, folder: Path) -> None:
        url = required_variable("CREWGATE_REDIS_URL", "Redis", "redis://HOST:PORT/0")
        self._client = redis.Redis.from_url(
            url, decode_responses=True, socket_timeout=_SECONDS, socket_connect_timeout=_SECONDS
        )
        self._client.ping()

    def put(self, space: str, key: str, text: str) -> None:
        self._client.hset(_hash(space), key, text)

    def get(self, space: str, key: str) -> str | None:
        return cast(str | None, self._client.hget(_hash(space), key))

    def delete(self, space: str, key: str) -> None:
        self._client.hdel(_hash(space), key)

    def candidates(self, space: str, query: str) -> list[str]:
        return cast(list[str], self._client.hvals(_hash(space)))

    def close(self) -> None:
        self._client.close()


def _hash(space: str) -> str:
    return f"crewgate:memory:{space}"
