"""A workspace whose ledgers hold one workflow of each kind."""

import datetime
import os
from pathlib import Path

from msgspec import structs

from crewgate.gate.cases import today
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger
from support.crews import CACHE, LIMITS, Project, crew
from support.ledgers import REVIEWED
from support.repos import VAULT, Repo
from support.scripted_ollama import ScriptedOllama, file_reply
from vscode.rig.history import MARKUP

OPENS = file_reply("src/storage/cache.py", "SIZE = 8\n\nKEYS = open('keys').read()")
TESTS = file_reply("tests/test_cache.py", "def test_size():\n    assert 8 > 4")
QUESTION = "QUESTION: May a cached key outlive its rotation?\n"


def judged(repo: Repo, workflow: str, files: dict) -> None:
    repo.git("switch", "-qc", workflow.lower(), "main")
    repo.commit(files)
    assert repo.crewgate("judge", "--workflow", workflow, "--record").code != 2
    repo.git("switch", "-q", "main")


def run_crew(repo: Repo) -> None:
    """US-12: backend breaks a rule, is told so, mends it, and asks a question."""
    with ScriptedOllama() as ollama:
        project = Project(repo, ollama)
        project.set_up(crew(build="backend", expose="cloud", prove="tests"))
        project.script("backend", OPENS + "ASSUMPTION: Eight keys are enough.\n", CACHE + QUESTION)
        project.script("cloud", LIMITS + "ASSUMPTION: The limit is for each client.\n")
        project.script("tests", TESTS)
        assert project.run().status == "ESCALADE"


def run_rivals(repo: Repo) -> None:
    """US-13: two agents write one file."""
    repo.git("switch", "-qc", "shared-storage", "main")
    repo.commit(
        {
            "contracts/pmo.yaml": "pmo: {agents: {cloud: {paths: ['src/**']}}}\n",
            "crews/team.yaml": crew(build="backend", expose="cloud"),
            "stories/US-13.md": f"# Size the cache for peak hours {MARKUP}\n",
        }
    )
    with ScriptedOllama() as ollama:
        ollama.script("backend", CACHE + f"ASSUMPTION: {MARKUP}\n")
        ollama.script("cloud", file_reply("src/storage/cache.py", "SIZE = 16"))
        arguments = ("run", "--story", "stories/US-13.md", "--jobs", "1")
        assert repo.crewgate(*arguments, env=os.environ | {"OLLAMA_HOST": ollama.host}).code == 3
    repo.git("switch", "-q", "main")


def local_runs(folder: Path) -> Repo:
    repo = Repo(folder)
    repo.commit(VAULT | REVIEWED)
    run_crew(repo)
    run_rivals(repo)
    judged(repo, "US-9", {"src/storage/export.py": "NAME = 'keys'\n\nopen(NAME, 'w')\n"})
    judged(repo, "US-7", {"src/vault/keys.py": "SIZE = 8\n"})
    until = str(today() + datetime.timedelta(days=3))
    waiver = ("--reason", "Until the audit", "--until", until)
    assert repo.crewgate("resolve", "US-7", "approve", *waiver).code == 0
    return repo


def forge_with_a_pull_request(folder: Path, issue: str | None = None) -> Repo:
    """PR-7 waits for a human. Only a forge's job numbers a verdict, so the judge is called."""
    forge = Repo(folder)
    forge.commit(VAULT | REVIEWED)
    forge.change({"src/vault/keys.py": "SIZE = 8\n"})
    with Repository(folder) as repository:
        verdict = forge.verdict(workflow="PR-7", pull_request=7)
        Ledger.local(repository).append(structs.replace(verdict, issue=issue))
    forge.git("switch", "-q", "main")
    return forge


def clone_of(forge: Repo, folder: Path, url: str) -> Repo:
    """Its remote is written `url`, and is fetched from the disk."""
    clone = Repo(folder)
    clone.git("config", f"url.{forge.folder}.insteadOf", url)
    clone.git("remote", "add", "origin", url)
    clone.git("fetch", "-q")
    clone.git("reset", "-q", "--hard", "origin/main")
    return clone
