"""The nightly job that fetches the crews' model, which the workflow then caches."""

from crewgate.llm.model import Listener
from crewgate.llm.ollama.server import connect


def run(name: str, listener: Listener) -> None:
    with connect(listener=listener) as server:
        server.model(name)
