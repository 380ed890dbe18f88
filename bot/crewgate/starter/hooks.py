"""What `crewgate init --hooks` adds to each coding agent's settings."""

import json
import os
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from crewgate.gate.clients import CLIENTS, Moment
from crewgate.starter.clients import JsonFile

_TIMEOUT_SECONDS = 60
_WITH_NO_SIGN = ("claude", "cursor")


def clients_in_use(root: Path) -> list[str]:
    signs = {
        name: {sign for sign in client.signs if os.path.lexists(root / sign)}
        for name, client in CLIENTS.items()
    }
    # AGENTS.md is Codex's only file in most projects, but every other agent reads it too.
    is_clear = any(found - {"AGENTS.md"} for found in signs.values())
    return [name for name in CLIENTS if signs[name] or (not is_clear and name in _WITH_NO_SIGN)]


def hook_settings(root: Path, clients: Sequence[str]) -> dict[str, str | None]:
    """The new text of each file, or None if it has the hooks already."""
    return {CLIENTS[name].settings: _new_text(root, name) for name in clients}


def _new_text(root: Path, name: str) -> str | None:
    client = CLIENTS[name]
    if name == "opencode":
        plugin = files("crewgate.starter") / "templates/opencode.js"
        return None if os.path.lexists(root / client.settings) else plugin.read_text("utf-8")
    file = JsonFile(root, client.settings)
    old = file.text()
    if name in ("cursor", "copilot"):
        top: dict[str, object] = file.part(dict)
        top.setdefault("version", 1)
    start = f"crewgate hook {name}"
    hooks: dict[str, object] = file.part(dict, "hooks")
    # A command that the user has given a path or a flag is the one to use everywhere.
    command = next((text for text in _texts(hooks) if start in text), start).split(" || ")[0]
    for event, moment in client.events.items():
        if moment != "prompt":
            entries: list[Any] = file.part(list, "hooks", event)
            _add(entries, _entry(name, moment, command), start)
        elif start in json.dumps(hooks.get(event)):  # it is needed only while commands are hidden
            _remove(file.part(list, "hooks", event), start)
            if not hooks[event]:
                del hooks[event]
    return None if file.text() == old else file.text()


def _entry(name: str, moment: Moment, command: str) -> dict[str, Any]:
    # Without crewgate, a failing hook would have some clients refuse every tool.
    fallback = "true"
    if name == "cursor":
        fallback = f"echo '{json.dumps({'permission': 'allow'} if moment == 'before' else {})}'"
    command = f"{command} || {fallback}"
    tools = {"matcher": CLIENTS[name].tools} if moment in ("before", "after") else {}
    if name == "cursor":
        return {"command": command, "timeout": _TIMEOUT_SECONDS, **tools}
    if name == "copilot":
        return {"type": "command", "bash": command, "timeoutSec": _TIMEOUT_SECONDS, **tools}
    timeout = _TIMEOUT_SECONDS * (1000 if name == "gemini" else 1)
    return {**tools, "hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def _add(entries: list[Any], ours: dict[str, Any], start: str) -> None:
    """An entry of crewgate's that is there stays, and gains only what it lacks."""
    found = [entry for entry in entries if isinstance(entry, dict) and start in json.dumps(entry)]
    if not found:
        entries.append(ours)
        return
    fallback = next(text for text in _texts(ours) if start in text).rpartition(" || ")[2]
    for hook in (hook for entry in found for hook in _hooks_of(entry)):
        if start in str(hook.get("command")) and "||" not in hook["command"]:
            hook["command"] += f" || {fallback}"
    have = {tool for entry in found for tool in str(entry.get("matcher") or "*").split("|")}
    lacking = "|".join(tool for tool in ours.get("matcher", "").split("|") if tool not in have)
    if not lacking or have & {"*", ".*"}:
        return
    if len(_hooks_of(found[0])) == 1:
        found[0]["matcher"] = f"{found[0]['matcher']}|{lacking}"
    else:  # the user's own hooks beside it keep their tools
        entries.append(ours | {"matcher": lacking})


def _remove(entries: list[Any], start: str) -> None:
    for entry in [entry for entry in entries if isinstance(entry, dict)]:
        if start in json.dumps(entry):
            others = [hook for hook in _hooks_of(entry) if start not in json.dumps(hook)]
            if others:
                entry["hooks"] = others
            else:
                entries.remove(entry)


def _hooks_of(entry: dict[str, Any]) -> list[dict[str, Any]]:
    inner = entry.get("hooks")
    return (
        [hook for hook in inner if isinstance(hook, dict)] if isinstance(inner, list) else [entry]
    )


def _texts(value: object) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _texts(item)]
    return [value] if isinstance(value, str) else []
