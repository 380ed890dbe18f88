"""What `crewgate init --claude` adds: the MCP server, and a skill that teaches the role."""

from importlib.resources import files
from pathlib import Path

from crewgate.starter.json_files import JsonFile

SERVERS = ".mcp.json"
SKILL = ".claude/skills/crewgate/SKILL.md"
_SERVER = {"type": "stdio", "command": "crewgate", "args": ["mcp"]}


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
