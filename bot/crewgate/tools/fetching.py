"""HTTP to the hosts that the policy lists, and to no other: each redirect is checked too."""

import ssl
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

import httpx

from crewgate.base.text import one_line
from crewgate.contracts.hosts import is_listed
from crewgate.tools.definition import ToolError

_PORTS = {"http": 80, "https": 443}
_MAX_REDIRECTS = 5
_MAX_BYTES = 2 * 1024 * 1024
_SECONDS = 30.0
# A forged Host header could reach an unlisted site on a listed address.
_OUR_HEADERS = ("host", "content-length", "transfer-encoding")


@dataclass(frozen=True)
class Page:
    url: str
    status: int
    media_type: str
    text: str


def fetch(
    hosts: Sequence[str],
    url: str,
    method: str = "GET",
    headers: Mapping[str, str] | None = None,
    body: str | None = None,
) -> Page:
    """Raises ToolError."""
    if ours := [name for name in headers or () if name.strip().lower() in _OUR_HEADERS]:
        raise ToolError(f"The header {ours[0]} cannot be set: leave it out.")
    deadline = time.monotonic() + _SECONDS
    # Ignore proxy variables: the proxy is a host that the policy does not list.
    client = httpx.Client(timeout=_SECONDS, trust_env=False, verify=ssl.create_default_context())
    try:
        with client:
            request = client.build_request(method, url, headers=headers, content=body)
            for _ in range(_MAX_REDIRECTS + 1):
                _require_listed(hosts, request.url)
                with closing(client.send(request, stream=True)) as response:
                    if response.next_request is None:
                        return _page(response, deadline)
                    request = response.next_request
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        cause = one_line(str(error), 200) or type(error).__name__
        raise ToolError(f"The request to {one_line(url, 200)} failed: {cause}.") from None
    raise ToolError(f"{one_line(url, 200)} redirects more than {_MAX_REDIRECTS} times.")


def _require_listed(hosts: Sequence[str], url: httpx.URL) -> None:
    if url.scheme not in _PORTS or not url.host or url.userinfo:
        raise ToolError("Give a URL that starts with http:// or https://, with no user name.")
    port = _PORTS[url.scheme] if url.port is None else url.port
    if not is_listed(hosts, url.raw_host.decode(), port):
        raise ToolError(
            f"The policy does not list the host {one_line(url.netloc.decode(), 200)}. "
            f"It lists: {', '.join(hosts) or 'none'}. "
            "Only a human can add one, to `hosts` in contracts/pmo.yaml."
        )


def _page(response: httpx.Response, deadline: float) -> Page:
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > _MAX_BYTES or time.monotonic() > deadline:
            raise ToolError("The answer is too large or too slow: ask for less.")
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    text = data.decode(response.encoding or "utf-8", errors="replace")
    if "\0" in text:
        text = f"[{len(data)} bytes that are not text]"
    return Page(str(response.url), response.status_code, media_type, text)
