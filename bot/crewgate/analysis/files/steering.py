"""The files that steer coding agents and checks, known by their paths."""

import re
from typing import NamedTuple

WORKFLOW = "among the workflows"
ACTION = "part of an action that workflows run"
_AGENTS = "read by coding agents as instructions or settings"
_HOOKS = "part of the commit hooks"
INSTRUCTIONS = ("AGENTS.md", "AGENT.md", "CLAUDE.md", "CRUSH.md", "GEMINI.md", "QWEN.md", "WARP.md")

# At any depth, with all that is below them.
_NAMES = {
    **dict.fromkeys(INSTRUCTIONS, _AGENTS),
    **dict.fromkeys(
        """
        AGENTS.override.md CLAUDE.local.md .mcp.json .agents .aider.conf.yml .amazonq .amp .augment
        .augment-guidelines .claude .cline .clinerules .codex .continue .crush .crush.json
        crush.json .cursor .cursorrules .devin .factory .gemini .goose .goosehints .junie .kilo
        .kilocode .kimi .kiro .letta .opencode opencode.json opencode.jsonc .openhands .qwen .roo
        .roomodes .roorules .vibe .warp .windsurf .windsurfrules
        """.split(),  # noqa: SIM905
        _AGENTS,
    ),
    **dict.fromkeys(
        """
        .husky .huskyrc .githooks .git-hooks .pre-commit-config.yaml .pre-commit-config.yml
        prek.toml .lefthook lefthook.yml lefthook.yaml lefthook.toml lefthook.json .lefthook.yml
        .lefthook.yaml .overcommit.yml .simple-git-hooks.json
        """.split(),  # noqa: SIM905
        _HOOKS,
    ),
}
_AT_THE_TOP = {name.lower(): kind for name, kind in _NAMES.items()}  # many disks ignore case
_HOOK_SETTINGS = (".lintstagedrc", "lint-staged.config.", ".huskyrc.", "husky.config.")
_IN_A_FORGES_FOLDER = {
    "workflows": WORKFLOW,
    "actions": ACTION,
    **dict.fromkeys(("copilot-instructions.md", "instructions", "prompts", "skills"), _AGENTS),
    **dict.fromkeys(("agents", "chatmodes", "copilot", "hooks", "mcp.json"), _AGENTS),
}
_FORGES = (".github", ".gitea", ".forgejo")
_README = re.compile(r"README[\w-]*\.md")
_TEST_DATA = {"fixtures", "__fixtures__", "testdata", "node_modules"}


class Steering(NamedTuple):
    kind: str  # completes "PATH is …"
    name: str  # the file or folder in the path that makes it so


def steering_of(path: str) -> Steering | None:
    parts = path.split("/")
    top, second, *_ = *path.lower().split("/"), ""
    if top in _FORGES and second in ("workflows", "actions") and _README.fullmatch(parts[-1]):
        return None
    if top in _FORGES and second in _IN_A_FORGES_FOLDER:
        return Steering(_IN_A_FORGES_FOLDER[second], parts[0])
    if top in _AT_THE_TOP:
        return Steering(_AT_THE_TOP[top], parts[0])
    if (top, second) == (".vscode", "mcp.json"):
        return Steering(_AGENTS, parts[0])
    for part in parts:
        if part in _TEST_DATA:
            return None
        if kind := _HOOKS if part.startswith(_HOOK_SETTINGS) else _NAMES.get(part):
            return Steering(kind, part)
    return None
