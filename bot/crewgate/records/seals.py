"""Chains the ledger's files, so that an edit shows even where Git's history was rewritten."""

import hashlib
import re

from crewgate.records.base import Record, to_yaml

_LAST_LINE = re.compile(rb"seal: sha256:([0-9a-f]{64})\n")
_LAST_LINE_SIZE = len("seal: sha256:\n") + 64


class Link(Record):
    """The record that came just before, in whichever workflow."""

    path: str
    seal: str


class CloneView(Record):
    """What the clone saw when it made a record. Git does not keep when a branch moved."""

    tips: dict[str, str]  # by name, where the base and the default branch stood
    pushed: bool  # the judged commit was on a remote, where it may have landed since the last fetch


def sealed(path: str, document: dict[str, object], previous: Link | None) -> tuple[bytes, str]:
    """The file for `document` at `path`, and the seal that is its last line."""
    fields = {key: value for key, value in document.items() if key not in ("previous", "seal")}
    body = to_yaml(fields | ({"previous": previous.document()} if previous else {})).encode()
    seal = _seal(path, body)
    return body + f"seal: {seal}\n".encode(), seal


def written_seal(content: bytes) -> str | None:
    match = _LAST_LINE.fullmatch(content[-_LAST_LINE_SIZE:])
    return f"sha256:{match[1].decode()}" if match else None


def is_intact(path: str, content: bytes) -> bool:
    return written_seal(content) == _seal(path, content[:-_LAST_LINE_SIZE])


def _seal(path: str, body: bytes) -> str:
    named = path.encode(errors="surrogateescape") + b"\n" + body
    return f"sha256:{hashlib.sha256(named).hexdigest()}"
