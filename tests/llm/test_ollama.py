import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from crewgate.base.errors import CrewgateError
from crewgate.llm.hosts import find_host
from crewgate.llm.model import Connection, Message, ModelUnavailable
from crewgate.llm.ollama.server import connect, probe
from support.scripted_ollama import VERSION, Dies, Hangs, HttpError, file_reply

GOOD = file_reply("src/storage/good.py", "A = 1")


def ask(model):
    return model.chat([Message("system", "You are backend, x")], max_tokens=50, temperature=0).text


@pytest.mark.parametrize(
    ("given", "url", "is_local"),
    [
        (None, "http://127.0.0.1:11434", True),
        ("0.0.0.0:11434", "http://127.0.0.1:11434", True),
        (":8080", "http://127.0.0.1:8080", True),
        ("[::]", "http://[::1]:11434", True),
        ("LOCALHOST", "http://localhost:11434", True),
        ("https://gpu.example/ollama/", "https://gpu.example:443/ollama", False),
        ("127.0.0.1.example", "http://127.0.0.1.example:11434", False),
        ("http://localhost@gpu.example", "http://gpu.example:80", False),
    ],
)
def test_reading_an_address(given, url, is_local):
    host = find_host(given)
    assert (host.url, host.is_local) == (url, is_local)


@pytest.mark.parametrize("given", ["localhost:port", "ftp://localhost", "[::1", "a b"])
def test_a_bad_address(given):
    with pytest.raises(CrewgateError, match="set OLLAMA_HOST"):
        find_host(given)


def test_the_listening_address_in_the_environment_works_and_no_proxy_is_used(ollama, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", f"0.0.0.0:{ollama.port}")
    with type(ollama)() as proxy:
        monkeypatch.setenv("http_proxy", proxy.host)
        monkeypatch.setenv("no_proxy", "")
        with connect(None) as server:
            assert (server.host, server.version) == (ollama.host, VERSION)


def test_a_remote_host_needs_consent(ollama, monkeypatch):
    remote = replace(find_host(ollama.host), is_local=False)
    monkeypatch.setattr("crewgate.llm.ollama.server.find_host", lambda _: remote)
    with pytest.raises(CrewgateError, match="--allow-remote"), connect(None):
        pass
    with connect(None, Connection(allow_remote=True)) as server:
        assert server.version == VERSION


@pytest.mark.parametrize("name", ["big:120b-cloud", "big:cloud", "alias"])
def test_a_cloud_model_needs_consent(ollama, name):
    ollama.details["alias"] = {"remote_host": "https://cloud.example"}
    with connect(ollama.host) as server, pytest.raises(CrewgateError, match="--allow-remote"):
        server.model(name)
    with connect(ollama.host, Connection(allow_remote=True)) as server:
        assert server.model(name).name == name


@pytest.mark.parametrize(("wanted", "given"), [(None, 16384), (2048, 2048), (10**6, 32768)])
def test_the_context_stays_within_the_models(ollama, wanted, given):
    with connect(ollama.host, Connection(context_tokens=wanted)) as server:
        assert server.model("coder").context_tokens == given


def test_a_missing_model_is_pulled(ollama):
    ollama.models, ollama.pullable, steps = set(), {"coder"}, []
    listener = SimpleNamespace(say=print, download=lambda *step: steps.append(step))
    with connect(ollama.host, listener=listener) as server:
        assert not server.has_model("coder")
        server.model("coder")
        assert server.has_model("coder")
    assert steps == [("coder", 0, 100), ("coder", 50, 100), ("coder", 100, 100)]


@pytest.mark.parametrize(
    ("name", "message"),
    [("typo", "could not pull the model typo"), ("hf:x", "hf:OWNER/NAME"), ("", "no model name")],
)
def test_a_model_that_cannot_be_had(ollama, name, message):
    ollama.models = set()
    with connect(ollama.host) as server, pytest.raises(CrewgateError, match=message):
        server.model(name)


def test_every_shard_of_a_hub_model_is_imported(ollama, tmp_path, monkeypatch):
    from huggingface_hub.utils import filter_repo_objects

    wanted = ["config.json", "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]

    def listing(_, allow_patterns, ignore_patterns, **__):
        names = filter_repo_objects(
            [*wanted, "onnx/config.json", "training_args.bin"],
            allow_patterns=allow_patterns,
            ignore_patterns=ignore_patterns,
        )
        same = {"file_size": 1, "will_download": True, "commit_hash": "a"}
        return [SimpleNamespace(filename=name, **same) for name in names]

    def download(_, name, **__):
        (tmp_path / name).write_text(name)
        return tmp_path / name

    monkeypatch.setattr("huggingface_hub.snapshot_download", listing)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    ollama.models = set()
    with connect(ollama.host) as server:
        server.model("hf:Owner/Name")
    files = ollama.created[0]["files"]
    assert {name: ollama.blobs[files[name]].decode() for name in files} == {n: n for n in wanted}
    assert probe(ollama.host).has_model("hf:Owner/Name")


def test_no_server_and_no_program(ollama, monkeypatch):
    ollama.stop()
    monkeypatch.setenv("PATH", "")
    assert (probe(ollama.host).version, probe(ollama.host).program) == (None, None)
    with pytest.raises(ModelUnavailable, match="install it"), connect(ollama.host):
        pass


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Dies(GOOD), "stopped answering"),
        (Dies(GOOD, error="runner crashed"), "runner crashed"),
        (HttpError(500, "out of memory"), "out of memory"),
    ],
)
def test_a_failing_server_stops_the_work_and_nothing_is_written(agent, fault, message):
    before = agent.contents()
    with pytest.raises(ModelUnavailable, match=message):
        agent.work(fault)
    assert agent.contents() == before


def test_a_slow_model_times_out(agent):
    with pytest.raises(ModelUnavailable, match="raise --timeout"):
        agent.work(Hangs(), timeout=0.5)


def test_a_busy_server_is_asked_again_but_not_for_ever(ollama):
    ollama.script("backend", HttpError(503), HttpError(503), "Hello", *[HttpError(503)] * 3)
    with connect(ollama.host) as server:
        model = replace(server.model("coder"), back_off=(0, 0))
        assert ask(model) == "Hello"
        with pytest.raises(ModelUnavailable, match="server busy"):
            ask(model)


def test_requests_in_flight_are_bounded(ollama):
    release = threading.Event()
    held = [Hangs("Hello", release=release) for _ in range(3)]
    ollama.script("backend", *held)
    with connect(ollama.host, Connection(jobs=2)) as server, ThreadPoolExecutor() as pool:
        answers = pool.map(ask, [server.model(name) for name in "abc"])
        assert held[1].reached.wait(30)
        overtook = held[2].reached.wait(0.2)
        release.set()
        assert (overtook, list(answers)) == (False, ["Hello"] * 3)
