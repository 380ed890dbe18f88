"""HTTP to a model server, whatever its protocol."""

import json
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx
import ollama
from pydantic import ValidationError

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.llm.hosts import Host, ServerKind
from crewgate.llm.model import ModelUnavailable

T = TypeVar("T")

BACK_OFF_SECONDS = (0.25, 1.0, 4.0, 15.0, 30.0)
_CONNECT_SECONDS = 5
_BUSY = (429, 503)

_RESUME = "then run the same command again"


class ServerError(Exception):
    """The server answered with an error. The message is the server's own."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def client_options(address: Host, timeout: float) -> dict[str, Any]:
    # A proxy or a redirect would carry a local request off the machine.
    return {
        "timeout": httpx.Timeout(timeout, connect=_CONNECT_SECONDS),
        "trust_env": not address.is_local,
        "follow_redirects": False,
        "verify": not address.url.startswith("http://"),  # loading certificates is slow
    }


class Transport:
    """Raises ServerError, httpx.HTTPError, or JSONDecodeError."""

    def __init__(self, address: Host, timeout: float, key: str = "") -> None:
        self._key = key.strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise CrewgateError("the API key holds a character that HTTP cannot carry; set it anew")
        self.url = address.url
        self._client = httpx.Client(
            base_url=address.url,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            **client_options(address, timeout),
        )

    def close(self) -> None:
        self._client.close()

    def call(self, path: str, body: Mapping[str, Any] | None = None) -> dict[str, Any]:
        response = self._client.request("GET" if body is None else "POST", path, json=body)
        self._require_success(response)
        return self.parse(response.content)

    def lines(self, path: str, body: Mapping[str, Any]) -> Generator[bytes]:
        with self._client.stream("POST", path, json=body) as response:
            self._require_success(response)
            rest = b""
            # Not iter_lines(), which also breaks at U+2028 and the like, inside a JSON string.
            for data in response.iter_bytes():
                *whole, rest = (rest + data).split(b"\n")
                yield from filter(None, map(bytes.strip, whole))
            if rest.strip():
                yield rest.strip()

    def parse(self, data: bytes) -> dict[str, Any]:
        text = data.decode(errors="replace")
        if not isinstance(document := json.loads(text), dict):
            raise json.JSONDecodeError("Expecting an object", text, 0)
        if document.get("error"):
            raise self._error(text, 200)
        return document

    def _require_success(self, response: httpx.Response) -> None:
        if not response.is_success:
            raise self._error(response.read().decode(errors="replace"), response.status_code)

    def _error(self, text: str, status: int) -> ServerError:
        try:
            said = json.loads(text)
        except ValueError:
            said = text
        for key in ("error", "message"):
            if isinstance(said, dict):
                # A stream's HTTP status is already 200, so the real one is in the error's body.
                if status == 200 and isinstance(said.get("code"), int):
                    status = said["code"]
                said = said.get(key, said)
        message = str(said).strip() or f"HTTP {status}"
        # A server may quote the key that it refuses.
        return ServerError(message.replace(self._key, "[key]") if self._key else message, status)


def retried_while_busy(ask: Callable[[], T], pauses: Sequence[float] = BACK_OFF_SECONDS) -> T:
    for pause in pauses:
        try:
            return ask()
        except ServerError as error:
            if error.status not in _BUSY:
                raise
        time.sleep(pause)
    return ask()


@contextmanager
def reported_faults(kind: ServerKind, host: str, doing: str) -> Iterator[None]:
    where = f"{kind.name} at {host}"
    try:
        yield
    except httpx.ReadTimeout:
        raise ModelUnavailable(
            f"{where} timed out while {doing}; raise --timeout or take a smaller model, {_RESUME}"
        ) from None
    except (httpx.HTTPError, ConnectionError):
        raise ModelUnavailable(
            f"{where} stopped answering while {doing}; {kind.how_to_start}, {_RESUME}"
        ) from None
    except (ServerError, ollama.ResponseError) as error:
        said = str(error if isinstance(error, ServerError) else error.error)
        is_denied = isinstance(error, ServerError) and error.status in (401, 403)
        fix = f"set {kind.key_variable} to a key that it accepts" if is_denied else "mend that"
        raise ModelUnavailable(
            f"{where} failed while {doing}: {one_line(said, 300)}; {fix}, {_RESUME}"
        ) from None
    except (json.JSONDecodeError, ValidationError):
        raise ModelUnavailable(
            f"{host} did not answer as {kind.name} does while {doing}; check {kind.variable}"
        ) from None
