"""What `crewgate init --hooks` adds to the settings of Claude Code and of Cursor."""

import json
from pathlib import Path

from crewgate.starter.json_files import JsonFile

CLAUDE_SETTINGS = ".claude/settings.json"
CURSOR_HOOKS = ".cursor/hooks.json"
_TIMEOUT_SECONDS = 60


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
