import os
from pathlib import Path

import pytest

from crewgate.llm.model import Connection, Message, PromptTooLong
from crewgate.llm.ollama.server import connect, probe
from crewgate.llm.openai.server import connect_openai
from crewgate.records.dossier import Outcome
from support.real_ollama import TINY_MODEL, ollama_program, real_ollama

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def model():
    with (
        real_ollama() as host,
        connect(host, Connection(context_tokens=1024)) as server,
    ):
        yield server.model(TINY_MODEL)


def test_an_agent_lands_a_real_reply_or_nothing(agent, model):
    before = agent.contents()
    assignment = agent.assignment(agent="security", max_tokens=60, max_turns=1, temperature=0)
    work = agent.work_with(model, assignment)
    assert work.prompt_tokens > 100
    assert 0 < work.reply_tokens <= 60
    assert (agent.contents() != before) == (work.outcome == Outcome.DELIVERED)


def test_a_reply_ends_by_itself_or_is_marked_unfinished(model):
    question = [Message("user", "What is the capital of France?")]
    whole = model.chat(question, max_tokens=200, temperature=0)
    assert ("Paris" in whole.text, whole.unfinished) == (True, None)
    assert model.chat(question, max_tokens=2, temperature=0).unfinished


def test_a_last_assistant_message_is_continued(model):
    question = Message("user", "What is the capital of France?")
    begun = Message("assistant", "The capital of France is")
    assert model.chat([question, begun], max_tokens=3, temperature=0).text.startswith(" Paris")


def test_ollama_also_answers_in_openais_protocol(model):
    with connect_openai(model.transport.url, Connection(context_tokens=1024)) as server:
        question = [Message("user", "What is the capital of France?")]
        reply = server.model(f"openai:{model.tag}").chat(question, max_tokens=10, temperature=0)
    assert ("Paris" in reply.text, reply.prompt_tokens > 10) == (True, True)


def test_a_prompt_beyond_the_context_is_refused_not_cut(model):
    with pytest.raises(PromptTooLong):
        model.chat([Message("user", "one two " * 2000)], max_tokens=5, temperature=0)


def test_a_server_is_started_for_the_run_when_none_answers(ollama, monkeypatch, tmp_path):
    ollama.stop()
    monkeypatch.setenv("PATH", str(Path(ollama_program()).parent), prepend=os.pathsep)
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path))
    with connect(ollama.host) as server:
        assert probe(server.host).version == server.version
    assert probe(server.host).version is None
