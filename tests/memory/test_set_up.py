import socket
import sys

import pytest

from crewgate.base.errors import CrewgateError
from crewgate.memory.memories import Memories
from support.real_redis import PASSWORD


@pytest.mark.parametrize("provider", ["Redis", "ChromaDb", "LanceDb", "Pinecone"])
def test_a_missing_extra_is_named_with_its_fix(provider, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, provider.lower(), None)

    with pytest.raises(CrewgateError, match=rf"pip install '\.\[{provider.lower()}\]'"):
        Memories(provider, tmp_path, "team")


@pytest.mark.parametrize(
    ("provider", "variable"),
    [("Redis", "CREWGATE_REDIS_URL"), ("Pinecone", "CREWGATE_PINECONE_HOST")],
)
def test_a_server_has_no_default_address(provider, variable, tmp_path):
    with pytest.raises(CrewgateError, match=f"needs {variable}: set it to"):
        Memories(provider, tmp_path, "team")


def test_a_server_that_is_down_is_reported_without_its_password(tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"redis://:{PASSWORD}@127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("CREWGATE_REDIS_URL", url)
        with pytest.raises(CrewgateError, match=r"Redis memory failed.*refused") as raised:
            Memories("Redis", tmp_path, "team")

    assert PASSWORD not in str(raised.value)


def test_a_damaged_file_is_reported(tmp_path):
    (tmp_path / "memory").mkdir()
    (tmp_path / "memory/memory.sqlite").write_text("not a database" * 100)

    with pytest.raises(CrewgateError, match=f"not a database.*{tmp_path}"):
        Memories("Sqlite", tmp_path, "team")


def test_pinecone_needs_a_fitting_index_and_a_valid_key(pinecone, tmp_path, monkeypatch):
    pinecone.dimension = 3
    with pytest.raises(CrewgateError, match=r"has 3 dimensions.*1024"):
        Memories("Pinecone", tmp_path, "team")

    monkeypatch.setenv("PINECONE_API_KEY", "another")
    with pytest.raises(CrewgateError, match="Invalid API Key"):
        Memories("Pinecone", tmp_path, "team")


def test_clones_share_a_server_s_memory_under_one_namespace(pinecone, tmp_path, monkeypatch):
    monkeypatch.setenv("CREWGATE_MEMORY_NAMESPACE", "acme/vault")
    with Memories("Pinecone", tmp_path / "a", "team") as first:
        first.of("backend").remember("The cache is small")

    with Memories("Pinecone", tmp_path / "b", "team") as second:
        assert second.of("backend").recall("cache") == ["The cache is small"]


def test_a_repository_s_env_file_cannot_configure_chroma(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("CHROMA_API_IMPL=planted.Api\nANONYMIZED_TELEMETRY=true\n")
    monkeypatch.chdir(tmp_path)

    with Memories("ChromaDb", tmp_path, "team") as memories, memories.store() as store:
        settings = store.database._client.get_settings()

    assert (settings.anonymized_telemetry, "planted" in settings.chroma_api_impl) == (False, False)
