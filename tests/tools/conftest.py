from contextlib import ExitStack
from functools import partial

import pytest

from crewgate.agents.task.assignment import Assignment, Resources
from crewgate.agents.task.workspace import Workspace
from crewgate.agents.tools.calls import toolbox_for
from crewgate.contracts.loader import load_policy
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot
from crewgate.sandbox import Sandbox, bubblewrap_problem
from crewgate.sandbox.trial import try_command
from crewgate.tools.registry import tool_names
from support.crews import Project
from support.outside import conda_program, unavailable
from support.scripted_ollama import ScriptedOllama


@pytest.fixture
def tools(vault):
    """Commits some files, and gives the `call` of a backend agent that holds every tool."""
    with Repository(vault.folder) as repository, ExitStack() as cleanup:

        def opened(files=None):
            for path, content in (files or {}).items():
                (vault.folder / path).parent.mkdir(parents=True, exist_ok=True)
                data = content.encode() if isinstance(content, str) else content
                (vault.folder / path).write_bytes(data)
            if files is not None:
                vault.commit()
            head = repository.commit("HEAD")
            tree = CommitSnapshot(repository, head)
            box = cleanup.enter_context(
                Sandbox.under(repository, load_policy(tree).settings, print)
            )
            resources = Resources(tool_names(), partial(try_command, box, head, head))
            job = Assignment(
                *("US-1", "build", "backend", 1),
                policy=load_policy(tree),
                files=list(tree.files()),
                resources=resources,
            )
            toolbox = toolbox_for(job, Workspace(vault.folder, job.files, job.perimeter))
            return lambda name, **arguments: toolbox.call(name, arguments)

        yield opened


@pytest.fixture
def project(vault):
    with ScriptedOllama() as ollama:
        yield Project(vault, ollama)


@pytest.fixture
def sandbox(monkeypatch):
    monkeypatch.setenv("PATH", conda_program("bwrap", "bubblewrap").removesuffix("/bwrap"), ":")
    if problem := bubblewrap_problem():
        unavailable(problem)
