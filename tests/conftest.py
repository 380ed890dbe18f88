import os
import tempfile

import pytest

from support.agents import AgentUnderTest
from support.crews import Project
from support.repos import VAULT, Repo
from support.scripted_ollama import ScriptedOllama


@pytest.fixture(autouse=True, scope="session")
def _not_the_developers_cache(tmp_path_factory):
    """For the fixtures that outlive a test. Each test also gets a cache of its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CREWGATE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    """Apart from pytest's own folders, all of which it lists for each new one."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def _nothing_of_the_developers(monkeypatch, homes):
    for name in list(os.environ):
        if name.startswith(
            (
                "GIT_",
                "GITHUB_",
                "GH_",
                "OLLAMA_",
                "OPENAI_",
                "CREWGATE_SANDBOX",
                "CLAUDE_PROJECT_DIR",
            )
        ):
            monkeypatch.delenv(name)
    # Never the null device: run as root, `git config --global` would rename a file over it.
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", f"{tempfile.mkdtemp(dir=homes)}/config")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("CREWGATE_CACHE_DIR", tempfile.mkdtemp(dir=homes))


@pytest.fixture
def repo(tmp_path):
    """A repository with no commits."""
    return Repo(tmp_path / "repo")


@pytest.fixture
def vault(repo):
    """Storage owned by backend, an API owned by cloud, and tests owned by tests."""
    repo.commit(VAULT)
    return repo


@pytest.fixture
def ollama():
    with ScriptedOllama() as server:
        yield server


@pytest.fixture
def agent(tmp_path, ollama):
    return AgentUnderTest(tmp_path, ollama)


@pytest.fixture
def project(vault):
    with ScriptedOllama() as ollama:
        yield Project(vault, ollama)


@pytest.fixture
def story_needs_no_test(project):
    """For a test of something else, whose checks pass with the story's change and without it."""
    project.settings = {"statuses": {"NOT-DONE": "OFF"}}
