"""What the first release offered still works, and what it wrote still opens.

data/ was written by that release's own code: see write_data.py. A failure here is a break for
users, so mend the code, and leave the data alone.
"""

import json
import os
import tarfile
from pathlib import Path

import anyio
import pytest

import crewgate
from crewgate.forge.actions.context import CONTEXT
from crewgate.forge.decisions.commands import parse_command
from crewgate.memory.memories import Memories
from crewgate.memory.vectors import Embedder
from mcp import Client, StdioServerParameters
from support import surface
from support.crews import LIMITS
from support.pinecone_double import API_KEY, PineconeDouble
from support.quick_repos import QuickRepo
from support.repos import COMMAND
from support.web import web_site

DATA = Path(__file__).with_name("data")
RELEASED = set((DATA / "surface.txt").read_text().splitlines())


@pytest.fixture
def released(tmp_path):
    """The repository as the release left it, with its ledger, journals and memories."""
    repo = QuickRepo(tmp_path / "vault")
    repo.git("fetch", "-q", "--update-head-ok", str(DATA / "repository.bundle"), "refs/*:refs/*")
    repo.git("reset", "-q", "--hard")
    with tarfile.open(DATA / "state.tar.xz") as archive:
        archive.extractall(repo.folder / ".git/crewgate", filter="data")
    return repo


def subject(fact):
    return fact.removeprefix("requires ").partition(": ")[0]


def test_no_name_flag_key_or_exit_code_is_gone_and_no_argument_is_newly_required(released):
    async def list_tools():
        program, *arguments = [*COMMAND, "mcp"]
        where = {"cwd": released.folder, "env": dict(os.environ)}
        async with Client(StdioServerParameters(command=program, args=arguments, **where)) as mcp:
            return (await mcp.list_tools()).tools

    today = {*surface.command_facts(), *surface.python_facts(), *surface.file_facts()}
    today.update(surface.mcp_facts(anyio.run(list_tools)))
    for question in surface.QUESTIONS:
        today.update(surface.answer_facts(question, released.ask(*question.split())))

    gone = {fact for fact in RELEASED - today if not fact.startswith("requires ")}
    added = {fact for fact in today - RELEASED if fact.startswith("requires ")}
    added = {fact for fact in added if f"{subject(fact)}: exists" in RELEASED}
    assert not gone, "\n".join(["These were released, and are gone:", *sorted(gone)])
    assert not added, "\n".join(["Released callers do not give these:", *sorted(added)])


def test_a_star_import_gives_the_released_names():
    names = {fact.split(":")[0].split(".")[1] for fact in RELEASED if fact.startswith("crewgate.")}
    packages = {name.split(".")[1] for name in surface.DOCUMENTED}

    assert names - packages <= set(crewgate.__all__)


def test_the_forge_keeps_its_status_and_its_commands():
    comments = ("approve until 2999-01-01 Fine", "reject No", "exception CHECK Why", "judge", "run")

    verbs = [parse_command(f"/pmo {comment}").verb for comment in comments]

    assert (CONTEXT, verbs) == ("crewgate/pmo", ["approve", "reject", "exception", "judge", "run"])


def test_the_ledger_opens_whole_and_has_no_fault(released):
    result = released.ask("verify")

    [ledger] = result.document["ledgers"]
    assert (result.code, ledger["faults"]) == (0, [])
    # `verify` replays only the verdicts of its own version.
    assert (ledger["verdicts"], len(ledger["not_replayable"]), ledger["decisions"]) == (23, 23, 4)


@pytest.mark.parametrize(
    ("branch", "status"),
    [
        ("approved", "GO"),
        ("excepted", "GO"),
        ("rejected", "NON_CONFORME"),
        ("lapsed", "ESCALADE"),
    ],
)
def test_a_decision_still_covers_what_it_covered(released, branch, status):
    result = released.ask("judge", "--head", branch, "--workflow", branch.upper())

    assert result.status == status


@pytest.mark.parametrize("workflow", ["WAITING", "RISKY", "POLICY", "ASKED", "US-2"])
def test_an_open_escalation_can_be_answered_and_the_ledger_stays_sound(released, workflow):
    assert released.ask("resolve", workflow, "approve", "--reason", "Agreed").code == 0
    assert released.ask("verify", "--no-replay").document["sound"]


def test_a_landed_commit_is_traced_to_its_verdict(released):
    assert released.ask("why", "landed").document["state"] == "judged"


@pytest.mark.parametrize(
    ("story", "code", "asked"), [("US-1", 0, []), ("US-2", 3, []), ("US-3", 0, ["cloud"])]
)
def test_a_journal_resumes_and_no_finished_task_is_done_again(
    released, ollama, monkeypatch, story, code, asked
):
    monkeypatch.setenv("OLLAMA_HOST", ollama.host)
    ollama.script("cloud", LIMITS)

    result = released.ask("run", "--story", f"stories/{story}.md")

    assert f"Resuming {story}" in result.err
    assert result.code == code
    assert [each.agent for each in ollama.requests if not each.form] == asked


@pytest.mark.parametrize("provider", ["Sqlite", "ChromaDb", "LanceDb", "Pinecone"])
def test_a_memory_store_opens_and_takes_new_notes(released, provider, monkeypatch):
    state, index = released.folder / ".git/crewgate", PineconeDouble()
    index.namespaces = json.loads((state / "memory/pinecone.json").read_text())
    monkeypatch.setenv("CREWGATE_MEMORY_NAMESPACE", "vault" if provider == "Pinecone" else "")
    monkeypatch.setenv("PINECONE_API_KEY", API_KEY)

    with web_site(index) as site:
        monkeypatch.setenv("CREWGATE_PINECONE_HOST", site.url)
        with Memories(provider, state, "notes") as memories:
            memory = memories.of("backend")
            memory.remember("Keys are cached")

            assert memory.get("rotation") == "Keys rotate every 90 days"
            assert memory.recall("key rotation") == ["Keys rotate every 90 days", "Keys are cached"]

        if provider != "Sqlite":
            by_length = Embedder("length", lambda texts: [[25, len(text)] for text in texts])
            with Memories(provider, state, "notes", by_length) as memories:
                assert memories.of("backend").recall("x" * 14, 1) == ["Keys are cached"]
                assert len(memories.of("backend").recall("anything")) == 3


def test_an_agent_recalls_what_it_noted_in_a_run_of_the_release(released, ollama, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama.host)

    released.ask("run", "--story", "stories/US-1.md", "--fresh")

    assert "Outcome, delivered: src/storage/cache.py" in ollama.requests_of("backend")[0].prompt
