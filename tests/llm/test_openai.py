import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from crewgate.base.errors import CrewgateError
from crewgate.llm.hosts import find_openai_host
from crewgate.llm.model import (
    Connection,
    Message,
    ModelUnavailable,
    PromptTooLong,
    Reply,
    Speed,
    ToolCall,
    Tuning,
)
from crewgate.llm.openai.server import connect_openai
from support.crews import Project, amended, crew
from support.scripted_ollama import file_reply
from support.scripted_openai import ScriptedOpenAi, delta, end, says

QUESTION = [Message("user", "Hello")]


@pytest.fixture
def server(monkeypatch):
    with ScriptedOpenAi() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def ask(server, *replies, messages=QUESTION, tuning=None, **options):
    server.replies.extend(replies)
    with connect_openai() as connected:
        model = replace(connected.model("openai:coder", tuning), back_off=(0, 0))
        return model.chat(messages, **{"max_tokens": 50, "temperature": 0, **options})


def error(status, message):
    return status, {"error": {"message": message}}


def call(arguments, name=None, index=0):
    return delta(tool_calls=[{"index": index, "function": {"name": name, "arguments": arguments}}])


def test_a_streamed_reply_arrives_whole_with_its_counts(server):
    reply = ask(server, [b": ping\n\n", delta(role="assistant"), *says("a\u2028", "b")])
    assert reply == Reply("a\u2028b", [], None, 70, 2)
    assert (server.bodies[0]["model"], set(server.authorizations)) == ("coder", {None})


def test_there_is_no_default_address():
    with pytest.raises(CrewgateError, match="set OPENAI_BASE_URL"):
        find_openai_host(None)
    assert find_openai_host("localhost:8080").url == "http://localhost:8080/v1"
    assert not find_openai_host("https://gpu.example/v1").is_local


def test_another_host_is_sent_nothing_without_consent(server, monkeypatch):
    remote = replace(find_openai_host(None), is_local=False)
    monkeypatch.setattr("crewgate.llm.openai.server.find_openai_host", lambda _: remote)
    with pytest.raises(CrewgateError, match="--allow-remote"), connect_openai():
        pass
    assert server.authorizations == []
    monkeypatch.setenv("no_proxy", "*")
    with connect_openai(connection=Connection(allow_remote=True)) as connected:
        assert connected.model("openai:coder").context_tokens == 8192


def test_the_key_is_sent_and_never_shown(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    with pytest.raises(ModelUnavailable, match=r"bad key \[key\]; set OPENAI_API_KEY"):
        ask(server, error(401, "bad key hunter2"))
    assert set(server.authorizations) == {"Bearer hunter2"}
    monkeypatch.setenv("OPENAI_API_KEY", "hunter\n2")
    with pytest.raises(CrewgateError, match="API key") as raised:
        ask(server)
    assert "hunter" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "message"),
    [("openai:typo", "it has coder"), ("openai:", "openai:NAME"), ("openai:x:cloud", "--allow")],
)
def test_a_model_that_cannot_be_had(server, name, message):
    with connect_openai() as connected, pytest.raises(CrewgateError, match=message):
        connected.model(name)


def test_a_wrong_path_and_a_stopped_server(server):
    with pytest.raises(ModelUnavailable, match="/v1"), connect_openai(f"{server.url}x"):
        pass
    with ScriptedOpenAi() as stopped:
        pass
    with pytest.raises(ModelUnavailable, match="start it"), connect_openai(stopped.url):
        pass


LLAMA = {
    "default_generation_settings": {"n_ctx": 2048},
    "chat_template_caps": {"supports_tools": True},
}
STUDIO = {"data": [{"id": "coder", "loaded_context_length": 3000, "capabilities": ["tool_use"]}]}


@pytest.mark.parametrize(
    ("pages", "wanted", "found"),
    [
        ({"/props": LLAMA}, 9999, (2048, True, 0)),
        ({"/api/v0/models": STUDIO}, None, (3000, True, 0)),
        ({}, None, (4096, False, 1)),
        ({}, 9999, (9999, False, 0)),
    ],
)
def test_the_context_and_tool_support_are_the_servers(server, pages, wanted, found):
    server.pages, said = {"/v1/models": {"data": [{"id": "coder"}]}, **pages}, []
    with connect_openai(
        None, Connection(context_tokens=wanted), SimpleNamespace(warn=said.append)
    ) as connected:
        model = connected.model("openai:coder")
    assert (model.context_tokens, model.calls_tools, len(said)) == found


def test_tool_calls_are_put_together_and_their_results_refer_to_them(server):
    history = [Message("assistant", "", ToolCall("ls", {})), Message("tool", "a", tool_name="ls")]
    parts = [call('{"pa', "read"), call("", "ls", index=1), call('th": "a"}'), end("tool_calls")]
    reply = ask(server, parts, messages=QUESTION + history, tools=[{"name": "read"}])
    assert reply.tool_calls == [ToolCall("read", {"path": "a"}), ToolCall("ls", {})]
    _, made, result = server.bodies[0]["messages"]
    assert made["tool_calls"][0]["id"] == result["tool_call_id"]
    assert server.bodies[0]["tools"] == [{"type": "function", "function": {"name": "read"}}]


@pytest.mark.parametrize(
    ("events", "why"),
    [
        ([delta(content="a"), end("length")], "limit"),
        ([delta(content=str(n)) for n in range(99)], "limit"),
        ([delta(content="a")], "ended it early"),
        ([delta(content="a"), end("content_filter")], "filter"),
        ([delta(content=" " * 700), end()], "whitespace"),
        ([call('{"path', "read"), end("tool_calls")], "broken tool call"),
        ([call("[]", "read"), end("tool_calls")], "broken tool call"),
    ],
)
def test_an_unfinished_reply_says_why(server, events, why):
    reply = ask(server, events)
    assert (why in reply.unfinished, list(reply.tool_calls)) == (True, [])


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([error(500, "out of memory")], "out of memory"),
        ([error(429, "busy")] * 3, "busy"),
        ([[delta(content="a"), {"error": {"message": "crashed"}}]], "crashed"),
        ([[b'error: {"message": "crashed"}\n']], "crashed"),
        ([[b"<html>\n"]], "check OPENAI_BASE_URL"),
        ([[{"choices": "none"}]], "check OPENAI_BASE_URL"),
    ],
)
def test_a_failing_server_is_reported(server, replies, message):
    with pytest.raises(ModelUnavailable, match=message):
        ask(server, *replies)


def test_a_busy_server_is_asked_again(server):
    assert ask(server, error(503, "loading"), error(429, "busy"), says("a")).text == "a"


def test_a_prompt_that_is_too_long(server):
    with pytest.raises(PromptTooLong):
        ask(server, (400, {"message": "This model's maximum context length is 8192 tokens"}))


def test_a_key_that_the_server_refuses_is_left_out(server):
    reply = ask(server, error(400, "Unknown argument: chat_template_kwargs"), says("a"))
    assert (reply.text, ["chat_template_kwargs" in b for b in server.bodies]) == (
        "a",
        [True, False],
    )


@pytest.mark.parametrize("pieces", [("    return", " 1"), ("def ", "f():\n", "    return 1")])
def test_a_prefill_is_continued_and_is_no_part_of_the_reply(server, pieces):
    messages, seen = [*QUESTION, Message("assistant", "def f():\n")], []
    assert ask(server, says(*pieces), messages=messages, trim=seen.append).text == "    return 1"
    assert all(text.startswith("    return") for text in seen)
    assert server.bodies[0]["continue_final_message"] is True


@pytest.mark.parametrize("thought", [delta(reasoning_content="hm"), delta(content="<think>hm")])
def test_a_model_that_thinks_its_budget_away_is_given_room(server, thought):
    assert ask(server, [thought, end("length")], says("a"), tuning=Tuning(think="low")).text == "a"
    assert [body["max_tokens"] for body in server.bodies] == [50, 4146]
    assert server.bodies[0]["reasoning_effort"] == "low"


def test_the_speed_leaves_out_what_the_server_had_cached(server):
    timings = {"cache_n": 900, "prompt_n": 100, "prompt_ms": 5000}
    timings |= {"predicted_n": 10, "predicted_ms": 2000}
    assert ask(server, [delta(content="a"), {**end(), "timings": timings}]).prompt_tokens == 1000
    with connect_openai() as connected:
        assert connected.model("openai:coder").speed == Speed(reads=20, writes=5)


def test_a_crew_delivers_through_the_server_that_it_names(vault, ollama, server, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    project, llm = Project(vault, ollama), {"model": "openai:coder", "host": server.url}
    project.set_up(amended(crew(build="backend"), llm=llm))
    server.replies.append(says(file_reply("src/storage/cache.py", "SIZE = 8")))
    project.deliver()
    assert (project.delivered("src/storage/cache.py"), ollama.requests) == ("SIZE = 8", [])


def test_doctor_examines_the_server(vault, server):
    def examine(model, url):
        arguments = ("doctor", "--format", "json", "--model", model)
        result = vault.crewgate(*arguments, env={**os.environ, "OPENAI_BASE_URL": url})
        return result.code, {each["check"]: each["detail"] for each in result.document["checks"]}

    code, checks = examine("openai:coder", server.url)
    assert (code, "8192 tokens" in checks["model"], "ollama" in checks) == (0, True, False)
    code, checks = examine("openai:coder", "")
    assert (code, "set OPENAI_BASE_URL" in checks["server"]) == (2, True)
