"""Keeps secrets out of everything that is shown or recorded."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

import msgspec

from crewgate.analysis.secrets import find_secrets, redact
from crewgate.records.base import Record

R = TypeVar("R", bound=Record)

# Made by crewgate or by Git, and looked up again later.
_IDENTIFIERS = frozenset(
    {"workflow", "escalation", "binding", "fingerprint", "digest", "tree", "commit", "crewgate"}
    | {"base", "head", "merge_base", "change", "policy", "status", "gate", "date", "until"}
    | {"objects"}
)
# These may run again, so a sample password in one must survive.
_COMMANDS = ("command", "acceptance")


def redacted(record: R, known: Collection[str] = ()) -> R:
    """Mask whatever looks like a secret, and the `known` values wherever they stand."""
    document = record.document()
    texts: dict[str, None] = {}
    _map_texts(document, "", lambda _, text: texts.setdefault(text) or text)
    everything = "\n\n".join(texts)
    if redact(everything, known) == everything:
        return record
    # What gives itself away in one field is masked in all of them.
    values = {*known, *(secret.value for text in texts for secret in find_secrets("", text))}

    def mask(key: str, text: str) -> str:
        return redacted_command(text, values) if key in _COMMANDS else redact(text, values)

    return msgspec.convert(_map_texts(document, "", mask), type(record))


def redacted_command(command: str, known: Collection[str] = ()) -> str:
    holds_one = find_secrets("", command) or any(value in command for value in known)
    return redact(command, known) if holds_one else command


def _map_texts(value: Any, key: str, change: Callable[[str, str], str]) -> Any:
    if isinstance(value, list):
        return [_map_texts(item, key, change) for item in value]
    if isinstance(value, dict) and key == "files":
        return {change(key, path): digest for path, digest in value.items()}
    if isinstance(value, dict):
        return {name: _map_texts(item, name, change) for name, item in value.items()}
    return change(key, value) if isinstance(value, str) and key not in _IDENTIFIERS else value
