"""What `crewgate init` adds for Claude Code and Cursor: hooks, the MCP server and a skill."""

import json
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from crewgate.base.errors import ConfigError

Part = TypeVar("Part", bound=dict[Any, Any] | list[Any])
CLAUDE_SETTINGS = ".claude/settings.json"
CURSOR_HOOKS = ".cursor/hooks.json"
_TIMEOUT_SECONDS = 60
SERVERS = ".mcp.json"
SKILL = ".claude/skills/crewgate/SKILL.md"
_SERVER = {"type": "stdio", "command": "crewgate", "args": ["mcp"]}


class JsonFile:
    """Adds to a JSON file of the user's, and keeps all that it holds."""

    def __init__(self, root: Path, path: str) -> None:
        self._path = path
        file = root / path
        if file.is_symlink():
            raise ConfigError(path, None, "this is a link: add crewgate to it by hand")
        data = file.read_bytes() if file.exists() else b""
        try:
            self._top = json.loads(data if data.strip() else b"{}", object_pairs_hook=_no_repeats)
        except (ValueError, RecursionError) as error:
            problem = f"this is not plain JSON ({getattr(error, 'msg', error)})"
            line = getattr(error, "lineno", None)
            raise ConfigError(path, line, f"{problem}; mend it, and run again") from None

    def part(self, kind: Callable[[], Part], *keys: str) -> Part:
        """The object or the list at `keys`, which is added if it is missing."""
        empty, value = kind(), self._top
        for depth, key in enumerate(keys, 1):
            is_last = depth == len(keys)
            is_object = isinstance(value, dict)
            value = value.setdefault(key, empty if is_last else {}) if is_object else None
        if not isinstance(value, type(empty)):
            shape = "{…}" if isinstance(empty, dict) else "[…]"
            for key in reversed(keys):
                shape = f'{{"{key}": {shape}}}'
            raise ConfigError(self._path, None, f"it should hold {shape}; mend it, and run again")
        return value

    def text(self) -> str:
        return json.dumps(self._top, indent=2, ensure_ascii=False) + "\n"


def _no_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    keys = [key for key, _ in pairs]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise ValueError(f"the key '{repeated[0]}' is given twice")
    return dict(pairs)


def hook_settings(root: Path) -> dict[str, str | None]:
    """The new text of each file, or None if it has the hooks already."""
    return {CLAUDE_SETTINGS: _for_claude(root), CURSOR_HOOKS: _for_cursor(root)}


def _for_claude(root: Path) -> str | None:
    command = "crewgate hook claude"
    hook = {"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]}
    on_writes = {"matcher": "Write|Edit|MultiEdit|NotebookEdit", **hook}
    entries: dict[str, object] = {
        "UserPromptSubmit": hook,
        "PreToolUse": on_writes,
        "PostToolUse": on_writes,
        "Stop": hook,
    }
    return _with(JsonFile(root, CLAUDE_SETTINGS), command, entries)


def _for_cursor(root: Path) -> str | None:
    command = "crewgate hook cursor"
    hook = {"command": command, "timeout": _TIMEOUT_SECONDS}
    on_writes = {**hook, "matcher": "Write|Delete"}
    entries: dict[str, object] = {
        "beforeSubmitPrompt": hook,
        "preToolUse": on_writes,
        "postToolUse": on_writes,
        "stop": hook,
    }
    file = JsonFile(root, CURSOR_HOOKS)
    top: dict[str, object] = file.part(dict)
    top.setdefault("version", 1)
    return _with(file, command, entries)


def _with(file: JsonFile, command: str, entries: dict[str, object]) -> str | None:
    """An entry that the user has adapted, with a path or a flag, counts as ours."""
    lacking = [e for e in entries if command not in json.dumps(file.part(list, "hooks", e))]
    for event in lacking:
        listed: list[object] = file.part(list, "hooks", event)
        listed.append(entries[event])
    return file.text() if lacking else None


def skill() -> str:
    return (files("crewgate.starter") / "templates/skill.md").read_text(encoding="utf-8")


def role() -> str:
    """The skill without its front matter, for any client."""
    return skill().partition("\n---\n")[2].strip()


def servers_with_ours(root: Path) -> str | None:
    """The new text of the file, with all that it holds. None if it has a crewgate already."""
    file = JsonFile(root, SERVERS)
    servers = file.part(dict, "mcpServers")
    if "crewgate" in servers:
        return None
    servers["crewgate"] = _SERVER
    return file.text()
