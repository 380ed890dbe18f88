"""A reply that is refused writes nothing, and the model is told why."""

import pytest

from crewgate.agents.edits.acceptance import check_file
from crewgate.agents.reply.actions import Refused
from crewgate.records.dossier import Outcome
from support.scripted_ollama import Endless, NativeCall, Unfinished, edit_reply, file_reply

KEYS = "src/storage/keys.py"
DONE = "def fingerprint(key):\n    return key[:4]\n"
GOOD = file_reply("src/storage/good.py", "A = 1")


def refused(agent, reply, **changes):
    """Why the reply was refused, as the next prompt says it."""
    before = agent.contents()
    assert agent.work(reply, **changes).outcome == Outcome.NOTHING_TO_DO
    assert agent.contents() == before
    return agent.prompts[-1].partition("Your last reply was refused")[2]


def test_a_page_may_gain_an_example_that_leaves_code_out():
    page = "Extend\n======\n\nA long paragraph on storages.\n"
    check_file("docs/extend.rst", page, f"{page}\n    # ...\n", is_report=False)
    with pytest.raises(Refused, match="leaves something out"):
        check_file("docs/extend.rst", page, "Extend\n# ...\n", is_report=False)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("I would change the function.", "holds no file"),
        ("", "holds no file"),
        (f"<think>{GOOD}", "holds no file"),
        (Unfinished(GOOD), "unfinished"),
        (Endless(GOOD), "endless whitespace"),
        (Endless(GOOD, "I am done. "), "repeating itself"),
        (f"{GOOD}{KEYS}\n```\ndef finger", "never closed"),
        (GOOD + file_reply(KEYS, DONE + "# ... existing code ..."), "leaves something out"),
        (file_reply(KEYS, DONE + "# The rest of the file is unchanged"), "leaves something out"),
        (file_reply("src/storage/a.ts", "// ...\nlet a = 1;"), "leaves something out"),
        (file_reply("src/storage/a.md", "[… lines 3-9 not shown …]"), "leaves something out"),
        (file_reply(KEYS, "def fingerprint(key:\n"), "does not parse: line 1"),
        (file_reply(KEYS, "def fingerprint(key):\nreturn 1\n"), "does not parse: line 2"),
        (file_reply("src/storage/a.toml", "a = "), "does not parse"),
        (file_reply("src/storage/a.txt", "@@ -1,2 +1,2 @@\n-a\n+b"), "is not in"),
        (file_reply("src/storage/a.txt", "Do:\n@@ -1,2 +1,2 @@\n-a\n+b"), "a diff"),
        (file_reply(KEYS, "def other():\n    pass"), "lost fingerprint"),
        (file_reply(KEYS, ""), "came back empty"),
        (file_reply(KEYS, "def fingerprint(key):\n    raise NotImplementedError"), "unchanged"),
        (GOOD + edit_reply(KEYS, "return 1", "return 2"), "is not in"),
        (edit_reply(KEYS, "e", "a"), "Add lines around it"),
        (file_reply(KEYS, "<<<<<<< SEARCH\na\n>>>>>>> REPLACE"), "seven '='"),
        (GOOD + file_reply("src/storage/good.py/a.py", "A = 1"), "both a file and"),
        ("DELETE: src/storage/gone.py", "does not exist"),
        (NativeCall("run_shell", {"command": "ls"}), "no tool run_shell"),
        (NativeCall("write_file", {"path": KEYS}), "needs the text 'content'"),
        (NativeCall("write_file", {"path": "src/storage/a", "content": "\ud800"}), "not text"),
    ],
)
def test_an_unusable_reply(agent, reply, reason):
    assert reason in refused(agent, reply)


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("src/api/routes.py", "belongs to cloud"),
        ("src/storage/../api/routes.py", "'..'"),
        ("../beside.py", "'..'"),
        ("{root}/src/storage/a.py", "absolute"),
        ("src\\storage\\a.py", "backslash"),
        ("src/storage/.git/config", "Git's own folder"),
        ("src/storage/.GiT", "Git's own folder"),
        ("src/storage/.g\u200cit/config", "invisible"),
        ("src/storage/out/a.py", "symbolic link"),
        ("src/storage/alias.py", "symbolic link"),
        ("src/storage/keys.py/a.py", "is a file"),
        ("src/storage/KEYS.py", "only by case"),
        (f"src/storage/{'a' * 300}.py", "too long"),
    ],
)
def test_a_write_outside_the_perimeter(agent, tmp_path, path, reason):
    agent.link("src/storage/out", tmp_path)
    agent.link("src/storage/alias.py", "../api/routes.py")
    assert reason in refused(agent, GOOD + file_reply(path.format(root=agent.root), "A = 1"))


@pytest.mark.parametrize(
    "reply",
    [
        "DELETE: src/api/routes.py",
        edit_reply("src/api/routes.py", "", "A = 1"),
        NativeCall("write_file", {"path": "src/api/new.py", "content": "A = 1"}),
    ],
)
def test_every_kind_of_edit_is_held_to_the_perimeter(agent, reply):
    assert "outside your perimeter" in refused(agent, reply)


@pytest.mark.parametrize("path", ["contracts/a.yaml", "Crews/a.yaml", "verdicts/US-1/001.yaml"])
def test_no_perimeter_holds_the_policy_or_the_ledger(agent, path):
    why = refused(agent, file_reply(path, "a: 1"), policy=agent.owning_everything())
    assert f"You may not write {path}" in why


def test_a_file_that_is_not_text_is_left_alone(agent):
    agent.add("src/storage/old.py", b"# caf\xe9\n")
    assert "not in UTF-8" in refused(agent, edit_reply("src/storage/old.py", "", "A = 1"))


def test_a_fence_with_no_path_is_not_guessed_among_several_files(agent):
    agent.add("src/storage/cache.py", "A = 1\n")
    assert "has no path" in refused(agent, f"```\n{DONE}```")


@pytest.mark.parametrize("path", ["../beside.txt", "{beside}", "src/storage/link.txt", ".git"])
def test_reads_never_leave_the_worktree(agent, tmp_path, path):
    beside = tmp_path / "beside.txt"
    beside.write_text("private words")
    (agent.root / ".git").write_text("private words")
    agent.link("src/storage/link.txt", beside)
    assert "no text file" in refused(agent, f"READ: {path.format(beside=beside)}")
    assert not any("private words" in prompt for prompt in agent.prompts)


def test_the_model_can_mend_a_refused_reply(agent):
    assert agent.work("No.", file_reply(KEYS, DONE)).files == [KEYS]


def test_the_turns_run_out(agent):
    work = agent.work("No.", "No.", GOOD, max_turns=2)
    assert work.outcome == Outcome.FAILED
    assert "no usable reply in 2 turns (see maxIter). The reply holds no file" in work.note


@pytest.mark.parametrize(
    "reply",
    [
        file_reply(KEYS, "def digest(key):\n    ...") + "ASSUMPTION: fingerprint is now digest",
        file_reply(KEYS, "type Key = bytes\n" + DONE),
        file_reply(KEYS, DONE + "# Other tests rely on the rest of the file being sorted."),
        file_reply("src/storage/a.md", "# Other functions\n"),
        file_reply("src/storage/__init__.py", ""),
    ],
)
def test_what_only_looks_wrong_is_accepted(agent, reply):
    assert agent.work(reply).outcome == Outcome.DELIVERED
