"""Writes data/ with the code of the first release. To write it again:

git worktree add --detach /tmp/release c12504a
PYTHONPATH=/tmp/release/bot:/tmp/release/tests python tests/released/write_data.py
"""

import asyncio
import hashlib
import json
import os
import runpy
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path
from types import SimpleNamespace

from crewgate.memory.memories import Memories
from mcp import Client, StdioServerParameters
from support.crews import CACHE, LIMITS, Project, amended, crew
from support.ledgers import OPENS_A_FILE, REVIEWED
from support.pinecone_double import API_KEY, PineconeDouble
from support.repos import VAULT, Repo
from support.scripted_ollama import Hangs, ScriptedOllama, file_reply
from support.web import web_site

DATA = Path(__file__).with_name("data")
# By its path, since `support` is the release's package here.
surface = SimpleNamespace(**runpy.run_path(str(DATA.parents[1] / "support/surface.py")))

TOKEN = "ghp_" + hashlib.sha256(b"released").hexdigest()[:36]
FILES = {
    **VAULT,
    **REVIEWED,
    "contracts/pmo.yaml": "pmo: {checks: {unit: 'test ! -e broken'}}\n",
    "contracts/notes.yaml": "code_contract: {module: notes, paths: [notes/**], invariants: [Kind]}",
    "crews/team.yaml": amended(crew(build="backend", expose=["cloud", "build"]), memory=True),
    "tests/test_hsm.py": "def test_slot():\n    assert 1 + 1 == 2\n    assert 2 * 2 == 4\n",
    **{f"stories/US-{n}.md": "# Cache the keys\n\nKeep recent keys.\n" for n in (1, 2, 3)},
}
KEYS = {"src/vault/keys.py": "SIZE = 8\n"}


def write_verdicts(repo):
    def judge(branch, files, *flags, agent=None, status):
        if files:
            is_new = not repo.git("branch", "--list", branch)
            repo.git("switch", "-q", *(["-c", branch, "main"] if is_new else [branch]))
            repo.commit(files, agent)
        where = ("--base", "main", "--head", branch, "--workflow", branch.upper())
        ask("judge", *where, "--record", *flags, status=status)

    def ask(*arguments, status):
        result = repo.crewgate(*arguments, "--format", "json")
        assert result.status == status, result.out

    judge("landed", {"src/api/version.py": "NUMBER = 1\n"}, agent="cloud", status="GO")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "landed")
    judge("landed", None, "--gate", "CLOSURE", status="GO")
    judge("go", {"README.md": "# The vault\n"}, status="GO")
    judge("reserve", {"notes/a.md": "Hello\n"}, status="RESERVE")
    faults = {
        **OPENS_A_FILE,
        "broken": "",
        "src/api/keys.py": "import storage.hsm  # noqa\n",
        "src/storage/hsm.py": "def slot(name: str) -> int:\n    raise NotImplementedError\n",
        "tests/test_hsm.py": "def test_slot():\n    assert 1 + 1 == 2\n",
    }
    judge("broken", faults, agent="backend", status="NON_CONFORME")
    judge("secret", {"src/api/keys.py": f"TOKEN = '{TOKEN}'\n"}, status="NON_CONFORME")
    risky = {"src/storage/provider.py": "import yaml\n"}
    judge("risky", risky, agent="backend", status="ESCALADE")
    judge("policy", {"contracts/notes.yaml": None}, status="ESCALADE")
    judge("waiting", KEYS, status="ESCALADE")
    judge("approved", KEYS, status="ESCALADE")
    ask("resolve", "APPROVED", "approve", "--reason", "Oui", "--until", "2999-01-01", status="GO")
    judge("lapsed", KEYS, status="ESCALADE")
    ask("resolve", "LAPSED", "approve", "--reason", "Agreed", status="GO")
    judge("lapsed", {"src/vault/keys.py": "SIZE = 9\n"}, status="ESCALADE")
    judge("rejected", KEYS, status="ESCALADE")
    ask("resolve", "REJECTED", "reject", "--reason", "Trop tôt", status="NON_CONFORME")
    judge("excepted", OPENS_A_FILE, status="NON_CONFORME")
    ask("exception", "EXCEPTED", "FORB-01", "--reason", "It is a cache", status="ESCALADE")
    ask("resolve", "EXCEPTED", "approve", "--reason", "Agreed", status="GO")
    question = ("--gate", "AMBIGUITY", "--question", "Which cipher?")
    judge("asked", {"README.md": "# Ciphers\n"}, *question, status="ESCALADE")
    repo.git("switch", "-q", "main")


def write_runs(project):
    """US-1 passes after rework, US-2 waits for a human, and US-3 is killed in its second task."""

    def start(story):
        arguments = ("run", "--story", f"stories/{story}.md")
        return project.repo.start(*arguments, env=project.environment)

    opens = file_reply("src/storage/cache.py", "SIZE = len(open('keys').read())")
    project.script("backend", opens, f"{CACHE}ASSUMPTION: eviction is random")
    project.script("cloud", LIMITS)
    assert start("US-1").wait() == 0
    project.script("backend", f"{CACHE}QUESTION: How long may a key stay in the cache?")
    project.script("cloud", LIMITS)
    assert start("US-2").wait() == 3
    project.script("backend", CACHE)
    project.script("cloud", thinking := Hangs())
    with start("US-3") as process:
        assert thinking.reached.wait(120)
        process.kill()


def write_memories(state):
    with web_site(index := PineconeDouble()) as site:
        os.environ.update(CREWGATE_PINECONE_HOST=site.url, PINECONE_API_KEY=API_KEY)
        for provider in ("Sqlite", "ChromaDb", "LanceDb", "Pinecone"):
            if provider == "Pinecone":
                os.environ["CREWGATE_MEMORY_NAMESPACE"] = "vault"
            with Memories(provider, state, "notes") as memories:
                memories.of("backend").remember("Keys rotate every 90 days", key="rotation")
                memories.of("backend").remember("Invoices are sent monthly")
                memories.of("cloud").remember("Keys never reach the logs")
    (state / "memory/pinecone.json").write_text(json.dumps(index.namespaces))


async def list_tools(folder):
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "crewgate", "mcp"], cwd=folder, env=dict(os.environ)
    )
    async with Client(server) as client:
        return (await client.list_tools()).tools


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(folder):
    os.environ["GIT_CONFIG_GLOBAL"] = str(folder / "gitconfig")
    repo = Repo(folder / "vault")
    repo.commit(FILES)
    write_verdicts(repo)
    with ScriptedOllama() as ollama:
        write_runs(Project(repo, ollama))
    state = repo.folder / ".git/crewgate"
    write_memories(state)

    shutil.rmtree(DATA, ignore_errors=True)
    DATA.mkdir()
    repo.git("bundle", "create", str(DATA / "repository.bundle"), "--branches")
    with tarfile.open(DATA / "state.tar.xz", "w:xz") as archive:
        for path in [state / "memory", *state.glob("runs/*/journal.json")]:
            archive.add(path, path.relative_to(state), filter=anonymous)

    facts = {*surface.command_facts(), *surface.python_facts(), *surface.file_facts()}
    facts.update(surface.mcp_facts(asyncio.run(list_tools(repo.folder))))
    for question in surface.QUESTIONS:
        result = repo.crewgate(*question.split(), "--format", "json")
        facts.update(surface.answer_facts(question, result))
    (DATA / "surface.txt").write_text("".join(f"{fact}\n" for fact in sorted(facts)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
