from dataclasses import replace

import pytest

from crewgate.agents.assignment import Assignment
from crewgate.agents.server import connect
from crewgate.agents.worker import work
from crewgate.contracts.globs import Globs
from crewgate.contracts.policy import Module, Policy, Rule
from crewgate.records.base import Status
from support.scripted_ollama import ScriptedOllama

FILES = {
    "src/storage/keys.py": "def fingerprint(key):\n    raise NotImplementedError\n",
    "src/api/routes.py": (
        "class Router:\n"
        '    """Maps paths to handlers."""\n\n'
        "    def add(self, path: str) -> None:\n        inner_workings()\n\n"
        "    def _sort(self):\n        pass\n"
    ),
}


def module(name, owner, paths, interfaces=(), rules=()):
    return Module(name, owner, Globs(paths), False, interfaces, rules, f"contracts/{name}.yaml", 1)


NO_FILES = Rule("FORB-01", "Direct filesystem access", True, None, Globs([]), Status.RESERVE, 1)
POLICY = Policy(
    modules=(
        module("storage", "backend", ["src/storage/**"], rules=(NO_FILES,)),
        module("api", "cloud", ["src/api/**"], interfaces=("Router",)),
    )
)


class Desk:
    """A worktree, and an agent to set to work in it."""

    def __init__(self, folder, ollama):
        self.root, self.audit, self.ollama = folder / "tree", folder / "audit/log.md", ollama
        self.tracked, self.progress = [], []
        for path, text in FILES.items():
            self.add(path, text)

    def add(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode() if isinstance(text, str) else text)
        self.tracked.append(path)

    def link(self, path, target):
        (self.root / path).symlink_to(target)
        self.tracked.append(path)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def contents(self):
        """Of the worktree and of what lies beside it."""
        paths = self.root.parent.rglob("*")
        return {path: path.read_bytes() for path in paths if path.is_file() and path != self.audit}

    def owning_everything(self):
        return Policy(modules=(module("all", "backend", ["**"]),))

    def assignment(self, **changes):
        usual = Assignment(
            workflow="US-1",
            task="implement",
            agent="backend",
            round=1,
            role="Backend developer",
            goal="Make the story work",
            backstory="",
            crew_goal="",
            description="Implement the story.",
            expected_output="",
            story="Keys have a fingerprint.",
            policy=POLICY,
            files=self.tracked,
        )
        return replace(usual, **changes)

    def work(self, *replies, timeout=30, **changes):
        assignment = self.assignment(**changes)
        self.ollama.script(assignment.agent, *replies)
        with connect(self.ollama.host, timeout=timeout, say=print, on_download=print) as server:
            return self.work_with(server.model("coder"), assignment)

    def work_with(self, model, assignment):
        return work(assignment, model, self.root, self.audit, lambda n, _: self.progress.append(n))

    @property
    def prompts(self):
        return [request.prompt for request in self.ollama.requests]


@pytest.fixture
def ollama():
    with ScriptedOllama() as server:
        yield server


@pytest.fixture
def desk(tmp_path, ollama):
    return Desk(tmp_path, ollama)
