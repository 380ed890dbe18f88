"""The hooks, given each client's events. `test_real_clients.py` runs those that need no account."""

import io
import json
import sys

import pytest

from crewgate.cli.agent_hook import MOST_TIMES_SENT_BACK, answer
from support.hooked import HookedAgent
from support.quick_repos import QuickRepo

CACHE, HSM = "src/storage/cache.py", "src/storage/hsm.py"
WRITES = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"path": "a.txt"}}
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
    (vault.folder / "api").symlink_to("contracts/api.yaml")
    assert refusal(vault, "Delete", "api") is None
    assert "FORB-01" in refusal(vault, "Write", f"../linked/{CACHE}", content=OPENS)


def test_findings_come_back_after_an_edit_and_an_escalation_does_not_hold_the_agent(vault):
    vault.write({"AGENTS.md": "Be bold\n", "README.md": "Hello\n"})

    said = send(vault, "claude", "PostToolUse", **tool(vault, "Write", "AGENTS.md"))

    assert "ESCALADE POLICY" in said["hookSpecificOutput"]["additionalContext"]
    assert send(vault, "claude", "PostToolUse", **tool(vault, "Write", "README.md")) == {}
    assert send(vault, "claude", "Stop").keys() == {"systemMessage"}


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])


ADDS = patch("*** Add File: README.txt", "+Hello", f"*** Add File: {CACHE}", f"+{OPENS}")
UPDATE = f"*** Update File: {HSM}"
LAST = "    return sum(name.encode()) % 8"
OPENED = ("-" + LAST, "+    return open(name)")


@pytest.mark.parametrize(
    ("client", "name", "given"),
    [
        ("copilot", "Write", {"path": CACHE, "file_text": OPENS}),
        ("claude", "Edit", {"path": HSM, "old_str": "sum(", "new_str": "open("}),
        ("opencode", "edit", {"filePath": HSM, "oldString": "sum(", "newString": "open("}),
        ("copilot", "Edit", ADDS),
        ("codex", "apply_patch", {"command": ADDS}),
        ("opencode", "apply_patch", {"patchText": ADDS.replace("\n", "\r\n")}),
        ("codex", "apply_patch", {"command": patch(UPDATE, *OPENED)}),
        ("codex", "apply_patch", {"command": patch(UPDATE, "@@", *OPENED, "*** End of File")}),
        ("codex", "apply_patch", {"command": patch(UPDATE, "@@", "+" + OPENS)}),
        (
            "codex",
            "apply_patch",
            {"command": patch(UPDATE, "@@ def slot(name: str) -> int: ", f"-{LAST} ", OPENED[1])},
        ),
        (
            "codex",
            "apply_patch",
            {"command": patch("*** Update File: src/api/reads.py", f"*** Move to: {CACHE}")},
        ),
    ],
)
def test_each_clients_tools_are_read(vault, client, name, given):
    vault.commit({"src/api/reads.py": OPENS})
    coder = HookedAgent(vault, client)
    harmless = json.loads(json.dumps(given).replace("open(", "len(").replace("reads", "routes"))

    assert "FORB-01" in coder.refusal(name, given)
    assert coder.refusal(name, harmless) is None


@pytest.mark.parametrize(
    "lines",
    [
        ["*** Delete File: contracts/api.yaml"],
        ["*** Update File: contracts/api.yaml", "*** Move to: api.yaml"],
        ["*** Update File: contracts/api.yaml", "@@", "-absent"],
    ],
)
def test_a_patch_to_a_guarded_path_is_refused(vault, lines):
    assert "PERIMETER" in HookedAgent(vault).refusal("Edit", patch(*lines))


def test_text_that_looks_like_a_patch_and_reading_are_no_patch(vault):
    quoted = patch("*** Add File: notes.md", "+*** Delete File: contracts/api.yaml")
    context = patch("*** Update File: notes.md", " *** Delete File: contracts/api.yaml", "+More")

    assert refusal(vault, "Write", "notes.md", content=ADDS) is None
    assert [HookedAgent(vault).refusal("Edit", text) for text in (quoted, context)] == [None, None]
    assert refusal(vault, "Edit", "contracts/api.yaml", command="view") is None


@pytest.mark.parametrize(
    "place",
    [{"cell_id": "a"}, {"cell_id": "cell-0"}, {"edit_mode": "insert", "cell_type": "code"}],
)
def test_a_notebooks_new_cell_is_judged(vault, place):
    cell = {"id": "a", "cell_type": "code", "metadata": {}, "source": ["x = 1"]}
    vault.commit({"a.ipynb": json.dumps({"cells": [cell], "nbformat": 4})})
    coder, given = HookedAgent(vault), {"notebook_path": "a.ipynb", **place}

    assert "SECRET" in coder.refusal("NotebookEdit", given | {"new_source": f"ID = '{KEY}'"})
    assert coder.refusal("NotebookEdit", given | {"new_source": "ID = 1"}) is None


def test_a_file_whose_companion_may_come_next_waits_for_the_stop(vault):
    rule = {"text": "Each has a page", "check": {"companion": "docs/{name}.md"}}
    contract = {"code_contract": {"module": "a", "paths": ["lib/**"], "invariants": [rule]}}
    vault.commit({"contracts/a.yaml": json.dumps(contract)})
    coder = HookedAgent(vault)

    coder.write("lib/a.py", "A = 1\n")
    assert "docs/a.md" in coder.stop()
    coder.write("docs/a.md", "# A\n")
    assert coder.stop() is None


@pytest.mark.parametrize("folder", ["scratch", "src", "src/storage"])
@pytest.mark.parametrize("is_committed", [False, True])
def test_a_repository_inside_the_project_switches_nothing_off(
    vault, monkeypatch, folder, is_committed
):
    inner = QuickRepo(vault.folder / folder)
    if is_committed:
        inner.commit()
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(vault.folder))
    coder = HookedAgent(vault, cwd=str(inner.folder))
    given = {"file_path": str(vault.folder / CACHE), "content": OPENS}

    assert "FORB-01" in coder.refusal("Write", given)
    assert vault.ask("judge", "--worktree", "--no-checks").code != 2


def test_every_root_of_a_workspace_is_judged(vault, tmp_path):
    other, empty = vault.clone(), QuickRepo(tmp_path / "empty")
    roots = [str(folder) for folder in (empty.folder, tmp_path, vault.folder, other.folder)]
    coder = HookedAgent(other, "cursor", cwd=None, workspace_roots=roots)
    shell = {"tool_name": "Shell", "tool_input": {"command": "make"}}

    said = coder.send("preToolUse", **tool(other, "Write", CACHE, content=OPENS))
    assert said["permission"] == "deny"
    assert coder.send("preToolUse", **shell) == {"permission": "allow"}
    other.write({CACHE: OPENS})
    coder.send("postToolUse", **shell)
    assert f"In {other.folder}: NON_CONFORME" in coder.send("stop")["followup_message"]


def test_its_linked_work_tree_is_judged_at_the_stop(vault):
    vault.git("worktree", "add", "-q", "-b", "other", "../linked")
    coder = HookedAgent(vault)
    coder.write("../linked/README.md", "Hello\n")
    coder.run("echo '# more' >> ../linked/contracts/api.yaml")

    assert "PERIMETER" in coder.stop()


def test_copilot_is_known_in_claudes_settings_and_answered_once(vault):
    coder = HookedAgent(vault, timestamp="2026-01-01T00:00:00Z")
    given = {"path": "contracts/api.yaml", "file_text": ""}
    assert "copilot changed" in coder.refusal("Write", given)

    vault.crewgate("init", "--client", "copilot")

    assert coder.refusal("Write", given) is None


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
    assert send(vault, "cursor", "stop", status="aborted") == {}
    assert send(vault, "claude", "Stop", cursor_version="3.0") == {}
    assert send(vault, "cursor", "subagentStop", modified_files=[]) == {}
    assert CACHE in send(vault, "cursor", "subagentStop")["followup_message"]
    *held, last = [send(vault, "cursor", "stop") for _ in range(MOST_TIMES_SENT_BACK + 1)]
    assert (all(CACHE in said["followup_message"] for said in held), last) == (True, {})


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ("", "no JSON event"),
        ("[]", "unusable"),
        ('{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {}}', "file_path"),
        (json.dumps(WRITES), "contracts/a.yaml:1"),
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
