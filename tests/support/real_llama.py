"""The real llama-server with a tiny real model, both installed on first use."""

import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx
import ollama

from crewgate.llm.ollama.downloads import server_tag
from support.outside import free_port, from_conda
from support.real_ollama import TINY_MODEL, real_ollama

CONTEXT_TOKENS = 1024
KEY = "key-of-this-test"


def _weights() -> str:
    """Ollama's import has made a GGUF file of the model."""
    with real_ollama() as host:
        modelfile = ollama.Client(host, trust_env=False).show(server_tag(TINY_MODEL)).modelfile
    return re.search(r"^FROM (.+)", modelfile, re.MULTILINE)[1]


@contextmanager
def real_llama() -> Iterator[str]:
    """The base URL of a running server that wants KEY."""
    program = (
        shutil.which("llama-server") or from_conda("llama", "llama.cpp=*=cpu*") / "llama-server"
    )
    port = free_port()
    command = [program, "-m", _weights(), "--host", "127.0.0.1", "--port", str(port), "--jinja"]
    command += ["-c", str(CONTEXT_TOKENS), "--parallel", "1", "--threads", "1", "--api-key", KEY]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while not _is_ready(port):
                assert process.poll() is None, "llama-server did not start"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _is_ready(port: int) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False
