"""What each release offered still works, and what it wrote still opens.

data/ was written by the releases' own code: see write_data.py. A failure here is a break for
users, so mend the code, and leave the data alone.
"""

import json
import os
import shutil
import tarfile
from pathlib import Path

import anyio
import pytest
import yaml
from jsonschema import Draft202012Validator

import crewgate
from crewgate.forge.actions.job import CONTEXT
from crewgate.forge.read.commands import parse_command
from crewgate.memory.memories import Memories
from crewgate.memory.vectors import Embedder
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger
from mcp import Client, StdioServerParameters
from support import surface
from support.crews import LIMITS
from support.pinecone_double import API_KEY, PineconeDouble
from support.quick_repos import QuickRepo
from support.repos import COMMAND
from support.web import web_site

DATA = Path(__file__).with_name("data")
ROOT = Path(__file__).parents[2]
# Removed on purpose, as CHANGELOG.md tells.
WITHDRAWN = {
    "output of judge: .rules",  # the rules no longer have editions
    "variable: CREWGATE_SOURCE",  # `init` commits a wheel
    *(
        f"{where}CREWGATE_{name}"
        for where in ("variable: ", "workflow: vars.")
        for name in ("RELAY", "CACHED_INSTALL")  # `init` chooses the route; the install is pinned
    ),
}


def restored(bundle, folder):
    repo = QuickRepo(folder)
    repo.git("fetch", "-q", "--update-head-ok", str(bundle), "refs/*:refs/*")
    repo.git("reset", "-q", "--hard")
    return repo


@pytest.fixture(params=["c12504a", "2b9d866"])
def data(request):
    return DATA / request.param


@pytest.fixture
def promised(data):
    return set((data / "surface.txt").read_text().splitlines()) - WITHDRAWN


@pytest.fixture
def released(data, tmp_path):
    """The repository as the release left it, with its ledger, journals and memories."""
    repo = restored(data / "repository.bundle", tmp_path / "vault")
    with tarfile.open(data / "state.tar.xz") as archive:
        archive.extractall(repo.folder / ".git/crewgate", filter="data")
    return repo


@pytest.fixture
def signed(tmp_path):
    """It extends the policy of `organisation`, beside it. The private key is gone."""
    restored(DATA / "2b9d866/organisation.bundle", tmp_path / "organisation")
    return restored(DATA / "2b9d866/signed.bundle", tmp_path / "signed")


def as_far_as(stored, read):
    """`read` without the keys that were added after `stored` was written."""
    if isinstance(read, dict):
        return {key: as_far_as(stored[key], read[key]) for key in read if key in stored}
    if isinstance(read, list):
        return [as_far_as(*pair) for pair in zip(stored, read, strict=True)]
    return read


def records_of(repo):
    """Each file of the ledger, as it is stored and as crewgate reads it."""
    with Repository(repo.folder) as repository:
        ledger = Ledger.local(repository)
        for path in repo.git("ls-tree", "-r", "--name-only", "pmo/verdicts", "verdicts").split():
            read = ledger.read_decision if "decision" in path else ledger.read
            yield yaml.safe_load(ledger.content(path)), read(path).document()


def subject(fact):
    return fact.removeprefix("requires ").partition(": ")[0]


def test_no_name_flag_key_or_exit_code_is_gone_and_no_argument_is_newly_required(
    released, promised
):
    async def list_tools():
        program, *arguments = [*COMMAND, "mcp"]
        where = {"cwd": released.folder, "env": dict(os.environ)}
        async with Client(StdioServerParameters(command=program, args=arguments, **where)) as mcp:
            return (await mcp.list_tools()).tools

    today = {*surface.command_facts(), *surface.python_facts(), *surface.file_facts()}
    today.update(surface.name_facts())
    today.update(surface.mcp_facts(anyio.run(list_tools)))
    for question in surface.QUESTIONS:
        today.update(surface.answer_facts(question, released.ask(*question.split())))

    gone = {fact for fact in promised - today if not fact.startswith("requires ")}
    added = {fact for fact in today - promised if fact.startswith("requires ")}
    added = {fact for fact in added if f"{subject(fact)}: exists" in promised}
    assert not gone, "\n".join(["These were released, and are gone:", *sorted(gone)])
    assert not added, "\n".join(["Released callers do not give these:", *sorted(added)])


def test_a_star_import_gives_the_released_names(promised):
    names = {fact.split(":")[0].split(".")[1] for fact in promised if fact.startswith("crewgate.")}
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


def test_no_key_of_a_record_is_lost_and_todays_schemas_accept_it(released):
    schemas = {
        kind: Draft202012Validator(json.loads((ROOT / f"verdicts/{kind}.schema.json").read_text()))
        for kind in ("verdict", "decision")
    }

    records = list(records_of(released))

    assert len(records) == 27
    for stored, read in records:
        assert as_far_as(stored, read) == stored
        schemas["verdict" if "pmo_verdict" in stored else "decision"].validate(stored)


def test_its_contracts_and_its_crew_are_valid(released):
    document = released.ask("validate").document

    assert {"storage", "api", "notes"} < {each["module"] for each in document["modules"]}
    assert [list(each["tasks"]) for each in document["crews"]] == [["build", "expose"]]


def test_a_signed_ledger_is_sound_with_no_key_and_no_shared_policy_at_hand(signed, tmp_path):
    shutil.rmtree(tmp_path / "organisation")

    result = signed.ask("verify")

    [ledger] = result.document["ledgers"]
    assert (result.code, ledger["faults"]) == (0, [])
    assert (ledger["signed"], ledger["unsigned"]) == ({"pmo": 5}, 0)


def test_proof_and_the_copy_of_a_shared_policy_open_whole(signed):
    records = list(records_of(signed))

    assert all(as_far_as(stored, read) == stored for stored, read in records)
    verdicts = {read["pmo_verdict"]["workflow"]: read for _, read in records if "gate" in read}
    proof = verdicts["PROVED"]["dossier"]["evidence"]["proof"]
    assert [(each["path"], each["proved"]) for each in proof["files"]] == [("expiry.py", [2])]
    assert [each["url"] for each in verdicts["PRINTING"]["inherited"]] == ["../organisation"]


def test_a_signed_approval_of_a_shared_rule_still_holds(signed):
    def judged(workflow):
        return signed.ask("judge", "--head", "approved", "--workflow", workflow, "--no-checks")

    assert judged("ANOTHER").status == "ESCALADE"
    assert [each["rule"] for each in judged("APPROVED").document["waived"]] == ["POLICY"]
    assert judged("APPROVED").code == 0


def test_a_finding_keeps_its_id_and_the_policy_its_digest(signed):
    stored = yaml.safe_load(signed.git("show", "pmo/verdicts:verdicts/PRINTING/001.yaml"))

    again = signed.ask("judge", "--head", "printing", "--no-checks").document

    assert again["subject"]["policy"] == stored["subject"]["policy"]
    assert again["findings"][0]["fingerprint"] == stored["findings"][0]["fingerprint"]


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
