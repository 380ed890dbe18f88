"""The real Ollama server with a tiny real model, both installed on first use."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock

from crewgate.base.errors import CrewgateError
from crewgate.llm.ollama.process import local_server
from crewgate.llm.ollama.server import connect
from support.outside import CACHE, conda_program, unavailable

TINY_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
MODELS = CACHE / "models"


def ollama_program() -> str:
    return conda_program("ollama", "ollama=*=cpu*")


@contextmanager
def real_ollama() -> Iterator[str]:
    """The URL of a running server that has TINY_MODEL."""
    program = ollama_program()
    with ExitStack() as stack:
        # A server that starts would otherwise prune the files of another one's import.
        settings = {"OLLAMA_MODELS": str(MODELS), "OLLAMA_NO_CLOUD": "1", "OLLAMA_NOPRUNE": "1"}
        try:
            host = stack.enter_context(local_server(program, settings))
            with (
                FileLock(CACHE / "models.lock"),
                connect(host) as server,
            ):
                server.model(TINY_MODEL)
        except CrewgateError as error:
            unavailable(str(error))
        yield host
