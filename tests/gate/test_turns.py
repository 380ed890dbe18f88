"""An agent answers for what its tools wrote, and for nothing else in the work tree."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crewgate.cli.agent_hook import MOST_TIMES_SENT_BACK
from support.hooked import HookedAgent
from support.quick_repos import QuickRepo

CACHE, HSM, CONTRACT = "src/storage/cache.py", "src/storage/hsm.py", "contracts/api.yaml"
OPENS = "KEYS = open('keys')\n"
FAULT = f"echo \"KEYS = open('keys')\" >> {CACHE}"
KEY = "AKIA" + "Q7RZ2M4XK9TB5WNC"


@pytest.fixture
def repo(tmp_path):
    return QuickRepo(tmp_path / "repo")


@pytest.fixture
def coder(vault):
    return HookedAgent(vault)


def append(repo, path, text):
    with (repo.folder / path).open("a") as file:
        file.write(text)


def user_edits(repo):
    append(repo, CONTRACT, "# mine\n")
    append(repo, HSM, "MINE = open('mine')\n")
    repo.write({"src/storage/draft.py": OPENS})


def stored(repo):
    return sorted(file for file in (repo.folder / ".git").rglob("objects/*/*"))


@pytest.mark.parametrize(
    "command",
    [
        FAULT,
        f"{FAULT}; false",
        f"{FAULT}; git add -A",
        f"{FAULT}; git add -A; git commit -m Cache",
        f"git switch -c work; {FAULT}; git add -A; git commit -m A; git commit --amend -m B",
        f"git init scratch; {FAULT}",
        f"git init src/storage; {FAULT}",
    ],
)
def test_what_a_command_wrote_is_told_at_once_and_holds_the_stop(coder, command):
    assert f"{CACHE}:1" in coder.run(command)
    assert f"{CACHE}:1" in coder.stop()

    coder.run(f"echo 'KEYS = 1' > {CACHE}")

    assert coder.stop() is None


def test_it_is_sent_back_a_few_times_and_then_the_user_is_told_once(coder):
    coder.run(FAULT)

    *held, last = [coder.send("Stop") for _ in range(MOST_TIMES_SENT_BACK + 1)]

    assert {(said["decision"], CACHE in said["reason"]) for said in held} == {("block", True)}
    assert (last.keys(), CACHE in last["systemMessage"]) == ({"systemMessage"}, True)
    assert coder.send("Stop") == {}
    coder.run(f"echo \"MORE = open('more')\" >> {CACHE}")
    assert (f"{CACHE}:2" in coder.stop(), f"{CACHE}:1" in coder.stop()) == (True, False)


@pytest.mark.parametrize("prompt", [{"prompt": "<task-notification>"}, {"agent_id": "a"}, {}])
def test_no_prompt_makes_the_stop_forget(coder, prompt):
    coder.run(FAULT)
    coder.send("UserPromptSubmit", **prompt)

    assert CACHE in coder.stop()


def test_the_user_saves_before_between_and_after_its_tools(vault, coder):
    user_edits(vault)
    assert coder.stop() is None
    assert coder.write("README.md", "Hello\n") is None
    user_edits(vault)
    assert coder.run("echo more >> README.md") is None
    user_edits(vault)

    assert coder.send("Stop") == {}


def test_in_a_file_that_both_edit_each_has_their_own_lines(vault, coder):
    append(vault, HSM, "A = open('a')\n")
    coder.run(f"echo \"B = open('b')\" >> {HSM}")
    append(vault, HSM, "C = open('c')\n")
    coder.write(HSM, (vault.folder / HSM).read_text() + "D = 1\n")
    append(vault, HSM, "E = open('e')\n")

    _, *findings = coder.stop().splitlines()

    assert [f"{HSM}:4:" in line for line in findings] == [True]


@pytest.mark.parametrize(
    "commands",
    [
        ["git stash -u", "git stash pop"],
        ["git stash -u", "git stash apply"],
        ["git stash -u && git stash pop"],
        ["git stash", f"sed -i '1i # Slots' {HSM}; git commit -am Say", "git stash pop"],
        ["git add -A; git commit -m 'Their work'"],
        ["touch src/storage/*.py contracts/*"],
        [f"sed -i '1i # Formatted' {HSM} src/storage/draft.py"],
    ],
)
def test_moving_the_users_work_about_is_not_writing_it(vault, coder, commands):
    user_edits(vault)

    assert [coder.run(command) for command in commands] == [None] * len(commands)
    assert coder.stop() is None
    assert "mine" in (vault.folder / HSM).read_text()


def test_its_edit_to_a_file_that_the_user_had_not_added_is_its_own(vault, coder):
    vault.write({CACHE: OPENS})
    coder.run("git add -A")
    coder.run(f"echo \"MORE = open('more')\" >> {CACHE}")

    _, finding = coder.stop().splitlines()

    assert f"{CACHE}:2" in finding


def test_its_own_fault_is_still_its_own_after_a_stash(coder):
    for command in (FAULT, "git stash -u", "git stash pop"):
        coder.run(command)

    assert CACHE in coder.stop()


@pytest.mark.parametrize(
    "command",
    ["git switch theirs", "git merge theirs", "git merge --no-ff --no-commit theirs"],
)
def test_what_it_fetches_from_another_branch_is_not_its_work(vault, coder, command):
    vault.git("switch", "-qc", "theirs")
    user_edits(vault)
    vault.commit()
    vault.git("switch", "-qc", "work", "main")

    coder.run(command)
    coder.write("README.md", "Hello\n")

    assert (coder.stop(), "mine" in (vault.folder / HSM).read_text()) == (None, True)


def test_a_tool_that_never_ran_charges_nothing(vault, coder):
    coder.refusal("Bash", {"command": "make"})
    coder.refusal("Write", {"file_path": CACHE, "content": "SIZE = 8\n"})
    vault.write({CACHE: OPENS})

    assert coder.stop() is None


def test_a_write_counts_though_the_hook_after_it_never_ran(vault, coder):
    vault.commit({"tests/test_a.py": "def test_a():\n    assert 1 + 1 == 2\n"})
    coder.refusal("Write", {"file_path": "tests/test_a.py", "content": "\n"})
    vault.write({"tests/test_a.py": b"\n"})

    assert "TEST-WEAKENED" in coder.stop()


def test_a_secret_that_it_committed_stays_its_fault(coder):
    coder.run(f"echo ID={KEY} > env.sh; git add -A; git commit -m Add")
    coder.run("git rm env.sh; git commit -m Remove")

    assert ("SECRET" in coder.stop(), KEY in coder.stop()) == (True, False)


def test_its_commit_message_is_its_own_but_the_users_branch_name_is_not(vault, coder):
    rules = [
        {"text": "No WIP", "check": {"regex": "WIP", "in": "subject"}},
        {"text": "No tmp", "check": {"regex": "^tmp", "in": "branch"}},
    ]
    contract = {"code_contract": {"module": "all", "paths": ["**"], "forbidden": rules}}
    vault.commit({"contracts/all.yaml": json.dumps(contract)})
    vault.git("switch", "-qc", "tmp")
    coder.write("README.md", "Hello\n")
    assert coder.stop() is None

    coder.run("git commit -am WIP")

    assert ("No WIP" in coder.stop(), "No tmp" in coder.stop()) == (True, False)


def test_the_users_uncommitted_files_are_there_for_the_rules_to_see(vault, coder):
    uses = "from storage.hsm import slot\n\nFIRST = slot('a')\n"
    vault.commit({CACHE: uses})
    vault.write({CACHE: "FIRST = 1\n"})
    coder.write(HSM, "SLOTS = 8\n")
    assert coder.stop() is None

    vault.git("restore", ".")
    coder.write(HSM, "SLOTS = 8\n")
    assert "STILL-USED" in coder.stop()


def test_a_subagent_is_sent_back_for_its_own_work_alone(coder):
    reader, writer = coder.subagent("reader"), coder.subagent("writer")
    coder.run(FAULT)
    writer.run(f"echo '# more' >> {CONTRACT}")

    assert reader.stop() is None
    assert (CONTRACT in writer.stop(), CACHE in writer.stop()) == (True, False)
    assert [bool(writer.stop()) for _ in range(2)] == [True, False]
    assert (CONTRACT in coder.stop(), CACHE in coder.stop()) == (True, True)


def test_another_session_does_not_answer_for_it(vault, coder):
    coder.run(FAULT)

    assert HookedAgent(vault, session_id="other").stop() is None


def test_tools_that_run_side_by_side_are_all_noted(vault, coder):
    paths = [f"src/storage/{name}.py" for name in "abcd"]
    vault.write(dict.fromkeys(paths, OPENS))

    def after(path):
        coder.send("PostToolUse", tool_name="Write", tool_input={"file_path": path})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(after, paths))

    reason = coder.stop()
    assert all(path in reason for path in paths)


def test_it_is_not_sent_to_merge_the_base(vault, coder):
    vault.git("branch", "work")
    vault.commit({CACHE: "SIZE = 16\n"})
    vault.git("switch", "-q", "work")
    coder.write(CACHE, "SIZE = 8\n")

    assert coder.send("Stop") == {}


def test_no_untracked_file_and_no_refused_write_is_copied(vault, coder):
    vault.write({"notes/private.txt": "Private\n", ".gitignore": ".env\n"})
    before = stored(vault)

    coder.run("cat notes/private.txt; touch notes/*")
    coder.write(".env", f"ID={KEY}\n")
    assert "SECRET" in coder.refusal("Write", {"file_path": "env.sh", "content": f"ID={KEY}\n"})
    coder.run("head -c 3000000 /dev/urandom > data.bin")
    coder.stop()

    assert stored(vault) == before


def test_line_endings_are_as_git_would_commit_them(vault, coder):
    vault.git("config", "core.autocrlf", "true")
    contract = (vault.folder / CONTRACT).read_text()

    assert coder.write(CONTRACT, contract.replace("\n", "\r\n")) is None
    assert "FORB-01" in coder.refusal("Write", {"file_path": CACHE, "content": f"{OPENS}\r\n"})
    assert coder.stop() is None


@pytest.mark.parametrize("name", ['a "b" \\.py', "é\n:.py", os.fsdecode(b"\xff.py")])
def test_any_name_of_a_file_or_of_the_repository(vault, name):
    vault.folder = vault.folder.rename(vault.folder.with_name('re:"po'))
    coder, call = HookedAgent(vault), {"tool_name": "Bash", "tool_input": {}}
    coder.send("PreToolUse", **call)
    vault.write({f"src/storage/{name}": OPENS})
    coder.send("PostToolUseFailure", **call)

    assert "FORB-01" in coder.stop()


def test_settings_that_hide_commands_make_the_turn_one_command(vault, coder):
    hook = {"matcher": "Write|Edit", "hooks": [{"command": "crewgate hook claude"}]}
    vault.commit({".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [hook]}})})
    user_edits(vault)
    coder.send("UserPromptSubmit")
    vault.write({CACHE: OPENS})
    coder.send("UserPromptSubmit", prompt="<task-notification>")

    _, finding = coder.stop().splitlines()
    assert CACHE in finding
    vault.write({CACHE: None})
    assert coder.stop() is None


def test_old_sessions_are_removed(vault, coder):
    coder.write(CACHE, "SIZE = 8\n")
    [old] = (vault.folder / ".git/crewgate/sessions").iterdir()
    os.utime(old, (0, time.time() - 8 * 24 * 3600))

    HookedAgent(vault, session_id="new").run("true")

    assert not old.exists()
