import re

import pytest

from crewgate.agents.task.assignment import Handover
from crewgate.records.dossier import Outcome
from support.scripted_ollama import edit_reply, file_reply

KEYS = "src/storage/keys.py"
DONE = "def fingerprint(key):\n    return key[:4]\n"
REPORT = "reports/US-1/security/implement.md"


def test_a_file_is_delivered_with_its_remarks(agent):
    remarks = "Done.\nASSUMPTION: four are enough\n**QUESTION:** Which hash?\nQUESTION: None."
    work = agent.work(file_reply(KEYS, DONE) + remarks)
    assert (work.outcome, work.files, work.note) == (Outcome.DELIVERED, [KEYS], "Done.")
    assert (work.assumptions, work.questions) == (["four are enough"], ["Which hash?"])
    assert agent.read(KEYS) == DONE
    assert work.prompt_tokens > 0
    assert agent.progress == list(range(1, work.reply_tokens + 1))


def test_nothing_to_do_delivers_nothing(agent):
    before = agent.contents()
    work = agent.work("NOTHING TO DO: no storage is involved")
    assert (work.outcome, work.note) == (Outcome.NOTHING_TO_DO, "no storage is involved")
    assert agent.contents() == before


def test_a_question_alone_leaves_the_task_unfinished(agent):
    work = agent.work("QUESTION: Which \x1b[2Jhash?")
    assert (work.outcome, work.questions) == (Outcome.FAILED, ["Which \\x1b[2Jhash?"])


def test_files_are_created_and_deleted(agent):
    work = agent.work(file_reply("src/storage/new/a.py", "A = 1") + f"DELETE: {KEYS}")
    assert work.files == [KEYS, "src/storage/new/a.py"]
    assert not (agent.root / KEYS).exists()


def test_the_agent_sees_its_contract_and_only_the_signatures_of_interfaces(agent):
    agent.work()
    [prompt] = agent.prompts
    assert "Forbidden: Direct filesystem access" in prompt
    assert "def add(self, path: str) -> None:" in prompt
    assert "inner_workings" not in prompt
    assert "_sort" not in prompt


def test_an_interface_in_another_language_is_shown(agent):
    agent.add("src/api/a.ts", "export interface Router {\n  add(p: string): void;\n}\nlet x = 1;\n")
    agent.work()
    assert "export interface Router {\n  add(p: string): void;\n}\n```" in agent.prompts[0]


def test_braces_in_user_text_stay(agent):
    text = 'Return {"a": {b}} or {{ job.role }} {% raw %} {0}'
    agent.work(story=text, description=text, backstory=text, feedback=[text])
    assert agent.prompts[0].count(text) == 4


def test_rework_shows_the_feedback_and_takes_a_fresh_sample(agent):
    agent.work()
    agent.work(feedback=["AssertionError: 3 != 4"], delivered=[KEYS], round=2)
    first, second = agent.ollama.requests
    assert "AssertionError: 3 != 4" in second.prompt
    assert second.body["options"]["temperature"] > first.body["options"]["temperature"]
    assert first.body["messages"][0] == second.body["messages"][0]


def test_the_crews_own_settings_are_sent(agent):
    agent.work(temperature=0.0, max_tokens=99)
    options = agent.ollama.requests[0].body["options"]
    assert (options["temperature"], options["num_predict"]) == (0.0, 99)


def test_what_a_dependency_delivered_is_shown(agent):
    agent.add("reports/US-1/architect/plan.md", "Use SHA-256.\n")
    handover = Handover("plan", "architect", ["reports/US-1/architect/plan.md"], "See my plan")
    agent.work(handovers=[handover], diff="+added line\n")
    assert all(text in agent.prompts[0] for text in ("Use SHA-256.", "See my plan", "+added line"))


def test_every_exchange_is_kept_for_audit(agent):
    agent.work("Hello \x1b[2J", file_reply(KEYS, DONE))
    audit = agent.audit.read_text()
    turn = ["Prompt", "Prompt", "Reply"]
    assert re.findall(r"^## (\w+)", audit, re.M) == [*turn, "Refused", *turn, "Outcome"]
    assert "Hello \\x1b[2J" in audit
    assert agent.ollama.requests[1].last_message in audit


def test_an_advisory_reply_is_the_report_with_its_quoted_code(agent):
    text = f"One weakness.\n\n{KEYS}\n```python\n# ...\nreturn key\n```\nDELETE: /keys is open."
    before = agent.read(KEYS)
    work = agent.work(f"<think>hm</think>{text}\nASSUMPTION: keys are secret", agent="security")
    assert (work.files, work.assumptions) == ([REPORT], ["keys are secret"])
    assert agent.read(REPORT) == text + "\n"
    assert agent.read(KEYS) == before


@pytest.mark.parametrize("reply", [file_reply(REPORT, "Fine."), "```markdown\nFine.\n```"])
def test_a_report_may_come_in_a_fence_and_replace_the_last_one(agent, reply):
    agent.add(REPORT, "Old.\n")
    assert agent.work(reply, agent="security").files == [REPORT]
    assert agent.read(REPORT) == "Fine.\n"


def test_an_advisory_agent_cannot_send_code(agent):
    work = agent.work(file_reply(KEYS, DONE), agent="security", max_turns=1)
    assert work.outcome == Outcome.FAILED
    assert "outside your perimeter" in work.note


def test_line_ends_bom_and_mode_are_kept(agent):
    agent.add("src/storage/a.py", "\ufeffA = 1\r\nB = 2\r\n")
    agent.add("src/storage/b.py", "\ufeffA = 1\r\nB = 2\r\nC = 3\nD = 4\r\n")
    (agent.root / "src/storage/a.py").chmod(0o755)
    agent.work(
        file_reply("src/storage/a.py", "A = 5\nB = 2\n")
        + edit_reply("src/storage/b.py", "A = 1\nB = 2", "A = 5\nB = 6")
    )
    assert agent.read("src/storage/a.py") == "\ufeffA = 5\r\nB = 2\r\n"
    assert agent.read("src/storage/b.py") == "\ufeffA = 5\r\nB = 6\r\nC = 3\nD = 4\r\n"
    assert (agent.root / "src/storage/a.py").stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize(
    ("old", "search", "replacement", "new"),
    [
        ("a\nb", "", "c", "a\nb\nc\n"),
        ("a\nb", "b", "c", "a\nc\n"),
        ("a\nb\nc\n", "b", "", "a\nc\n"),
        ("ab\nb\n", "b", "c", "ab\nc\n"),
        ("one two\n", "one", r"\1", "\\1 two\n"),
        ("a\n```\nb\n", "```", "```sh", "a\n```sh\nb\n"),
    ],
)
def test_search_and_replace(agent, old, search, replacement, new):
    agent.add("src/storage/notes.txt", old)
    agent.work(edit_reply("src/storage/notes.txt", search, replacement))
    assert agent.read("src/storage/notes.txt") == new


def test_a_reviewer_sees_the_change_and_no_interface(agent):
    agent.work(agent="security", diff="+added line\n")
    assert "+added line" in agent.prompts[0]
    assert "class Router" not in agent.prompts[0]
