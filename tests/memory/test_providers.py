"""One suite for every provider. Each is the real thing, but for Pinecone's server."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from crewgate.memory.memories import Memories

TOKEN = "ghp_" + hashlib.sha256(b"memory").hexdigest()[:36]
REDIS = pytest.param("Redis", marks=pytest.mark.real)


@pytest.fixture(params=["InMemory", "Sqlite", REDIS, "ChromaDb", "LanceDb", "Pinecone"])
def provider(request):
    if server := {"Redis": "redis_url", "Pinecone": "pinecone"}.get(request.param):
        request.getfixturevalue(server)
    return request.param


@pytest.fixture
def memories(provider, tmp_path):
    with Memories(provider, tmp_path, "team") as opened:
        yield opened


def test_recall_gives_what_is_relevant_best_first(memories):
    memory = memories.of("backend")
    assert memory.recall("keys") == []
    for text in ("The cache holds keys", "Routes are sorted", "Keys rotate: see rotateKey", "…"):
        memory.remember(text)
    memory.remember("The cache holds keys")

    assert memory.recall("key rotation") == ["Keys rotate: see rotateKey", "The cache holds keys"]
    assert memory.recall("key rotation", limit=1) == ["Keys rotate: see rotateKey"]
    assert memory.recall("billing") == memory.recall("") == []


def test_an_entry_is_replaced_and_forgotten_by_its_key(memories):
    memory, key = memories.of("backend"), 'it\'s "odd" OR 1=1'
    memory.forget(key)
    memory.remember("Délai: 5 s", key)
    memory.remember("Délai: 鍵 " + "é" * 50_000, key)
    memory.remember("Délai: 9 s", key)
    memory.remember("Kept", "other")
    assert (memory.get(key), memory.recall("delai")) == ("Délai: 9 s", ["Délai: 9 s"])

    memory.forget(key)

    assert (memory.get(key), memory.recall("delai"), memory.get("other")) == (None, [], "Kept")


def test_memory_is_private_to_an_agent_even_when_they_work_at_once(memories):
    agents = ["backend", "cloud", "tests"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: memories.of(name).remember(f"Plan of {name}", "plan"), agents))
    memories.of("tests").forget("plan")

    recalled = [memories.of(name).recall("plan") for name in agents]

    assert recalled == [["Plan of backend"], ["Plan of cloud"], []]


def test_memory_outlives_the_run_within_its_crew_and_repository(provider, tmp_path):
    def recalled(state_dir, crew):
        with Memories(provider, state_dir, crew) as later:
            return later.of("backend").recall("cache")

    with Memories(provider, tmp_path / "a", "team") as first:
        first.of("backend").remember("The cache is small")

    lasting = [] if provider == "InMemory" else ["The cache is small"]
    assert recalled(tmp_path / "a", "team") == lasting
    assert recalled(tmp_path / "a", "other") == recalled(tmp_path / "b", "team") == []


def test_a_secret_is_never_stored(memories, tmp_path):
    memory = memories.of("backend")
    memory.remember(f"The deploy uses {TOKEN} today", key=TOKEN)

    assert memory.recall("deploy") == ["The deploy uses [redacted] today"]
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(TOKEN.encode() in path.read_bytes() for path in files)


def test_one_entry_is_found_among_more_than_a_shortlist(memories, monkeypatch):
    monkeypatch.setattr("crewgate.memory.vector_store.SHORTLIST", 3)
    memory = memories.of("backend")
    for number in range(8):
        memory.remember("The quota is nine" if number == 6 else f"Route {number} is sorted")

    assert memory.recall("What is the quota?") == ["The quota is nine"]
