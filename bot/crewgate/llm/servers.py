"""The kinds of model server. The start of a model's name chooses one."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import NamedTuple, Protocol, cast

from crewgate.llm.hosts import Host, find_host, find_openai_host
from crewgate.llm.model import OPENAI_PREFIX, Connection, Listener, Model, Tuning
from crewgate.llm.ollama.client import OllamaEmbeddings
from crewgate.llm.ollama.server import OllamaServer, connect
from crewgate.llm.openai.server import connect_openai


class Server(Protocol):
    def model(self, name: str, tuning: Tuning | None = None) -> Model: ...


class Provider(NamedTuple):
    prefix: str
    find_host: Callable[[str | None], Host]
    connect: Callable[[str, Connection, Listener], AbstractContextManager[Server]]


_OLLAMA = Provider("", find_host, connect)
# The first whose prefix fits is taken.
PROVIDERS = (
    Provider(OPENAI_PREFIX, find_openai_host, connect_openai),
    _OLLAMA,
)


def host_for(model: str, host: str | None) -> Host:
    return _provider_of(model).find_host(host)


class Servers:
    """Connects to each server once, when one of its models is first asked for."""

    def __init__(self, connection: Connection, listener: Listener, cleanup: ExitStack) -> None:
        self._connection = connection
        self._listener = listener
        self._cleanup = cleanup
        self._servers: dict[tuple[Provider, str], Server] = {}
        self._models: dict[tuple[str, str, Tuning], Model] = {}

    def model(self, name: str, host: str | None, tuning: Tuning) -> Model:
        provider, url = _provider_of(name), host_for(name, host).url
        if (url, name, tuning) not in self._models:
            self._models[url, name, tuning] = self._server(provider, url).model(name, tuning)
        return self._models[url, name, tuning]

    def embeddings(self, name: str, host: str | None) -> OllamaEmbeddings:
        return cast(OllamaServer, self._server(_OLLAMA, find_host(host).url)).embeddings(name)

    def _server(self, provider: Provider, url: str) -> Server:
        if (provider, url) not in self._servers:
            connected = provider.connect(url, self._connection, self._listener)
            self._servers[provider, url] = self._cleanup.enter_context(connected)
        return self._servers[provider, url]


def _provider_of(model: str) -> Provider:
    return next(each for each in PROVIDERS if model.startswith(each.prefix))
