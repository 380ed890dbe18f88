import os

import pytest

from support.forges.gitea_server import real_gitea
from support.forges.github_server import GitHubDouble
from support.forges.sites import GiteaSite, GitHubSite
from support.scripted_ollama import ScriptedOllama


@pytest.fixture
def ollama():
    with ScriptedOllama() as server:
        yield server


@pytest.fixture
def github(tmp_path, ollama):
    """On the double. Every request and reply must fit GitHub's own description."""
    double = GitHubDouble(tmp_path / "github.git")
    try:
        yield GitHubSite(tmp_path, ollama, double)
    finally:
        double.stop()
    assert not double.violations, "\n".join(sorted(set(double.violations)))


@pytest.fixture(scope="session")
def gitea_server(tmp_path_factory):
    with real_gitea(tmp_path_factory.mktemp("gitea")) as server:
        yield server


@pytest.fixture
def gitea(tmp_path, ollama, gitea_server):
    return GiteaSite(tmp_path, ollama, gitea_server)


@pytest.fixture(params=["github", "gitea"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["github", "gitea"] if os.environ.get("ALL_JOURNEYS") else ["github"])
def forge(request):
    """For journeys that reach no code of Gitea's own, which is slow: there only on request."""
    return request.getfixturevalue(request.param)
