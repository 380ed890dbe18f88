"""The hosts that network tools may reach: `name`, `*.name` or `[::1]`, with an optional port."""

import re
from collections.abc import Iterable

from crewgate.base.lazy import lazy_regex

_LABEL = r"[a-z0-9_](?:[a-z0-9_-]*[a-z0-9])?"
_ENTRY = lazy_regex(
    rf"(?:(?P<name>(?:\*\.)?{_LABEL}(?:\.{_LABEL})*)|\[(?P<address>[0-9a-f:]+)\])"
    r"(?::(?P<port>[0-9]{1,5}))?"
)


def checked_host(entry: str) -> str:
    match = _ENTRY.fullmatch(entry.lower())
    # A wildcard over digits would stand for a whole network of addresses.
    if not match or re.match(r"\*.*\.[0-9]+(:|$)", entry):
        raise ValueError(
            f"'{entry}' is not a host: write it in ASCII with no scheme or path, "
            "as docs.example.com, *.example.com or localhost:8080"
        )
    return match[0]


def is_listed(entries: Iterable[str], host: str, port: int) -> bool:
    """An entry without a port allows the web's own two."""
    for entry in filter(None, map(_ENTRY.fullmatch, entries)):
        name = entry["name"] or entry["address"]
        is_below = name.startswith("*.") and host.endswith(name[1:])
        ports = [int(entry["port"])] if entry["port"] else [80, 443]
        if (host == name or is_below) and port in ports:
            return True
    return False
