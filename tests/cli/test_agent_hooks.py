"""The hooks, given the events that Claude Code's and Cursor's documentation describe."""

import io
import json
import subprocess
import sys

import pytest

from crewgate.cli.agent_hook import MOST_TIMES_SENT_BACK, answer
from support.quick_repos import QuickRepo
from support.repos import COMMAND

CACHE = "src/storage/cache.py"
OPENS = "KEYS = open('keys')\n"
KEY = "AKIA" + "Q7RZ2M4XK9TB5WNC"
TEST = "def test_slot():\n    assert 1 + 1 == 2\n"


@pytest.fixture
def repo(tmp_path):
    return QuickRepo(tmp_path / "repo")


def send(repo, client, name, **fields):
    where = {"session_id": "s", "cwd": str(repo.folder / "src")}
    if client == "cursor":
        where = {"conversation_id": "s", "workspace_roots": [str(repo.folder)]}
    event = {"hook_event_name": name, **where, **fields}
    return answer(client, json.dumps(event).encode(), None, None)


def tool(repo, name, path, **given):
    return {"tool_name": name, "tool_input": {"file_path": str(repo.folder / path), **given}}


def refusal(repo, name, path, **given):
    said = send(repo, "claude", "PreToolUse", **tool(repo, name, path, **given))
    if not said:
        return None
    assert said["hookSpecificOutput"]["permissionDecision"] == "deny"
    return said["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.mark.parametrize(
    ("name", "path", "given", "words"),
    [
        ("Write", CACHE, {"content": OPENS}, "Direct filesystem access"),
        ("Write", "deploy/new/env.sh", {"content": f"ID={KEY}\n"}, "SECRET"),
        ("Write", "contracts/api.yaml", {"content": ""}, "PERIMETER"),
        ("Edit", "contracts/api.yaml", {"old_string": "absent", "new_string": ""}, "PERIMETER"),
        ("Edit", "src/storage/hsm.py", {"old_string": "sum(", "new_string": "open("}, "hsm.py:2"),
        (
            "MultiEdit",
            "src/storage/hsm.py",
            {
                "edits": [
                    {"old_string": "sum", "new_string": "x"},
                    {"old_string": "x(", "new_string": "open("},
                ]
            },
            "FORB-01",
        ),
    ],
)
def test_a_forbidden_write_is_refused_before_it_lands(vault, name, path, given, words):
    reason = refusal(vault, name, path, **given)

    assert (words in reason, KEY in reason) == (True, False)
    assert vault.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (CACHE, "SIZE = 8\n"),
        (".env", f"ID={KEY}\n"),
        ("../elsewhere.sh", f"ID={KEY}\n"),
        ("AGENTS.md", "For a human to approve\n"),
        ("tests/test_slot.py", "# about to be added to another file\n"),
    ],
)
def test_other_writes_are_left_to_the_users_own_permissions(vault, path, content):
    vault.commit({".gitignore": ".env\n", "tests/test_slot.py": TEST})

    assert refusal(vault, "Write", path, content=content) is None


def test_a_write_that_mends_or_undoes_is_let_through(vault):
    contract = (vault.folder / "contracts/api.yaml").read_text()
    vault.write({CACHE: f"{OPENS}MORE = open('more')\n", "contracts/api.yaml": f"{contract}\n"})

    assert refusal(vault, "Write", CACHE, content=OPENS) is None
    assert refusal(vault, "Write", "contracts/api.yaml", content=contract) is None


def test_a_write_through_a_link_or_in_a_linked_work_tree(vault):
    (vault.folder / "rules").symlink_to("contracts")
    vault.git("worktree", "add", "-q", "-b", "other", "../linked")

    assert "contracts/api.yaml" in refusal(vault, "Write", "rules/api.yaml", content="")
    assert "FORB-01" in refusal(vault, "Write", f"../linked/{CACHE}", content=OPENS)


def test_findings_come_back_after_an_edit_and_an_escalation_does_not_hold_the_agent(vault):
    vault.write({"AGENTS.md": "Be bold\n", "README.md": "Hello\n"})

    said = send(vault, "claude", "PostToolUse", **tool(vault, "Write", "AGENTS.md"))

    assert "ESCALADE POLICY" in said["hookSpecificOutput"]["additionalContext"]
    assert send(vault, "claude", "PostToolUse", **tool(vault, "Write", "README.md")) == {}
    assert send(vault, "claude", "Stop").keys() == {"systemMessage"}


def test_it_is_sent_back_a_few_times_and_then_the_user_is_told(vault):
    vault.write({CACHE: OPENS})

    times = range(MOST_TIMES_SENT_BACK + 1)
    *held, last = [send(vault, "claude", "Stop", stop_hook_active=bool(n)) for n in times]

    assert {(it["decision"], CACHE in it["reason"]) for it in held} == {("block", True)}
    assert (last.keys(), CACHE in last["systemMessage"]) == ({"systemMessage"}, True)
    assert send(vault, "claude", "Stop")["decision"] == "block"


def test_the_users_own_work_is_not_held_against_it_but_its_commit_on_main_is(vault):
    vault.write({"contracts/pmo.yaml": "pmo: {max_rework: 1}\n"})
    assert send(vault, "claude", "UserPromptSubmit", prompt="Cache the keys") == {}
    vault.write({CACHE: "SIZE = 8\n"})
    assert send(vault, "claude", "Stop") == {}

    vault.commit({CACHE: OPENS})
    reason = send(vault, "claude", "Stop")["reason"]

    assert (CACHE in reason, "pmo.yaml" in reason) == (True, False)


def test_what_it_pulls_is_not_its_work(vault):
    send(vault, "claude", "UserPromptSubmit")
    vault.git("update-ref", "refs/remotes/origin/main", vault.commit({CACHE: OPENS}))

    assert send(vault, "claude", "Stop") == {}


def test_it_is_not_sent_to_merge_the_base(vault):
    vault.git("branch", "work")
    vault.commit({CACHE: "SIZE = 16\n"})
    vault.git("switch", "-q", "work")
    vault.write({CACHE: "SIZE = 8\n"})

    assert send(vault, "claude", "Stop") == {}


def test_a_turn_in_cursor(vault):
    def before(name, path, **given):
        return send(vault, "cursor", "preToolUse", **tool(vault, name, path, **given))

    assert send(vault, "cursor", "beforeSubmitPrompt", prompt="Go") == {"continue": True}
    assert before("Write", CACHE, content="SIZE = 8\n") == {"permission": "allow"}
    assert "FORB-01" in before("Write", CACHE, content=OPENS)["agent_message"]
    assert before("Delete", "contracts/api.yaml")["permission"] == "deny"
    vault.write({CACHE: OPENS})
    after = send(vault, "cursor", "postToolUse", **tool(vault, "Write", CACHE))
    assert "FORB-01" in after["additional_context"]
    follow_up = send(vault, "cursor", "stop", loop_count=0)["followup_message"]
    send(vault, "cursor", "beforeSubmitPrompt", prompt=follow_up)
    assert send(vault, "cursor", "stop", loop_count=1) == {"followup_message": follow_up}
    assert send(vault, "cursor", "stop", loop_count=MOST_TIMES_SENT_BACK) == {}
    assert send(vault, "cursor", "stop", status="aborted") == {}
    assert send(vault, "claude", "Stop", cursor_version="3.0") == {}


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ("", "no JSON event"),
        ("[]", "unusable"),
        ('{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {}}', "file_path"),
        ('{"hook_event_name": "Stop"}', "contracts/a.yaml:1"),
    ],
)
def test_a_failure_is_shown_to_the_user_and_does_not_trap_the_agent(
    vault, monkeypatch, event, words
):
    vault.commit({"contracts/a.yaml": "code_contract: {modul: a}\n"})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(event.encode())))

    result = vault.crewgate("hook", "claude")

    assert (result.code, result.document.keys()) == (0, {"systemMessage"})
    assert words in result.document["systemMessage"]


def test_the_command_that_init_installs_answers(vault):
    vault.crewgate("init", "--hooks")
    [entry] = json.loads((vault.folder / ".claude/settings.json").read_text())["hooks"]["Stop"]
    vault.write({CACHE: OPENS})

    command = [*COMMAND, *entry["hooks"][0]["command"].split()[1:]]
    said = subprocess.check_output(command, cwd=vault.folder, input=b'{"hook_event_name": "Stop"}')

    assert json.loads(said)["decision"] == "block"
