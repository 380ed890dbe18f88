import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from crewgate.records.dossier import CheckResult, Evidence
from crewgate.repository.git import Repository
from crewgate.sandbox import bubblewrap_problem
from crewgate.sandbox.kernel import kernel_problem
from crewgate.sandbox.proof.evidence import collect_evidence
from support.outside import from_conda, unavailable
from support.runners import PYTEST


class Project:
    """A repository whose commands are run in one of the three modes."""

    def __init__(self, folder: Path, sandbox: str) -> None:
        self.folder = folder
        self.sandbox = sandbox
        self.said: list[str] = []
        folder.mkdir(parents=True)
        self.git("init", "-b", "main")
        self.commit({".gitignore": ".venv\nnode_modules\n*.egg-info\n"})

    def git(self, *arguments: str) -> str:
        identity = ["-c", "user.name=Maintainer", "-c", "user.email=maintainer@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=self.folder, text=True)

    def write(self, files: dict[str, str]) -> None:
        for path, text in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text)

    def commit(self, files: dict[str, str]) -> None:
        self.write(files)
        self.git("add", ".")
        self.git("commit", "--allow-empty", "-m", "Change")

    def branch(self, name: str, files: dict[str, str], remove: str | None = None) -> None:
        """Commit on a new branch, and leave the checkout as it was."""
        self.git("switch", "-c", name)
        if remove:
            self.git("rm", "-r", remove)
        self.commit(files)
        self.git("switch", "main")

    def make_venv(self, folder: Path | None = None) -> Path:
        """Returns its site-packages."""
        folder = folder or self.folder / ".venv"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        return next(folder.glob("lib/*/site-packages"))

    def evidence(self, *commands: str, at="main", setup=None, timeout=120) -> Evidence:
        with Repository(self.folder) as repository:
            return collect_evidence(
                repository,
                repository.commit(at),
                "the-tree",
                setup=setup,
                commands={f"check-{n}": command for n, command in enumerate(commands, 1)},
                timeout=timeout,
                say=self.said.append,
            )

    def check(self, command: str, **options) -> CheckResult:
        evidence = self.evidence(command, **options)
        assert evidence.sandbox == self.sandbox
        assert evidence.checks, evidence.setup
        return evidence.checks[0]


@pytest.fixture
def sandboxed(tmp_path, monkeypatch) -> Project:
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    if problem := bubblewrap_problem():
        unavailable(problem)
    return Project(tmp_path / "my project", "bubblewrap")


@pytest.fixture
def no_bubblewrap(tmp_path, monkeypatch):
    """A machine that has bwrap, but does not let it make namespaces."""
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    refusing = tmp_path / "refusing/bwrap"
    refusing.parent.mkdir()
    refusing.write_text("#!/bin/sh\necho 'bwrap: No permissions to create a namespace'; exit 1\n")
    refusing.chmod(0o755)
    monkeypatch.setenv("PATH", str(refusing.parent), prepend=os.pathsep)


@pytest.fixture
def landlocked(tmp_path, no_bubblewrap) -> Project:
    if problem := kernel_problem():
        unavailable(problem)
    return Project(tmp_path / "my project", "seatbelt" if sys.platform == "darwin" else "landlock")


@pytest.fixture
def unsandboxed(tmp_path, monkeypatch) -> Project:
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("CREWGATE_SANDBOX", "none")
    return Project(tmp_path / "my project", "none")


CONFINED = [pytest.param(name, marks=pytest.mark.real) for name in ("sandboxed", "landlocked")]


@pytest.fixture(params=CONFINED)
def confined(request) -> Project:
    return request.getfixturevalue(request.param)


@pytest.fixture(params=[*CONFINED, "unsandboxed"])
def project(request) -> Project:
    return request.getfixturevalue(request.param)


@pytest.fixture
def node() -> None:
    if not shutil.which("node"):
        unavailable("node is not on PATH")


@pytest.fixture
def go(monkeypatch) -> None:
    if not shutil.which("go"):
        monkeypatch.setenv("PATH", str(from_conda("go", "go-nocgo")), prepend=os.pathsep)


@pytest.fixture
def proved(repo):
    def verdict(base, change, check=PYTEST, agent="helper", policy=(), **proof):
        # Loading the plugins of crewgate's own tests would take most of each run.
        tests = {"run": check, "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}}
        settings = {
            "checks": {"tests": tests},
            "proof": {"check": "tests", "seconds": 600, **proof},
        }
        settings |= {"agents": {"helper": {}}, **dict(policy)}
        repo.commit({"contracts/pmo.yaml": json.dumps({"pmo": settings}), **base})
        repo.change(change)
        return repo.verdict(agent=agent)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("crewgate.sandbox.proof.steadiness._MOST_REPEATS", 1)
        yield verdict
