"""A server that we start ends when we do."""

import os
import select
import subprocess
import sys

import pytest

from crewgate.llm.model import ModelUnavailable
from crewgate.llm.ollama.process import local_server

# Holds a FIFO open, as does a child like Ollama's runner: its end of file says that both are gone.
LISTENER = f"""#!{sys.executable}
import http.server, os, signal
alive = open(os.environ["ALIVE"], "w")
if os.fork():
    address = ("127.0.0.1", int(os.environ["OLLAMA_HOST"].split(":")[1]))
    server = http.server.HTTPServer(address, http.server.BaseHTTPRequestHandler)
    server.handle_request()
signal.pause()
"""
OWNER = """
import signal, sys
from crewgate.llm.ollama.process import local_server
with local_server(sys.argv[1], {}):
    print("up", flush=True)
    signal.pause()
"""


def program(folder, text):
    path = folder / "ollama"
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def has_ended(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "alive")
    monkeypatch.setenv("ALIVE", str(tmp_path / "alive"))
    reader = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda wait=30: bool(select.select([reader], [], [], wait)[0])
    os.close(reader)


def test_it_is_stopped_after_the_run(tmp_path, has_ended):
    with local_server(program(tmp_path, LISTENER), {}):
        assert not has_ended(wait=0)
    assert has_ended()


def test_it_dies_when_we_are_killed(tmp_path, has_ended):
    command = [sys.executable, "-c", OWNER, program(tmp_path, LISTENER)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as owner:
        said = owner.stdout.readline()
        owner.kill()
    assert said == b"up\n"
    assert has_ended()


def test_one_that_cannot_start_says_why(tmp_path):
    broken = program(tmp_path, "#!/bin/sh\necho 'no space left' >&2; exit 1")
    with pytest.raises(ModelUnavailable, match="no space left"), local_server(broken, {}):
        pass


def test_a_server_that_listens_but_does_not_answer_has_not_started(tmp_path):
    mute = f"""#!{sys.executable}
import os, socket
socket.create_server(("127.0.0.1", int(os.environ["OLLAMA_HOST"].split(":")[1]))).accept()
"""

    with pytest.raises(ModelUnavailable), local_server(program(tmp_path, mute), {}):
        pass
