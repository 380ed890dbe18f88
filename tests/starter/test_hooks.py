"""`init --hooks`: which clients get hooks, and what those hooks do without crewgate."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from crewgate.gate.clients import CLIENTS
from support.quick_repos import QuickRepo

CLAUDE = CLIENTS["claude"].settings


@pytest.fixture
def repo(tmp_path):
    return QuickRepo(tmp_path / "repo")


def commands_in(repo, client):
    text = (repo.folder / CLIENTS[client].settings).read_text()
    return [json.loads(found) for found in re.findall(r'"crewgate hook (?:\\.|[^"])*"', text)]


@pytest.mark.parametrize(
    ("paths", "clients"),
    [
        ("", "claude cursor"),
        ("AGENTS.md", "claude cursor codex"),
        ("CLAUDE.md .github/workflows/ci.yml", "claude"),
        ("AGENTS.md .github/copilot-instructions.md", "copilot codex"),
        ("GEMINI.md opencode.json .cursor/rules/a.mdc", "cursor gemini opencode"),
    ],
)
def test_the_clients_that_the_project_uses_get_hooks_once(vault, paths, clients):
    vault.commit(dict.fromkeys(paths.split(), "{}\n"))

    written = vault.ask("init", "--hooks").document["written"]

    assert written == [CLIENTS[name].settings for name in clients.split()]
    assert vault.ask("init", "--hooks").document["written"] == []


def test_a_client_can_be_named(vault):
    result = vault.crewgate("init", "--client", "codex")

    assert vault.git("ls-files", "--others") == ".codex/hooks.json"
    assert "In Codex, trust" in result.out
    vault.crewgate("init", "--client", "vim").assert_refused("vim", "opencode")


@pytest.mark.parametrize("client", ["claude", "cursor", "copilot", "codex", "gemini"])
def test_the_commands_answer_with_crewgate_and_block_nothing_without_it(vault, client):
    vault.crewgate("init", "--client", client)
    before = next(name for name, when in CLIENTS[client].events.items() if when == "before")
    given = {"file_path": "contracts/api.yaml", "content": ""}
    event = json.dumps({"hook_event_name": before, "tool_name": "Write", "tool_input": given})

    def run(command, path):
        options = {"cwd": vault.folder, "env": os.environ | {"PATH": path}, "input": event}
        return subprocess.check_output(["/bin/sh", "-c", command], text=True, **options)

    first, *others = commands_in(vault, client)
    assert '"deny"' in run(first, f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    assert run(first, "/nowhere") == ('{"permission": "allow"}\n' if client == "cursor" else "")
    assert {run(command, "/nowhere") for command in others} <= {"", "{}\n"}


@pytest.mark.parametrize("own", [[], [{"type": "command", "command": "format"}]])
def test_hooks_that_are_there_gain_what_they_lack_and_keep_their_flags(vault, own):
    command = "/opt/crewgate hook claude --base dev"
    entry = {"matcher": "Write|Edit", "hooks": [{"command": command, "timeout": 9}, *own]}
    events = {"PreToolUse": [entry], "UserPromptSubmit": [{"hooks": entry["hooks"]}]}
    vault.commit({CLAUDE: json.dumps({"hooks": events})})

    vault.crewgate("init", "--hooks")

    hooks = json.loads((vault.folder / CLAUDE).read_text())["hooks"]
    first = hooks["PreToolUse"][0]
    assert first["hooks"] == [{"command": f"{command} || true", "timeout": 9}, *own]
    assert "|".join(each["matcher"] for each in hooks["PreToolUse"]) == CLIENTS["claude"].tools
    assert ("Bash" in first["matcher"]) == (not own)
    assert hooks.get("UserPromptSubmit") == ([{"hooks": own}] if own else None)
    assert hooks["Stop"][0]["hooks"][0]["command"] == f"{command} || true"
    assert vault.ask("init", "--hooks").document["written"] == []
