"""A repository that does not fit the model's context."""

import pytest

from crewgate.records.dossier import Outcome
from support.scripted_ollama import NativeCall, edit_reply, file_reply

LONG = "src/storage/long.py"


@pytest.fixture
def big(agent):
    agent.ollama.context_tokens = 4096
    for number in range(60):
        agent.add(f"src/storage/part{number}.py", f"PART = {number}\n" + "# padding\n" * 50)
    functions = [f"def step_{number}():\n    return {number}\n" for number in range(2000)]
    functions[1200] = "def rotate_secret():\n    return None\n"
    agent.add(LONG, "".join(functions))
    return agent


def test_a_long_file_is_shown_around_what_matters_and_edited_in_place(big):
    before = big.read(LONG)
    big.work(
        edit_reply(LONG, "    return None", "    return 0"), story="Fix rotate_secret, long.py."
    )
    [prompt] = big.prompts
    assert f"{LONG} (excerpt)" in prompt
    assert "def rotate_secret():" in prompt
    assert "not shown …]" in prompt
    assert "more not listed" in prompt
    assert big.read(LONG) == before.replace("return None", "return 0")


@pytest.mark.parametrize("story", [f"Fix {LONG}", "Fix src/storage/keys.py"])
def test_a_file_that_was_not_seen_whole_cannot_be_replaced(big, story):
    before = big.read(LONG)
    big.work(file_reply(LONG, "A = 1"), story=story)
    assert "cannot replace it whole" in big.prompts[1]
    assert big.read(LONG) == before


def test_the_line_of_a_traceback_is_shown(big):
    big.work(feedback=[f'File "/tmp/copy/{LONG}", line 3001, in <module>'])
    assert "def step_1500():" in big.prompts[0]


@pytest.mark.parametrize(
    ("request_", "text"),
    [
        (f"READ: {LONG}:1001-1010", "def step_502():"),
        ("READ: `src/api/routes.py`", "inner_workings"),
        (NativeCall("read_file", {"path": "src/api/routes.py"}), "inner_workings"),
        ("READ: src/api", "There are: src/api/routes.py"),
    ],
)
def test_the_model_can_ask_for_more(big, request_, text):
    big.work(request_, story="Fix keys.py")
    assert [text in prompt for prompt in big.prompts] == [False, True]


def test_the_model_chooses_among_many_files_and_its_choice_is_validated(big):
    big.ollama.script_choice("backend", "Let me think.", '{"files": ["src/storage/part57.py"]}')
    big.work()
    assert [request.is_file_choice for request in big.ollama.requests] == [True, True, False]
    assert "PART = 57" in big.prompts[-1]


def test_relevance_decides_when_the_choice_stays_invalid(big):
    big.ollama.script_choice("backend", '{"files": ["../beside"]}', '{"files": 3}')
    big.work(story="Secrets rotate every day.")
    assert "def rotate_secret():" in big.prompts[-1]


def test_a_prompt_that_the_server_refuses_is_shrunk_and_never_cut(big):
    big.ollama.characters_a_token = 1
    big.work(story=f"Every step of {LONG} must return twice as much.")
    first, *_, last = big.ollama.requests
    assert (first.body["truncate"], first.body["shift"]) == (False, False)
    assert len(last.prompt) <= 4096 < len(first.prompt)
    assert "must return twice as much" in last.prompt


def test_long_feedback_and_diffs_are_trimmed_visibly(big):
    big.work(story="Fix keys.py", feedback=["start " + "x" * 10**5 + " end"], diff="+y\n" * 10**5)
    [prompt] = big.prompts
    assert prompt.count("characters left out") == 2
    assert "def fingerprint" in prompt


def test_a_story_that_cannot_fit_is_refused(big):
    work = big.work(story="Fix keys.py. " * 5000)
    assert work.outcome == Outcome.FAILED
    assert "do not fit the context of coder (4096 tokens)" in work.note
    assert big.prompts == []
