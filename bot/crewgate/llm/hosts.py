"""Where a model server is, and whether talking to it sends code off this machine."""

import ipaddress
import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.llm.model import OPENAI_PREFIX

_OLLAMA_PORT = 11434
_OPT_IN = "your code would leave this machine. Pass --allow-remote to accept that"
_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Host:
    url: str
    is_local: bool


@dataclass(frozen=True)
class ServerKind:
    name: str
    variable: str  # the environment variable that holds its address
    example: str
    key_variable: str
    how_to_start: str


OLLAMA = ServerKind(
    "Ollama", "OLLAMA_HOST", "127.0.0.1:11434", "OLLAMA_API_KEY", "start it with `ollama serve`"
)
OPENAI = ServerKind(
    "an OpenAI-compatible server",
    "OPENAI_BASE_URL",
    "http://127.0.0.1:8080/v1",
    "OPENAI_API_KEY",
    "start it",
)


def find_host(host: str | None) -> Host:
    """Read `host`, else OLLAMA_HOST, as Ollama's own command line does."""
    return _parsed(OLLAMA, _given(OLLAMA, host), bare_port=_OLLAMA_PORT)


def find_openai_host(host: str | None) -> Host:
    """Read `host`, else OPENAI_BASE_URL. There is no default: the usual one is a public host."""
    if not (given := _given(OPENAI, host)):
        raise CrewgateError(
            f"a model named {OPENAI_PREFIX}NAME needs its server's address: "
            f"set {OPENAI.variable}, or the crew's `llm.host`, to one such as {OPENAI.example}"
        )
    return _parsed(OPENAI, given, bare_port=_PORTS["http"], default_path="/v1")


def require_consent(kind: ServerKind, address: Host, allow_remote: bool) -> None:
    if not (address.is_local or allow_remote):
        raise CrewgateError(f"{kind.name} at {address.url} is on another host: {_OPT_IN}")


def require_local_model(name: str, allow_remote: bool, is_remote: bool = False) -> None:
    """Refuses a cloud model without consent: even a local Ollama forwards its requests."""
    if not allow_remote and (is_remote or name.lower().endswith(("-cloud", ":cloud"))):
        raise CrewgateError(f"{name} is a cloud model: {_OPT_IN}")


def _given(kind: ServerKind, host: str | None) -> str:
    return (host or os.environ.get(kind.variable, "")).strip().strip("\"'")


def _parsed(kind: ServerKind, given: str, bare_port: int, default_path: str = "") -> Host:
    has_scheme = "://" in given
    try:
        parts = urlsplit(given if has_scheme else f"http://{given}")
        default_port = _PORTS[parts.scheme]
        port = parts.port or (default_port if has_scheme else bare_port)
        if not given.isprintable() or " " in given:
            raise ValueError(given)
    except (ValueError, KeyError):
        raise CrewgateError(
            f"'{one_line(given.rpartition('@')[2], 80)}' is no address of a model server; "
            f"set {kind.variable} to one such as {kind.example}"
        ) from None
    name, is_local = _dialled(parts.hostname or "127.0.0.1")
    return Host(f"{parts.scheme}://{name}:{port}{parts.path.rstrip('/') or default_path}", is_local)


def _dialled(name: str) -> tuple[str, bool]:
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name, name == "localhost"
    if address.is_unspecified:  # 0.0.0.0 is an address to listen on, not to call
        address = ipaddress.ip_address("127.0.0.1" if address.version == 4 else "::1")
    return (str(address) if address.version == 4 else f"[{address}]"), address.is_loopback
