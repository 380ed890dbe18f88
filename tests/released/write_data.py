"""Writes data/RELEASE/ with the code of that release, which needs typer. To write it again:

git worktree add --detach /tmp/release RELEASE
PYTHONPATH=/tmp/release/bot:/tmp/release/tests python tests/released/write_data.py RELEASE
"""

import asyncio
import hashlib
import json
import os
import re
import runpy
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import typer

from crewgate.cli import run_command
from crewgate.memory.memories import Memories
from mcp import Client, StdioServerParameters
from support.crews import CACHE, LIMITS, Project, amended, crew
from support.ledgers import OPENS_A_FILE, REVIEWED
from support.pinecone_double import API_KEY, PineconeDouble
from support.repos import VAULT, Repo
from support.scripted_ollama import Hangs, ScriptedOllama, file_reply
from support.web import web_site

RELEASE = sys.argv[1]
DATA = Path(__file__).with_name("data") / RELEASE
# By its path, since `support` is the release's package here.
surface = SimpleNamespace(**runpy.run_path(str(DATA.parents[2] / "support/surface.py")))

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
ORGANISATION = {
    "contracts/pmo.yaml": "pmo: {protected: deploy}\n",
    "contracts/no-print.yaml": """
        code_contract:
          module: everything
          paths: ["**/*.py"]
          forbidden: [{id: PRINT, text: No print, check: {regex: 'print\\('}}]
    """,
}
EXPIRY = {
    "expiry.py": "def expired(age, limit):\n    return age > limit\n",
    "test_expiry.py": """import unittest

from expiry import expired


class Expiry(unittest.TestCase):
    def test_far(self):
        self.assertTrue(expired(4, 3))
        self.assertFalse(expired(2, 3))
""",
}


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


def write_signed(folder):
    """A repository with a signed ledger, proof of its tests, and a policy that it extends."""
    from support.keys import make_key  # the first release has no signatures

    organisation = Repo(folder / "organisation")
    pin = organisation.commit(ORGANISATION)
    key = make_key(folder, "pmo")
    settings = {
        "extends": f"../organisation@{pin}",
        "signers": [key.with_suffix(".pub").read_text().strip()],
        "checks": {"tests": "python3 -m unittest"},
        "proof": {"check": "tests", "seconds": 600},
        "agents": {"helper": {}},
    }
    repo = Repo(folder / "signed")
    repo.git("config", "crewgate.signingKey", str(key))
    repo.commit({"contracts/pmo.yaml": json.dumps({"pmo": settings}), **EXPIRY})

    def judge(branch, files, agent, status):
        repo.git("switch", "-qc", branch, "main")
        repo.commit(files, agent)
        result = repo.crewgate(
            "judge", "--workflow", branch.upper(), "--record", "--format", "json"
        )
        assert result.status == status, result.out

    fix = {"expiry.py": EXPIRY["expiry.py"].replace(">", ">=")}
    edge = "\n    def test_edge(self):\n        self.assertTrue(expired(3, 3))\n"
    judge("proved", {**fix, "test_expiry.py": EXPIRY["test_expiry.py"] + edge}, "helper", "GO")
    judge("printing", {"report.py": "print(1)\n"}, None, "NON_CONFORME")
    judge("approved", {"deploy/run.sh": "true\n"}, None, "ESCALADE")
    assert repo.crewgate("resolve", "APPROVED", "approve", "--reason", "Agreed").code == 0
    repo.git("switch", "-q", "main")
    for each in (organisation, repo):
        each.git("bundle", "create", str(DATA / f"{each.folder.name}.bundle"), "--branches")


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


def command_facts():
    """As `surface.command_facts`, for the releases' command line, which was typer's."""
    with mock.patch.object(typer.Typer, "__call__", autospec=True) as called:
        run_command(["--help"])
    waiting = [("crewgate", typer.main.get_command(called.call_args.args[0]))]
    for words, command in waiting:
        if hasattr(command, "commands"):
            waiting += [(f"{words} {name}", each) for name, each in command.commands.items()]
            continue
        yield f"{words}: exists"
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for each in command.params:
            names = [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts
            yield from (f"{words}: {name}" for name in [*names, *each.secondary_opts])
            for choice in each.type_descriptor.choices or ():
                yield f"{words}: {names[0]} {getattr(choice, 'value', choice)}"
            if each.envvar:
                yield f"{words}: ${each.envvar}"
            if each.required:
                yield f"requires {words}: {names[0]}"


def manual_facts():
    """Of the names in the release's source, those that its manual shows."""
    manual = "".join(page.read_text() for page in surface.ROOT.glob("docs/*.md"))
    words = set(re.findall(r"[\w-]+", manual))
    return (fact for fact in surface.name_facts() if fact.partition(": ")[2] in words)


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
    if RELEASE != "c12504a":
        write_signed(folder)
    with tarfile.open(DATA / "state.tar.xz", "w:xz") as archive:
        for path in [state / "memory", *state.glob("runs/*/journal.json")]:
            archive.add(path, path.relative_to(state), filter=anonymous)

    facts = {*command_facts(), *manual_facts(), *surface.python_facts(), *surface.file_facts()}
    facts.update(surface.mcp_facts(asyncio.run(list_tools(repo.folder))))
    for question in surface.QUESTIONS:
        result = repo.crewgate(*question.split(), "--format", "json")
        facts.update(surface.answer_facts(question, result))
    (DATA / "surface.txt").write_text("".join(f"{fact}\n" for fact in sorted(facts)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
