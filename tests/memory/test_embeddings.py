"""Recall by meaning. A scripted Ollama serves the vectors, from a real model where it matters."""

import math

import pytest

from crewgate.base.errors import CrewgateError
from crewgate.llm.ollama.server import connect
from crewgate.memory import vector_store
from crewgate.memory.memories import Memories
from crewgate.memory.vectors import Embedder
from support.crews import CACHE, amended, crew
from support.minilm import load_minilm

NOTES = [
    "Invoices are sent to customers every month",
    "Passwords must be changed after ninety days",
    "The web server stops when it runs out of RAM",
]
# No question shares a word with its note.
QUESTIONS = ["billing schedule", "credential expiry policy", "crash from memory exhaustion"]


@pytest.fixture(params=["ChromaDb", "LanceDb", "Pinecone"])
def provider(request):
    if request.param == "Pinecone":
        request.getfixturevalue("pinecone")
    return request.param


def serve(ollama, name, embed):
    ollama.embedders[name] = embed
    ollama.details[name] = {"capabilities": ["embedding"]}


def by_length(text):
    """Texts of the same length are the nearest."""
    return [math.cos(len(text) / 50), math.sin(len(text) / 50)]


def embedder(name, embed):
    return Embedder(name, lambda texts: [embed(text) for text in texts])


@pytest.mark.real
def test_notes_written_without_a_model_are_found_by_meaning_with_one(provider, ollama, tmp_path):
    serve(ollama, "all-minilm", load_minilm())
    with Memories(provider, tmp_path, "team") as plain:
        for note in NOTES[:2]:
            plain.of("backend").remember(note)
        assert [plain.of("backend").recall(question) for question in QUESTIONS] == [[], [], []]

    with connect(ollama.host) as server:
        minilm = Embedder("all-minilm", server.embeddings("all-minilm").embed)
        with Memories(provider, tmp_path, "team", minilm) as memories:
            memory = memories.of("backend")
            memory.remember(NOTES[2])

            assert [memory.recall(question, limit=1)[0] for question in QUESTIONS] == NOTES
            assert memories.of("cloud").recall(QUESTIONS[0]) == []


def test_vectors_follow_each_change_of_model_even_an_interrupted_one(
    provider, tmp_path, monkeypatch
):
    monkeypatch.setattr(vector_store, "SHORTLIST", 1)
    monkeypatch.setattr(vector_store, "_BATCH", 2)
    monkeypatch.setattr("crewgate.memory.stores.pinecone._PAGE", 2)
    notes, embedded = ["ab", "c" * 20, "quota " * 7], []

    def recall(query, name=None, embed=None):
        with Memories(provider, tmp_path, "team", name and embedder(name, embed)) as memories:
            return memories.of("backend").recall(query)

    def counted(text):
        embedded.append(text)
        return by_length(text)

    def dying(text):
        if len(embedded) == 2:
            raise CrewgateError("the server died")
        return [0, 0, *counted(text)]

    with Memories(provider, tmp_path, "team", embedder("first", by_length)) as memories:
        for note in notes:
            memories.of("backend").remember(note)
    with pytest.raises(CrewgateError, match="the server died"):
        recall("xy", "second", dying)

    assert [recall("x" * len(note), "first", by_length)[0] for note in notes] == notes
    embedded.clear()
    assert (recall("xy", "first", counted), embedded) == (["ab"], ["xy"])
    assert recall("quota") == [notes[2]]


def test_a_shared_word_outranks_a_slightly_nearer_vector(tmp_path):
    with Memories("LanceDb", tmp_path, "team", embedder("length", by_length)) as memories:
        memory = memories.of("backend")
        memory.remember("Use rotateKey here")
        memory.remember("Something")

        assert memory.recall("rotateKey") == ["Use rotateKey here", "Something"]


def team(**settings):
    usual = {"memory": True, "memoryProvider": "LanceDb", "embeddingModel": "all-minilm"}
    return amended(crew(build="backend"), **usual | settings)


def test_a_run_embeds_what_an_agent_recalls_and_notes(project):
    embedded = []
    serve(project.ollama, "all-minilm", lambda text: embedded.append(text) or by_length(text))
    project.set_up(team())
    project.script("backend", f"{CACHE}ASSUMPTION: eviction is random", CACHE)
    assert project.deliver().status == "GO"

    project.deliver(fresh=True)

    assert ["Assumed: eviction" in text for text in embedded[:3]] == [False, True, False]
    assert "Assumed: eviction is random" in project.prompts("backend")[1]


@pytest.mark.parametrize(
    ("settings", "vector", "message"),
    [
        ({"memoryProvider": "Sqlite"}, [1], "need one of the memoryProviders ChromaDb"),
        ({"embeddingModel": "openai:small"}, [1], "name of an Ollama model"),
        ({"embeddingModel": "qwen2.5-coder:7b"}, [1], "gives no embeddings"),
        ({}, [1] * 4096, "gives 4,096 dimensions"),
        ({}, [], "did not give a vector"),
        ({}, [0, 0], "did not give a vector"),
        ({}, ["high"], "did not answer as Ollama does"),
    ],
)
def test_a_model_that_cannot_serve_stops_the_run_before_any_work(
    project, settings, vector, message
):
    serve(project.ollama, "all-minilm", lambda text: vector)
    project.set_up(team(**settings))

    with pytest.raises(CrewgateError, match=message):
        project.deliver()

    assert project.ollama.requests == []
