"""Finds or starts an Ollama server, and hands out its models."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import httpx
import ollama

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.llm.client import SMALL_CONTEXT_TOKENS, SMALL_PARAMETERS, Slots
from crewgate.llm.hosts import OLLAMA, Host, find_host, require_consent, require_local_model
from crewgate.llm.measurements import Measurements
from crewgate.llm.model import (
    DEFAULT_CONNECTION,
    SILENT,
    Connection,
    Listener,
    Model,
    ModelUnavailable,
    Tuning,
)
from crewgate.llm.ollama.client import OllamaClient, OllamaEmbeddings
from crewgate.llm.ollama.downloads import fetch, server_tag
from crewgate.llm.ollama.process import local_server
from crewgate.llm.transport import ServerError, Transport, client_options, reported_faults

_LARGE_CONTEXT_TOKENS = 32768
_PROBE_SECONDS = 60  # a server that is starting or busy accepts a call, and answers late
_TRANSFER_SECONDS = 3600  # the server is silent while it checks or converts a large model


@dataclass(frozen=True)
class Probe:
    host: str
    is_local: bool
    program: str | None  # where `ollama` is installed
    version: str | None = None  # None if no server answers
    models: tuple[str, ...] = ()

    def has_model(self, name: str) -> bool:
        tag = server_tag(name).lower()
        return any(model.lower() in (tag, f"{tag}:latest") for model in self.models)


def probe(host: str | None = None) -> Probe:
    """Look at the server and the program, and start nothing."""
    address, program = find_host(host), shutil.which("ollama")
    with closing(_transport(address, _PROBE_SECONDS)) as transport:
        try:
            version = one_line(str(transport.call("/api/version")["version"]))
            listed = ollama.ListResponse.model_validate(transport.call("/api/tags"))
            models = tuple(one_line(entry.model or "") for entry in listed.models)
        except (OSError, httpx.HTTPError, ServerError, ValueError, KeyError):
            return Probe(address.url, address.is_local, program)
    return Probe(address.url, address.is_local, program, version, models)


@dataclass
class OllamaServer:
    address: Host
    version: str
    transport: Transport
    connection: Connection
    listener: Listener

    def __post_init__(self) -> None:
        self._slots = Slots(self.connection.jobs)
        self._fetching = threading.Lock()
        self._measurements: dict[str, Measurements] = {}

    @property
    def host(self) -> str:
        return self.address.url

    def has_model(self, name: str) -> bool:
        return self._show(name) is not None

    def model(self, name: str, tuning: Tuning | None = None) -> Model:
        """Fetches the model if the server lacks it."""
        tag, details = server_tag(name), self._details(name)
        if "completion" not in details.get("capabilities", ["completion"]):
            raise CrewgateError(f"the model {name} cannot chat; choose another with --model")
        info = details.get("model_info") or {}
        parameters = info.get("general.parameter_count")
        most = info.get(f"{info.get('general.architecture')}.context_length")
        wanted = self.connection.context_tokens or (most if details.get("remote_host") else None)
        wanted = wanted or self._context_for(tag, parameters)
        tuning = tuning or Tuning()
        can_think = "thinking" in details.get("capabilities", ["thinking"])
        if tuning.think and not can_think:
            self.listener.warn(f"'thinking' has no effect, as {name} cannot think")
        # Key the measurements without the port, which changes each time we start a server.
        place = "local Ollama" if self.address.is_local else self.host
        return OllamaClient(
            name,
            min(wanted, most or wanted),
            tag,
            self.transport,
            self._slots,
            self._measurements.setdefault(tag, Measurements(place, tag)),
            tuning,
            calls_tools="tools" in details.get("capabilities", ()),
            parameters=parameters,
            can_think=can_think,
        )

    def embeddings(self, name: str) -> OllamaEmbeddings:
        """Fetches the model if the server lacks it."""
        if "embedding" not in self._details(name).get("capabilities", ["embedding"]):
            raise CrewgateError(
                f"the model {name} gives no embeddings; set embeddingModel to one that does, "
                "such as nomic-embed-text"
            )
        return OllamaEmbeddings(name, self.transport)

    def _context_for(self, tag: str, parameters: int | None) -> int:
        """What the server is known to have room for. A model's own maximum may not fit memory."""
        is_large = (parameters or 0) >= SMALL_PARAMETERS
        sizes = [_LARGE_CONTEXT_TOKENS if is_large else SMALL_CONTEXT_TOKENS]
        with suppress(ValueError):
            sizes.append(int(os.environ.get("OLLAMA_CONTEXT_LENGTH", "")))
        with suppress(httpx.HTTPError, ServerError, ValueError):
            loaded = ollama.ProcessResponse.model_validate(self.transport.call("/api/ps")).models
            names = (tag, f"{tag}:latest")
            sizes += [each.context_length or 0 for each in loaded if each.model in names]
        return max(sizes)

    def _details(self, name: str) -> dict[str, Any]:
        require_local_model(name, self.connection.allow_remote)
        with self._fetching:
            details = self._show(name) or self._fetch(name)
        require_local_model(
            name, self.connection.allow_remote, is_remote=bool(details.get("remote_host"))
        )
        return details

    def _show(self, name: str) -> dict[str, Any] | None:
        with reported_faults(OLLAMA, self.host, f"looking for {name}"):
            try:  # the client's show() drops `remote_host`
                return self.transport.call("/api/show", {"model": server_tag(name)})
            except ServerError as error:
                if error.status == 404:
                    return None
                raise

    def _fetch(self, name: str) -> dict[str, Any]:
        self.listener.say(f"Fetching the model {name}")
        with (
            reported_faults(OLLAMA, self.host, f"fetching {name}"),
            ollama.Client(self.host, **client_options(self.address, _TRANSFER_SECONDS)) as client,
        ):
            fetch(client, self.version, name, self.listener.download)
        if details := self._show(name):
            return details
        raise ModelUnavailable(f"Ollama still lacks {name}; run the same command again")


@contextmanager
def connect(
    host: str | None = None,
    connection: Connection = DEFAULT_CONNECTION,
    listener: Listener = SILENT,
) -> Iterator[OllamaServer]:
    address, allow_remote = find_host(host), connection.allow_remote
    require_consent(OLLAMA, address, allow_remote)
    with ExitStack() as stack:
        found = probe(address.url)
        if found.version is None and found.is_local and found.program:
            listener.say(f"No Ollama answers at {found.host}: starting one for this run")
            environment = {} if allow_remote else {"OLLAMA_NO_CLOUD": "1"}
            address = find_host(stack.enter_context(local_server(found.program, environment)))
            found = probe(address.url)
        if found.version is None:
            fix = "start it there, or correct OLLAMA_HOST"
            if found.is_local and not found.program:
                fix = "install it from https://ollama.com/download, or set OLLAMA_HOST"
            raise ModelUnavailable(f"no Ollama answers at {found.host}; {fix}")
        transport = stack.enter_context(closing(_transport(address, connection.timeout)))
        yield OllamaServer(address, found.version, transport, connection, listener)


def _transport(address: Host, timeout: float) -> Transport:
    return Transport(address, timeout, os.environ.get(OLLAMA.key_variable, ""))
