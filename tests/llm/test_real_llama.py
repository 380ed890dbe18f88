import json

import pytest

from crewgate.llm.model import Message, ModelUnavailable, PromptTooLong, ToolCall
from crewgate.llm.openai.server import connect_openai
from support.real_llama import CONTEXT_TOKENS, KEY, real_llama

pytestmark = pytest.mark.real

QUESTION = [Message("user", "What is the capital of France?")]


@pytest.fixture(scope="module")
def url():
    with real_llama() as url:
        yield url


@pytest.fixture
def model(url, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with connect_openai(url) as server:
        yield server.model("openai:tiny")


def test_a_reply_ends_by_itself_or_is_marked_unfinished(model):
    whole = model.chat(QUESTION, max_tokens=60, temperature=0)
    assert ("Paris" in whole.text, whole.unfinished) == (True, None)
    short = model.chat(QUESTION, max_tokens=2, temperature=0)
    assert (bool(short.unfinished), short.reply_tokens) == (True, 2)
    cut = model.chat(QUESTION, max_tokens=60, temperature=0, trim=lambda text: text)
    assert cut.prompt_tokens == whole.prompt_tokens > 10


def test_the_context_is_the_servers_and_a_longer_prompt_is_refused(model):
    assert model.context_tokens == CONTEXT_TOKENS
    with pytest.raises(PromptTooLong):
        model.chat([Message("user", "one two " * 2000)], max_tokens=5, temperature=0)


def test_a_schema_binds_the_reply(model):
    schema = {"type": "object", "properties": {"city": {"enum": ["Oslo"]}}, "required": ["city"]}
    reply = model.chat(QUESTION, max_tokens=40, temperature=0, schema=schema)
    assert json.loads(reply.text) == {"city": "Oslo"}


def test_a_last_assistant_message_is_continued(model):
    begun = Message("assistant", "The capital of France is")
    reply = model.chat([*QUESTION, begun], max_tokens=3, temperature=0)
    assert reply.text.startswith(" Paris")


def test_tools_and_a_history_of_calls_are_accepted(model):
    tool = {"name": "look", "description": "Looks.", "parameters": {"type": "object"}}
    history = [
        Message("assistant", "", ToolCall("look", {"for": "France"})),
        Message("tool", "Paris", tool_name="look"),
    ]
    plain = model.chat(QUESTION, max_tokens=1, temperature=0)
    reply = model.chat(QUESTION + history, max_tokens=1, temperature=0, tools=[tool])
    assert reply.prompt_tokens > plain.prompt_tokens


def test_the_speed_is_measured(model):
    assert model.speed is None
    numbers = " ".join(map(str, range(10, 30)))
    model.chat([Message("user", f"Go on counting: {numbers}")], max_tokens=10, temperature=0)
    assert min(model.speed.reads, model.speed.writes) > 0


def test_a_wrong_key_is_named(url, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "another")
    with (
        pytest.raises(ModelUnavailable, match="set OPENAI_API_KEY"),
        connect_openai(url) as server,
    ):
        server.model("openai:tiny").chat(QUESTION, max_tokens=1, temperature=0)
