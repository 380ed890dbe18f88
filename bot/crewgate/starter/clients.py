"""What `crewgate init` adds for Claude Code: the MCP server and a skill."""

import json
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from crewgate.base.errors import ConfigError

Part = TypeVar("Part", bound=dict[Any, Any] | list[Any])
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
