"""Where the Ollama server is, and whether talking to it sends code off this machine."""

import ipaddress
import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from crewgate.errors import CrewgateError
from crewgate.text import one_line

_OLLAMA_PORT = 11434
_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Host:
    url: str
    is_local: bool


def find_host(host: str | None) -> Host:
    """Read `host`, else OLLAMA_HOST, as Ollama's own command line does."""
    given = (host or os.environ.get("OLLAMA_HOST", "")).strip().strip("\"'")
    has_scheme = "://" in given
    try:
        parts = urlsplit(given if has_scheme else f"http://{given}")
        default_port = _PORTS[parts.scheme]
        port = parts.port or (default_port if has_scheme else _OLLAMA_PORT)
        if not given.isprintable() or " " in given:
            raise ValueError(given)
    except (ValueError, KeyError):
        raise CrewgateError(
            f"'{one_line(given.rpartition('@')[2], 80)}' is no address of an Ollama server; "
            "set OLLAMA_HOST to one such as 127.0.0.1:11434"
        ) from None
    name, is_local = _dialled(parts.hostname or "127.0.0.1")
    return Host(f"{parts.scheme}://{name}:{port}{parts.path.rstrip('/')}", is_local)


def _dialled(name: str) -> tuple[str, bool]:
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name, name == "localhost"
    if address.is_unspecified:  # where a server listens, not where a client can call
        address = ipaddress.ip_address("127.0.0.1" if address.version == 4 else "::1")
    return (str(address) if address.version == 4 else f"[{address}]"), address.is_loopback
