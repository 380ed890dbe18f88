from dataclasses import replace

from crewgate.agents.task.assignment import Assignment, EarlierWork, ModelSettings, Persona
from crewgate.agents.worker import work
from crewgate.contracts.globs import Globs
from crewgate.contracts.policy import Module, Policy, Rule
from crewgate.llm.model import Connection
from crewgate.llm.ollama.server import connect
from crewgate.records.base import Status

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


class AgentUnderTest:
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
        """A key of the persona, the settings or the earlier work goes into that part."""
        parts = {
            "persona": Persona("Backend developer", "Make the story work"),
            "settings": ModelSettings(),
            "earlier": EarlierWork(),
        }
        for name, part in parts.items():
            changes[name] = replace(part, **{k: changes.pop(k) for k in vars(part) if k in changes})
        usual = {
            "workflow": "US-1",
            "task": "implement",
            "agent": "backend",
            "round": 1,
            "description": "Implement the story.",
            "story": "Keys have a fingerprint.",
            "policy": POLICY,
            "files": self.tracked,
        }
        return Assignment(**usual | changes)

    def work(self, *replies, timeout=30, **changes):
        assignment = self.assignment(**changes)
        self.ollama.script(assignment.agent, *replies)
        with connect(self.ollama.host, Connection(timeout=timeout)) as server:
            return self.work_with(server.model("coder"), assignment)

    def work_with(self, model, assignment):
        return work(assignment, model, self.root, self.audit, lambda n, _: self.progress.append(n))

    @property
    def prompts(self):
        return [request.prompt for request in self.ollama.requests]
