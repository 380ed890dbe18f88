"""The coding agents that run crewgate's hooks. A new one is a row here."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

Moment = Literal["prompt", "before", "after", "subagent's stop", "stop"]


class HookClient(NamedTuple):
    title: str
    settings: str  # the file that holds its hooks
    events: Mapping[str, Moment]
    writing_tools: str  # these two: names joined by |, of which some end in .*
    command_tools: str
    signs: tuple[str, ...]  # a project that has one of these paths uses it
    to_trust: str = ""  # what each developer must do before it runs a project's hooks

    @property
    def tools(self) -> str:
        return f"{self.writing_tools}|{self.command_tools}"

    def read_settings(self, root: Path) -> str:
        file = root / self.settings
        return os.fsdecode(file.read_bytes()) if file.is_file() else ""

    def hides_commands(self, root: Path) -> bool:
        """Whether the project's settings show crewgate the writing tools alone."""
        settings = self.read_settings(root)
        matchers = re.findall(r'"matcher"\s*:\s*"([^"]*)"', settings)
        shell = self.command_tools.partition("|")[0]
        # The user's own hooks may match the shell alone.
        is_shown = any(f"{shell}|" in matcher or f"|{shell}" in matcher for matcher in matchers)
        return "crewgate" in settings and bool(matchers) and not is_shown


_WITHOUT_FAILURES: dict[str, Moment] = {
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "SubagentStop": "subagent's stop",
    "Stop": "stop",
}
# A command that fails may have written all the same.
_CLAUDE_EVENTS: dict[str, Moment] = {**_WITHOUT_FAILURES, "PostToolUseFailure": "after"}

CLIENTS = {
    "claude": HookClient(
        "Claude Code",
        ".claude/settings.json",
        _CLAUDE_EVENTS,
        "Write|Edit|MultiEdit|NotebookEdit",
        "Bash|mcp__.*",
        (".claude", "CLAUDE.md"),
    ),
    "cursor": HookClient(
        "Cursor",
        ".cursor/hooks.json",
        {
            "beforeSubmitPrompt": "prompt",
            "preToolUse": "before",
            "postToolUse": "after",
            "postToolUseFailure": "after",
            "subagentStop": "subagent's stop",
            "stop": "stop",
        },
        "Write|Delete|StrReplace|ApplyPatch",
        "Shell|MCP:.*",
        (".cursor", ".cursorrules"),
    ),
    "copilot": HookClient(
        "Copilot CLI",
        ".github/hooks/crewgate.json",
        _CLAUDE_EVENTS,
        "Write|Edit",
        "Bash",
        tuple(
            f".github/{name}"
            for name in ("copilot-instructions.md", "copilot", "instructions", "agents", "hooks")
        ),
        "trust the folder",
    ),
    "codex": HookClient(
        "Codex",
        ".codex/hooks.json",
        _WITHOUT_FAILURES,
        "apply_patch",
        "Bash|mcp__.*",
        (".codex", "AGENTS.md"),
        "trust the project, and approve the hooks with /hooks",
    ),
    "gemini": HookClient(
        "Gemini CLI",
        ".gemini/settings.json",
        {"BeforeTool": "before", "AfterTool": "after", "AfterAgent": "stop"},
        "write_file|replace",
        "run_shell_command|mcp_.*",
        (".gemini", "GEMINI.md"),
        "trust the folder",
    ),
    # It has plugins in place of hooks. crewgate's sends Claude Code's events.
    "opencode": HookClient(
        "OpenCode",
        ".opencode/plugins/crewgate.js",
        _WITHOUT_FAILURES,
        "write|edit|multiedit|apply_patch",
        "bash",
        (".opencode", "opencode.json", "opencode.jsonc"),
    ),
}
