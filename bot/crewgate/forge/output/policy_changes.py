"""Says in words how a contract, or the policy's own file, changes."""

import json
from collections.abc import Iterator
from typing import Any

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError

_RULES = {"forbidden": "forbids", "invariants": "requires"}


def in_words(path: str, old: str, new: str) -> list[str]:
    """Nothing for a file that is no contract, or that cannot be read."""
    try:
        before, after = (Document(path, text).value or {} for text in (old, new))
    except ConfigError:
        return []
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return []
    key = next((key for key in ("code_contract", "pmo") if key in before or key in after), None)
    if key is None:
        return []
    was, now = (side.get(key) or {} for side in (before, after))
    if not (isinstance(was, dict) and isinstance(now, dict)):
        return []
    subject = "The policy" if key == "pmo" else str(now.get("module") or was.get("module"))
    sentences = list(_changes(subject, was, now))
    if key == "code_contract" and not (was and now):
        fate = "gets its first contract" if now else "loses its contract"
        sentences = [f"{subject} {fate}", *(each for each in sentences if "`module`" not in each)]
    return sentences or ["Only its layout or its comments change"]


def _changes(subject: str, was: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for key in {**was, **now}:
        if key not in _RULES:
            yield from (f"{subject}: {each}" for each in _value(key, was.get(key), now.get(key)))
            continue
        old, new = _rules(was.get(key)), _rules(now.get(key))
        for text in {**old, **new}:
            if text not in new:
                yield f'{subject} no longer {_RULES[key]} "{text}"'
            elif text not in old:
                details = [each for k, v in new[text].items() for each in _value(k, None, v)]
                yield "; ".join([f'{subject} now {_RULES[key]} "{text}"', *details])
            else:
                yield from (f'"{text}": {each}' for each in _value("", old[text], new[text]))


def _rules(entries: object) -> dict[str, dict[str, Any]]:
    """Each rule's other keys, by its text."""
    listed = entries if isinstance(entries, list) else [entries] if entries else []
    rules = (each if isinstance(each, dict) else {"text": each} for each in listed)
    return {str(rule.get("text")): {k: v for k, v in rule.items() if k != "text"} for rule in rules}


def _value(key: str, old: Any, new: Any) -> Iterator[str]:
    if old == new:
        return
    if isinstance(old or {}, dict) and isinstance(new or {}, dict) and (old or new):
        old, new = old or {}, new or {}
        for inner in {**old, **new}:
            yield from _value(f"{key}.{inner}".lstrip("."), old.get(inner), new.get(inner))
    elif isinstance(old, list) and isinstance(new, list):
        moves = [f"gains {_shown(each)}" for each in new if each not in old]
        moves += [f"loses {_shown(each)}" for each in old if each not in new]
        yield f"`{key}` {', '.join(moves) or 'changes its order'}"
    elif new is None:
        yield f"`{key}` is removed. It was {_shown(old)}"
    elif old is None:
        yield f"`{key}` is set to {_shown(new)}"
    else:
        yield f"`{key}` changes from {_shown(old)} to {_shown(new)}"


def _shown(value: object) -> str:
    if isinstance(value, list) and value:
        return ", ".join(map(_shown, value))
    return f"`{value if isinstance(value, str) else json.dumps(value, default=str)}`"
