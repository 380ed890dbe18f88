"""`signers`: the public keys that may sign the ledger."""

import binascii
import re
from typing import NamedTuple

from crewgate.base.lazy import lazy_regex

_LINE = lazy_regex(
    r"(?:(?P<name>[^=]+?):?\s+)?(?P<type>(?:sk-)?(?:ssh|ecdsa)-[\w@.-]+)\s+"
    r"(?P<data>[A-Za-z0-9+/]+=*)(?:\s+(?P<comment>.*))?"
)
_SHORTEST_KEY_BYTES = 51  # Ed25519


class Signer(NamedTuple):
    name: str
    key: str


def read_signer(line: str) -> Signer:
    """From a `.pub` file's line, or the same with a name in front."""
    if "PRIVATE KEY" in line:
        raise ValueError("this is a private key: make a new pair, and list the `.pub` file's line")
    parts = _LINE.fullmatch(" ".join(line.split()))
    if not (parts and _is_key(parts["type"], parts["data"])):
        raise ValueError("give the whole line of an SSH `.pub` file: `ssh-ed25519 AAAA… NAME`")
    name = parts["name"] or parts["comment"] or f"the key …{parts['data'][-8:]}"
    return Signer(name, f"{parts['type']} {parts['data']}")


def checked_signer(line: str) -> str:
    read_signer(line)
    return line


def checked_commit(commit: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit):
        raise ValueError("give the full id of a ledger commit: `git rev-parse origin/pmo/verdicts`")
    return commit


def _is_key(kind: str, data: str) -> bool:
    try:
        blob = binascii.a2b_base64(data)
    except binascii.Error:
        return False
    return len(blob) >= _SHORTEST_KEY_BYTES and blob[4:].startswith(kind.encode())
