import os

import pytest

from support.pinecone_double import API_KEY, PineconeDouble
from support.real_redis import real_redis
from support.web import web_site


@pytest.fixture(autouse=True)
def _no_store_of_the_developers(monkeypatch):
    for name in list(os.environ):
        if name.upper().startswith(("CREWGATE_", "PINECONE_", "CHROMA_")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def redis_server():
    with real_redis() as url:
        yield url


@pytest.fixture
def redis_url(redis_server, monkeypatch):
    monkeypatch.setenv("CREWGATE_REDIS_URL", redis_server)
    return redis_server


@pytest.fixture
def pinecone(monkeypatch):
    with web_site(index := PineconeDouble()) as site:
        monkeypatch.setenv("CREWGATE_PINECONE_HOST", site.url)
        monkeypatch.setenv("PINECONE_API_KEY", API_KEY)
        index.visits = site.visits
        yield index
