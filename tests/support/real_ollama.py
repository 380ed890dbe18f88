"""The real Ollama server with a tiny real model, both installed on first use."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NoReturn

import pytest
from filelock import FileLock

from crewgate.agents.local_server import local_server
from crewgate.agents.server import connect
from crewgate.errors import CrewgateError

TINY_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crewgate-tests"
MODELS = CACHE / "models"


def ollama_program() -> str:
    if found := shutil.which("ollama"):
        return found
    prefix = CACHE / "ollama"
    with _lock():
        if not (prefix / "bin/ollama").exists():
            if not shutil.which("micromamba"):
                _unavailable("neither ollama nor micromamba is installed")
            command = ["micromamba", "create", "-y", "-p", prefix, "--override-channels"]
            done = subprocess.run(
                [*command, "-c", "conda-forge", "ollama=*=cpu*"], capture_output=True, text=True
            )
            if done.returncode:
                _unavailable(f"micromamba could not install Ollama: {done.stderr[-300:]}")
    return str(prefix / "bin/ollama")


@contextmanager
def real_ollama() -> Iterator[str]:
    """The URL of a running server that has TINY_MODEL."""
    program = ollama_program()
    with ExitStack() as stack:
        # A server that starts would otherwise prune the files of another one's import.
        settings = {"OLLAMA_MODELS": str(MODELS), "OLLAMA_NO_CLOUD": "1", "OLLAMA_NOPRUNE": "1"}
        try:
            host = stack.enter_context(local_server(program, settings))
            with _lock(), connect(host, say=print, on_download=lambda *_: None) as server:
                server.model(TINY_MODEL)
        except CrewgateError as error:
            _unavailable(str(error))
        yield host


def _lock() -> FileLock:
    CACHE.mkdir(parents=True, exist_ok=True)
    return FileLock(CACHE / "install.lock")


def _unavailable(reason: str) -> NoReturn:
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)
