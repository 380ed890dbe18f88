"""Real Git repositories for tests, and the real command run in them."""

import json
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

COMMAND = [sys.executable, "-m", "crewgate"]

VAULT = {
    "contracts/storage.yaml": """
        code_contract:
          module: storage
          owner: backend
          paths: ["src/storage/**"]
          interfaces: [KeyProvider]
          forbidden: ["Direct filesystem access"]
    """,
    "contracts/api.yaml": """
        code_contract:
          module: api
          owner: cloud
          paths: ["src/api/**"]
          forbidden:
            - {text: Keys come through KeyProvider, check: {imports: [storage.hsm]}}
    """,
    "contracts/tests.yaml": "code_contract: {module: tests, owner: tests, paths: ['tests/**']}\n",
    "README.md": "# vault\n",
    "src/storage/__init__.py": "",
    "src/storage/provider.py": """
        from typing import Protocol


        class KeyProvider(Protocol):
            def get(self, name: str) -> bytes: ...
    """,
    "src/storage/hsm.py": "def slot(name: str) -> int:\n    return sum(name.encode()) % 8\n",
    "src/api/__init__.py": "",
    "src/api/routes.py": "def health() -> str:\n    return 'ok'\n",
}


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def document(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def status(self):
        return self.document["pmo_verdict"]["status"]

    @property
    def findings(self):
        return self.document["findings"]

    @property
    def rules(self):
        return [finding["rule"] for finding in self.findings]

    def assert_refused(self, *words):
        assert self.code == 2, self.out + self.err
        assert "Traceback" not in self.err
        for word in words:
            assert word in self.err


class Repo:
    def __init__(self, folder: Path):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Maintainer")
        self.git("config", "user.email", "maintainer@example.com")

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.folder, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.rstrip("\n")

    def write(self, files):
        """Text is dedented, bytes are kept as they are, and None deletes."""
        for path, content in files.items():
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            elif isinstance(content, bytes):
                file.write_bytes(content)
            else:
                file.write_text(textwrap.dedent(content).removeprefix("\n"))

    def commit(self, files=None, agent=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        trailer = ["-m", f"Agent: {agent}"] if agent else []
        self.git("commit", "-q", "--allow-empty", "-m", message, *trailer)
        return self.git("rev-parse", "HEAD")

    def change(self, files, agent=None):
        """Commit on the branch `work`, which starts from where we are."""
        if self.git("branch", "--show-current") != "work":
            self.git("switch", "-qc", "work")
        return self.commit(files, agent)

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*COMMAND, *arguments], cwd=self.folder, **pipes | options)

    def crewgate(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            out, err = process.communicate()
        return Result(process.returncode, out, err)

    def judge(self, *flags):
        refs = ("--base", "main", "--head", "work", "--workflow", "US-1")
        return self.crewgate("judge", *refs, "--format", "json", *flags)

    def verdict(self, **request):
        """The verdict on `work`, in this process: much quicker than `judge`."""
        from crewgate.gate.cases import Request, open_case
        from crewgate.gate.service import GateService
        from crewgate.repository.git import Repository

        request = {"base": "main", "head": "work", "workflow": "US-1"} | request
        with Repository(self.folder) as repository:
            return GateService(repository, print).judge(open_case(repository, Request(**request)))
