"""Calling an API, and reading a web page."""

import json
from html.parser import HTMLParser
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from crewgate.base.text import printable
from crewgate.tools.context import ToolContext
from crewgate.tools.definition import ToolError, tool
from crewgate.tools.fetching import fetch

Method = Annotated[
    Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"],
    BeforeValidator(lambda word: word.upper() if isinstance(word, str) else word),
]
_HIDDEN = ("script", "style", "template", "noscript", "svg")
_INLINE = ("a", "abbr", "b", "code", "em", "i", "kbd", "small", "span", "strong", "sub", "sup")


@tool
def http_api(
    context: ToolContext,
    url: str,
    method: Method = "GET",
    headers: dict[str, str] | None = None,
    body: str | dict[str, Any] | list[Any] | None = None,
) -> str:
    """Send an HTTP request to a host that the policy lists. An object as body is sent as JSON."""
    sent = {name.lower(): value for name, value in (headers or {}).items()}
    if isinstance(body, dict | list):
        body, sent = json.dumps(body), {"content-type": "application/json", **sent}
    page = fetch(context.hosts, url, method, sent, body)
    return f"HTTP {page.status}\n{_plain(page.text)}"


@tool
def web_scrape(context: ToolContext, url: str) -> str:
    """Read the text of a web page, on a host that the policy lists."""
    page = fetch(context.hosts, url)
    if page.status >= 300:
        raise ToolError(f"{page.url} answered HTTP {page.status}.")
    return _plain(_VisibleText(page.text).text if "html" in page.media_type else page.text)


def _plain(text: str) -> str:
    return printable(text.replace("\r\n", "\n"))


class _VisibleText(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._hidden_depth = 0
        self.feed(html)
        self.close()

    @property
    def text(self) -> str:
        lines = (" ".join(line.split()) for line in "".join(self._pieces).split("\n"))
        return "\n".join(filter(None, lines))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._pass_tag(tag, depth=1)

    def handle_endtag(self, tag: str) -> None:
        self._pass_tag(tag, depth=-1)

    def handle_data(self, data: str) -> None:
        if not self._hidden_depth:
            self._pieces.append(data)

    def _pass_tag(self, tag: str, depth: int) -> None:
        if tag in _HIDDEN:
            self._hidden_depth = max(self._hidden_depth + depth, 0)
        elif tag not in _INLINE:
            self._pieces.append(" " if tag in ("td", "th") else "\n")
