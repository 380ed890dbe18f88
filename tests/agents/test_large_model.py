"""The loop as a large model meets it: a conversation, a shell, and named limits."""

import pytest

from crewgate.records.dossier import Outcome
from crewgate.records.plan import Criterion
from crewgate.sandbox import bubblewrap_problem
from support.crews import PYTHON, amended, crew
from support.scripted_ollama import NativeCall, Unfinished, edit_reply, file_reply

KEYS, LONG = "src/storage/keys.py", "src/storage/long.py"
EDIT = edit_reply(KEYS, "    raise NotImplementedError", "    return 1")
confined = pytest.mark.skipif(bool(bubblewrap_problem()), reason="needs bubblewrap")


@pytest.fixture(autouse=True)
def _large(ollama):
    ollama.parameters = 10**11


def sent(agent):
    return [request.body["messages"] for request in agent.ollama.requests]


def test_each_request_carries_on_from_the_last(agent):
    work = agent.work("READ: Router", EDIT, "DONE")

    first, second, third = sent(agent)
    assert (second[:2], third[:4]) == (first, second)
    assert [each["content"] for each in third[2::2]] == ["READ: Router", EDIT.strip()]
    assert (work.outcome, work.files) == (Outcome.DELIVERED, [KEYS])
    assert agent.audit.read_text().count("# Story") == 1


def test_a_long_file_is_read_and_replaced_whole(agent, monkeypatch):
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", "200000")
    agent.ollama.context_tokens = 262144
    text = "".join(f"value_{n} = 'a text that makes this line a long one'\n" for n in range(1500))
    agent.add(LONG, text)

    agent.work(f"READ: {LONG}", file_reply(LONG, f"{text}last = 1") + "DONE")

    assert text in agent.ollama.requests[1].last_message
    assert agent.ollama.requests[0].body["options"]["num_ctx"] == 200000
    assert agent.read(LONG).endswith("last = 1\n")


def test_the_oldest_steps_go_only_when_the_context_is_full(agent):
    for n in range(8):
        agent.add(f"src/api/m{n}.py", f"# module {n}\n" + "x = 1\n" * 2000)

    work = agent.work(*(f"READ: src/api/m{n}.py" for n in range(8)), f"{EDIT}DONE")

    assert "left out" not in agent.prompts[4]
    assert "# module 0" not in agent.prompts[-1]
    assert "# module 7" in agent.prompts[-1]
    assert work.outcome == Outcome.DELIVERED


def test_a_file_that_is_right_stays_while_another_is_corrected(agent):
    wrong = edit_reply("src/api/routes.py", "class Router:", "class Other:")

    work = agent.work(f"{EDIT}{wrong}DONE", "DONE")

    assert "No edit to src/api/routes.py was made" in agent.prompts[1]
    assert work.files == [KEYS]


@pytest.mark.parametrize(
    ("replies", "settings", "limit"),
    [
        (["READ: Router"] * 9, {"max_turns": 3}, "3 turns (see maxIter)"),
        (["READ: Router"] * 9, {"token_budget": 1000}, "1,000 tokens (see tokenBudget)"),
        ([Unfinished("x")] * 9, {"max_tokens": 50}, "50 tokens (see maxTokens)"),
    ],
)
def test_a_limit_that_ends_a_task_is_named(agent, replies, settings, limit):
    work = agent.work(*replies, **settings)

    assert (work.outcome, limit in work.note) == (Outcome.FAILED, True)


def test_there_is_no_limit_of_six_turns(agent):
    assert agent.work(*["READ: Router"] * 25, f"{EDIT}DONE").outcome == Outcome.DELIVERED


def test_edits_at_a_limit_are_kept_and_not_called_done(agent):
    work = agent.work(EDIT, "READ: Router", max_turns=2)

    assert (work.outcome, work.files) == (Outcome.DEGRADED, [KEYS])


def test_a_forgotten_proof_is_asked_for_once(agent):
    job = {"criteria": [Criterion(number=n, text="It works") for n in (1, 2)], "to_prove": [1, 2]}

    work = agent.work(
        f"{EDIT}**PROOF:** 1: `t.js::a title`\nDONE", "MISSING: 2 no time\nDONE", **job
    )

    claims = [(each.criterion, each.proof, each.omission) for each in work.claims]
    assert claims == [(1, "t.js::a title", None), (2, None, "no time")]


def test_a_reviewer_may_think_aloud_before_it_asks(agent):
    work = agent.work("Hm.\nLet me see.\nSEARCH: inner", "Fine.", agent="security")

    assert agent.read(work.files[0]) == "Fine.\n"


def delivered(project, *replies):
    project.ollama.parameters = 10**11
    project.set_up(amended(crew(implement="backend"), planning=False), {".gitignore": "*.log\n"})
    project.script("backend", *replies, "DONE")
    return project.deliver(), project.ollama.requests[-1].last_message


@confined
def test_what_the_shell_writes_passes_the_perimeter(project):
    script = """RUN:
```sh
mv src/storage/hsm.py src/storage/slots.py
echo 'SIZE = 8' > src/storage/size.py
echo 'def (' > src/storage/broken.py
echo 'x = 1' >> src/api/routes.py
echo 'pmo: {}' > contracts/pmo.yaml
echo noise > src/storage/run.log
ln -s ../api/routes.py src/storage/link.py
```"""
    verdict, told = delivered(project, script)

    files = [f"src/storage/{name}.py" for name in ("hsm", "size", "slots")]
    assert verdict.dossier.deliveries[0].files == files
    assert all(text in told for text in ("belongs to cloud", "policy file", "does not parse"))


@confined
def test_a_native_call_runs_on_the_edits_so_far(project):
    project.ollama.details["qwen2.5-coder:7b"] = {"capabilities": ["completion", "tools"]}
    call = NativeCall("run", {"command": "false; cat src/storage/size.py"})

    _, told = delivered(project, file_reply("src/storage/size.py", "SIZE = 8"), call)

    assert "SIZE = 8\n[exit code 0]" in told


def test_without_confinement_there_is_no_shell(project, monkeypatch, tmp_path):
    monkeypatch.setenv("CREWGATE_SANDBOX", "none")

    _, told = delivered(project, f"RUN: {PYTHON} -c \"open('{tmp_path}/out', 'w')\"")

    assert "You can run no command here" in told
    assert not (tmp_path / "out").exists()
