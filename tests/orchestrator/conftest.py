import pytest

from support.crews import Project
from support.scripted_ollama import ScriptedOllama


@pytest.fixture
def project(vault):
    with ScriptedOllama() as ollama:
        yield Project(vault, ollama)
