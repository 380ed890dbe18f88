"""`memory`, `memoryProvider`, `rag` and `knowledge` under `crewgate run`."""

import hashlib
import json

import pytest
import yaml

from support.crews import CACHE, LIMITS, Project, crew
from support.scripted_ollama import ScriptedOllama, file_reply

RAG = {
    "collections": {
        "docs": {"sources": ["docs/*.md"], "chunking": {"max_tokens": 12, "overlap": 0}}
    }
}
GUIDE = {"docs/guide.md": "A cache holds at most eight keys.\n\nInvoices are sent monthly.\n"}


@pytest.fixture
def project(vault):
    with ScriptedOllama() as ollama:
        yield Project(vault, ollama)


def team(backend=None, **settings):
    document = yaml.safe_load(crew("sequential", build="backend", limit="cloud")) | settings
    document["agents"]["backend"] |= backend or {}
    return yaml.safe_dump(document)


@pytest.mark.parametrize(
    ("settings", "lasts"),
    [
        ({"memory": True}, True),
        pytest.param({"memory": True, "memoryProvider": "Redis"}, True, marks=pytest.mark.real),
        ({"memory": True, "memoryProvider": "InMemory"}, False),
        ({}, False),
    ],
)
def test_only_the_agent_itself_recalls_an_earlier_run(project, request, settings, lasts):
    if "Redis" in settings.values():
        request.getfixturevalue("redis_url")
    project.set_up(team(**settings))
    project.script("backend", f"{CACHE}ASSUMPTION: eviction is random")
    assert project.run().status == "GO"

    project.run("--fresh")

    assert ("Assumed: eviction is random" in project.prompts("backend")[1]) is lasts
    assert "Assumed: eviction" not in project.prompts("cloud")[1]
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_a_secret_that_was_sent_back_is_not_remembered(project):
    password = hashlib.sha256(b"run").hexdigest()[:30]
    leak = file_reply("src/storage/cache.py", f'API_SECRET = "{password}"')
    project.set_up(team(memory=True))
    project.script("backend", f"I used {password} for now.\n\n{leak}", CACHE)

    assert project.run().status == "GO"

    stored = (project.repo.folder / ".git/crewgate/memory/memory.sqlite").read_bytes()
    assert b"I used [redacted] for now" in stored
    assert b"Sent back for" in stored
    assert password.encode() not in stored


def test_knowledge_enters_the_prompt_of_the_agent_that_names_it(project):
    project.set_up(team({"knowledge": ["docs"], "tools": ["rag_search"]}, rag=RAG), GUIDE)
    search = {"name": "rag_search", "arguments": {"query": "invoice"}}
    project.script("backend", json.dumps(search), CACHE)
    project.script("cloud", LIMITS)

    assert project.run().status == "GO"

    first, second = project.prompts("backend")
    assert "[docs/guide.md:1-1]\nA cache holds at most eight keys." in first
    assert "Invoices" not in first
    assert "[docs/guide.md:3-3]\nInvoices are sent monthly." in second
    assert "eight keys" not in project.prompts("cloud")[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"memory": True, "memoryProvider": "Redis"}, "needs CREWGATE_REDIS_URL"),
        ({"backend": {"knowledge": "docs"}}, "unknown collection 'docs'"),
        ({"rag": RAG}, "'docs/*.md' matches no committed"),
        (
            {"rag": {"collections": {"d": {"sources": "*.md", "chunking": {"strategy": "fixd"}}}}},
            "did you mean 'fixed'",
        ),
    ],
)
def test_a_bad_set_up_stops_the_run_before_any_work(project, settings, message):
    project.set_up(team(**settings))

    result = project.run()

    assert (result.code, project.ollama.requests) == (2, [])
    assert message in result.err


def test_keys_that_nothing_uses_are_warned_of(project):
    project.set_up(team(memoryProvider="Sqlite", rag=RAG), GUIDE)

    said = project.run().err

    assert "'memoryProvider' has no effect without" in said
    assert "the collection 'docs' has no effect" in said
