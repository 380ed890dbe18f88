"""What a change lets a CI workflow do: its triggers, permissions, secrets and actions."""

import json
import re
from collections.abc import Iterator
from typing import Any

from crewgate.base.documents import Document
from crewgate.base.errors import ConfigError
from crewgate.base.lazy import lazy_regex
from crewgate.base.text import one_line

_SECRET = lazy_regex(r"""\bsecrets(?:\.([\w-]+)|\[\s*\\?['"]([\w-]+))|tojson\(\s*secrets""", re.I)
_TOPICS = ("triggers", "permissions", "secrets", "actions")
_MOST_LISTED = 6


def describe_change(old: bytes, new: bytes) -> str:
    """Either side is empty if the file is missing there."""
    try:
        after = _facts(new)
    except ConfigError as fault:
        return f"it cannot be read: {fault.problem}"
    try:
        before = _facts(old)
    except ConfigError:
        before = _facts(b"")
    changes = []
    for topic in _TOPICS:
        sides = {"adds": after[topic] - before[topic], "drops": before[topic] - after[topic]}
        if topic == "triggers":  # the filters of an event that comes or goes would bury its name
            sides = {
                verb: {item for item in items if " " not in item or item.split()[0] not in items}
                for verb, items in sides.items()
            }
        if listed := [f"{verb} {_listed(items)}" for verb, items in sides.items() if items]:
            changes.append(f"{topic}: {' and '.join(listed)}")
    return "; ".join(changes) or "its triggers, permissions, secrets and actions stay the same"


def _listed(items: set[str]) -> str:
    shown = [one_line(item, 120) for item in sorted(items)[:_MOST_LISTED]]
    rest = len(items) - len(shown)
    return ", ".join([*shown, f"{rest} more"] if rest else shown)


def _facts(source: bytes) -> dict[str, set[str]]:
    workflow = _mapping(Document("workflow", source).value)
    jobs = {name: _mapping(job) for name, job in _mapping(workflow.get("jobs")).items()}
    # A composite action has its steps under `runs`.
    holders = [*jobs.values(), _mapping(workflow.get("runs"))]
    steps = [_mapping(step) for holder in holders for step in _items(holder.get("steps"))]
    secrets = {a or b or "all of them" for a, b in _SECRET.findall(json.dumps(workflow))}
    inheriting = (name for name, job in jobs.items() if job.get("secrets") == "inherit")
    permissions = set(_permissions(workflow))
    for name, job in jobs.items():
        permissions |= {f"{each} (job {name})" for each in _permissions(job)}
    return {
        "triggers": set(_triggers(workflow.get("on"))),
        "permissions": permissions,
        "secrets": secrets | {f"all of them (job {name})" for name in inheriting},
        "actions": {str(each["uses"]) for each in [*jobs.values(), *steps] if each.get("uses")},
    }


def _triggers(on: object) -> Iterator[str]:
    if not isinstance(on, dict):
        yield from map(str, _items(on))
    for event, filters in _mapping(on).items():
        yield event
        for key, values in _mapping(filters).items():
            named = values if isinstance(values, dict) else _items(values)
            yield from (f"{event} {key} {value}" for value in named)
        for schedule in filters if isinstance(filters, list) else ():
            yield f"{event} {_mapping(schedule).get('cron', schedule)}"


def _permissions(holder: dict[str, Any]) -> list[str]:
    given = holder.get("permissions")
    if isinstance(given, dict):
        return [f"{scope}: {level}" for scope, level in given.items()] or ["none"]
    return [str(each) for each in _items(given)]


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]
