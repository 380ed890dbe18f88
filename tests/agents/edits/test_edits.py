"""Diffs, SEARCH texts with other spaces, and replies of which only a block is wrong."""

import pytest

from crewgate.records.dossier import Outcome
from support.scripted_ollama import edit_reply, file_reply

PATH = "src/storage/a.py"
OLD = "def f(x):\n    if x:\n        return 1\n    return 2\n\n\ndef g():\n    return 3\n"
HEAD = f"--- a/{PATH}\n+++ b/{PATH}\n"
HUNK = "     if x:\n-        return 1\n+        return 5\n"
RIGHT = edit_reply(PATH, "    return 3", "    return 30")
WRONG = edit_reply(PATH, "    return 22", "    return 20")
MENDED = edit_reply(PATH, "    return 2", "    return 20")
BOTH = OLD.replace("2", "20").replace("3", "30")


@pytest.fixture(autouse=True)
def _file(agent):
    agent.add(PATH, OLD)


@pytest.mark.parametrize(
    "reply",
    [
        f"```diff\n{HEAD}@@ -2,2 +2,2 @@\n{HUNK}```",
        f"```\ndiff --git a/{PATH} b/{PATH}\nindex 1..2\n{HEAD}@@ -90,7 +99,1 @@ def f\n{HUNK}```",
        f"{PATH}\n```diff\n@@ ... @@\n{HUNK}```",
        f"Here it is.\n{HEAD}@@\n{HUNK}\nThat is all.",
        f"```diff\n{HEAD}@@ -1 +1 @@\n if x:\n-    return 1\n+    return 5\n```",
    ],
)
def test_a_diff_is_placed_by_its_text(agent, reply):
    assert agent.work(reply).files == [PATH]
    assert agent.read(PATH) == OLD.replace("1", "5")


def test_a_diff_creates_and_deletes(agent):
    new = "--- /dev/null\n+++ b/src/storage/b.py\n@@ -0,0 +1 @@\n+B = 1\n"
    agent.work(f"```diff\n{new}--- a/{PATH}\n+++ /dev/null\n@@ -1 +0,0 @@\n-def f(x):\n```")
    assert agent.read("src/storage/b.py") == "B = 1\n"
    assert not (agent.root / PATH).exists()


def test_a_line_number_chooses_between_lines_that_read_alike(agent):
    agent.add(PATH, "A = 1\nA = 1\n")
    agent.work(f"```diff\n{HEAD}@@ -2 +2 @@\n-A = 1\n+A = 2\n```")
    assert agent.read(PATH) == "A = 1\nA = 2\n"


def test_a_patch_file_stays_a_file(agent):
    agent.work(file_reply("src/storage/fix.patch", f"{HEAD}@@ -2,2 +2,2 @@\n{HUNK}"))
    assert agent.read("src/storage/fix.patch").startswith(HEAD)
    assert agent.read(PATH) == OLD


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (f"```diff\n{HEAD}@@ -2,0 +3 @@\n+A = 1\n```", "lines of context"),
        (f"```diff\n{HEAD}@@ -1 +1 @@\n-return\n+yield\n```", "is not in"),
        (f"```diff\n--- a/{PATH}\n+++ b/src/storage/b.py\n@@\n{HUNK}```", "cannot move"),
        ("```diff\n--- /dev/null\n+++ b/src/api/b.py\n@@\n+A = 1\n```", "outside your perimeter"),
        (f"{HEAD}@@\n{HUNK}def g():\n-    return 3\n+    return 4", "never closed"),
        (edit_reply(PATH, "if x: \nreturn 1", "if x:\nreturn 5"), "is not in"),
    ],
)
def test_an_edit_with_no_sure_place_is_refused(agent, reply, reason):
    agent.work(reply)
    assert reason in agent.prompts[1].partition("was refused")[2]
    assert agent.read(PATH) == OLD


@pytest.mark.parametrize(
    ("search", "replacement"),
    [
        ("if x:\n    return 1", "if x:\n    x += 1\n    return x"),
        ("    if x:  \n        return 1 ", "    if x:\n        x += 1\n        return x"),
        ("\tif x:\n\t\treturn 1", "\tif x:\n\t\tx += 1\n\t\treturn x"),
        ("  if x:\n    return 1", "  if x:\n    x += 1\n    return x"),
        ("return 1", "x += 1\nreturn x"),
        ("return 1", "x += 1\n        return x"),
        ("return 1", "        x += 1\n        return x"),
    ],
)
def test_the_replacement_takes_the_files_indentation(agent, search, replacement):
    agent.work(edit_reply(PATH, search, replacement))
    assert agent.read(PATH) == OLD.replace("return 1", "x += 1\n        return x")


def test_other_spaces_need_a_unique_match(agent):
    agent.add(PATH, "if A:\n    B = 1\nif C:\n  B = 1\n")
    agent.work(edit_reply(PATH, "\tB = 1", "\tB = 2"))
    assert "2 times" in agent.prompts[1]


@pytest.mark.parametrize("second", [MENDED, RIGHT + MENDED, file_reply(PATH, BOTH)])
def test_only_the_wrong_block_is_asked_for_again(agent, second):
    work = agent.work(f"{RIGHT}{WRONG}ASSUMPTION: tens", second)
    asked = agent.prompts[1].partition("Send again only this")[2]
    assert "return 22" in asked
    assert "return 30" not in asked
    assert (agent.read(PATH), work.assumptions) == (BOTH, ["tens"])


@pytest.mark.parametrize("second", [RIGHT, WRONG, "NOTHING TO DO: no", "DONE"])
def test_the_right_blocks_never_land_alone(agent, second):
    assert agent.work(RIGHT + WRONG, second, max_turns=2).outcome != Outcome.DELIVERED
    assert agent.read(PATH) == OLD


def test_each_wrong_block_must_be_answered(agent):
    other = edit_reply(PATH, "def f(y):", "def f(x=0):")
    agent.work(RIGHT + WRONG + other, MENDED, other.replace("(y)", "(x)"))
    assert "def f(y)" in agent.prompts[2].partition("Send again only this")[2]
    assert agent.read(PATH) == BOTH.replace("f(x)", "f(x=0)")


@pytest.mark.parametrize(("story", "lands"), [("Rename", True), ("Beside", False)])
def test_a_rename_that_the_story_asks_for_loses_nothing(agent, story, lands):
    reply = file_reply("src/storage/keys.py", "def digest(key):\n    raise NotImplementedError")
    assert bool(agent.work(reply, story=f"{story} fingerprint: digest").files) == lands
