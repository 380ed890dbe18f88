"""Finds or starts an Ollama server, and hands out its models."""

import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import httpx
import ollama

from crewgate.agents.downloads import OnDownload, fetch, server_tag
from crewgate.agents.faults import reported_faults
from crewgate.agents.hosts import Host, find_host
from crewgate.agents.local_server import local_server
from crewgate.agents.model import Model, ModelUnavailable, Tuning
from crewgate.agents.ollama_model import OllamaModel
from crewgate.errors import CrewgateError
from crewgate.text import one_line

DEFAULT_CONTEXT_TOKENS = 16384  # a model's own maximum can take tens of gigabytes
_CONNECT_SECONDS = 5
_PROBE_SECONDS = 60  # a server that is starting or busy accepts a call, and answers late
_TRANSFER_SECONDS = 3600  # the server is silent while it checks or converts a large model
_OPT_IN = "your code would leave this machine. Pass --allow-remote to accept that"


@dataclass(frozen=True)
class Probe:
    host: str
    is_local: bool
    program: str | None  # where `ollama` is installed
    version: str | None = None  # none: no server answers
    models: tuple[str, ...] = ()

    def has_model(self, name: str) -> bool:
        tag = server_tag(name).lower()
        return any(model.lower() in (tag, f"{tag}:latest") for model in self.models)


def probe(host: str | None = None) -> Probe:
    """Look at the server and the program, and start nothing."""
    address, program = find_host(host), shutil.which("ollama")
    with _client(address, _PROBE_SECONDS) as client:
        try:
            version = one_line(str(client._request(dict, "GET", "/api/version")["version"]))
            models = tuple(one_line(entry.model or "") for entry in client.list().models)
        except (OSError, httpx.HTTPError, ollama.ResponseError, ValueError, KeyError, TypeError):
            return Probe(address.url, address.is_local, program)
    return Probe(address.url, address.is_local, program, version, models)


@dataclass
class Server:
    address: Host
    version: str
    client: ollama.Client
    allow_remote: bool
    context_tokens: int | None
    slots: threading.Semaphore
    say: Callable[[str], None]
    on_download: OnDownload

    def __post_init__(self) -> None:
        self._fetching = threading.Lock()

    @property
    def host(self) -> str:
        return self.address.url

    def has_model(self, name: str) -> bool:
        return self._show(name) is not None

    def model(self, name: str, tuning: Tuning | None = None) -> Model:
        """Fetches the model if the server lacks it."""
        tag = server_tag(name)
        self._require_consent(name, is_remote=tag.lower().endswith(("-cloud", ":cloud")))
        with self._fetching:
            details = self._show(name) or self._fetch(name)
        self._require_consent(name, is_remote=bool(details.get("remote_host")))
        if "completion" not in details.get("capabilities", ["completion"]):
            raise CrewgateError(f"the model {name} cannot chat; choose another with --model")
        info = details.get("model_info") or {}
        wanted = self.context_tokens or DEFAULT_CONTEXT_TOKENS
        most = info.get(f"{info.get('general.architecture')}.context_length", wanted)
        tuning = tuning or Tuning()
        if tuning.think and "thinking" not in details.get("capabilities", ["thinking"]):
            self.say(f"warning: 'thinking' has no effect, as {name} cannot think")
            tuning = replace(tuning, think=None)
        context = min(wanted, most)
        model = OllamaModel(name, context, tag, self.host, self.client, self.slots, tuning=tuning)
        return replace(model, calls_tools="tools" in details.get("capabilities", ()))

    def _require_consent(self, name: str, is_remote: bool) -> None:
        if is_remote and not self.allow_remote:
            raise CrewgateError(f"{name} is a cloud model: {_OPT_IN}")

    def _show(self, name: str) -> dict[str, Any] | None:
        with reported_faults(self.host, f"looking for {name}"):
            try:  # the client's show() drops `remote_host`
                body = {"model": server_tag(name)}
                return self.client._request(dict, "POST", "/api/show", json=body)
            except ollama.ResponseError as error:
                if error.status_code == 404:
                    return None
                raise

    def _fetch(self, name: str) -> dict[str, Any]:
        self.say(f"Fetching the model {name}")
        with (
            reported_faults(self.host, f"fetching {name}"),
            _client(self.address, _TRANSFER_SECONDS) as client,
        ):
            fetch(client, name, self.on_download)
        if details := self._show(name):
            return details
        raise ModelUnavailable(f"Ollama still lacks {name}; run the same command again")


@contextmanager
def connect(
    host: str | None = None,
    *,
    allow_remote: bool = False,
    timeout: float = 600,
    context_tokens: int | None = None,
    jobs: int = 2,
    say: Callable[[str], None],
    on_download: OnDownload,
) -> Iterator[Server]:
    """`timeout` is the longest silence, in seconds; `jobs` bounds the requests in flight."""
    address = find_host(host)
    if not (address.is_local or allow_remote):
        raise CrewgateError(f"Ollama at {address.url} is on another host: {_OPT_IN}")
    with ExitStack() as stack:
        found = probe(address.url)
        if found.version is None and found.is_local and found.program:
            say(f"No Ollama answers at {found.host}: starting one for this run")
            environment = {} if allow_remote else {"OLLAMA_NO_CLOUD": "1"}
            address = find_host(stack.enter_context(local_server(found.program, environment)))
            found = probe(address.url)
        if found.version is None:
            fix = "start it there, or correct OLLAMA_HOST"
            if found.is_local and not found.program:
                fix = "install it from https://ollama.com/download, or set OLLAMA_HOST"
            raise ModelUnavailable(f"no Ollama answers at {found.host}; {fix}")
        client = stack.enter_context(_client(address, timeout))
        slots = threading.Semaphore(max(jobs, 1))
        yield Server(
            address, found.version, client, allow_remote, context_tokens, slots, say, on_download
        )


def _client(address: Host, timeout: float) -> ollama.Client:
    # A proxy or a redirect would carry a local request off the machine.
    return ollama.Client(
        address.url,
        timeout=httpx.Timeout(timeout, connect=_CONNECT_SECONDS),
        trust_env=not address.is_local,
        follow_redirects=False,
        verify=not address.url.startswith("http://"),  # loading certificates is slow
    )
