"""READ, SEARCH and RUN, and the prompt that they extend."""

from dataclasses import replace

import pytest

from crewgate.agents.reply.actions import Refused
from crewgate.agents.task.assignment import Resources
from crewgate.agents.task.commands import commands_for
from crewgate.base.errors import CrewgateError
from crewgate.llm.model import Reply, Speed
from crewgate.records.dossier import Outcome
from support.scripted_ollama import NativeCall, edit_reply

KEYS, LONG = "src/storage/keys.py", "src/storage/long.py"
EDIT = edit_reply(KEYS, "    raise NotImplementedError", "    return 1")
COMMANDS = {"lint": "ruff check", "tests": "python -m pytest", "both": "make a; make b"}
FILES = ["tests/test_a.py", "tests/a b.py", "-rf"]


def function(name, lines):
    return f"def {name}():\n" + "".join(f"    v{n} = {n}\n" for n in range(lines)) + "\n\n"


class Timed:
    name, context_tokens, calls_tools = "timed", 32768, False
    reply_tokens, is_small = 4096, True

    def __init__(self, reads):
        self.speed = Speed(reads, 5)

    def chat(self, messages, **_):
        self.prompt = messages[-1].content
        return Reply("NOTHING TO DO")


def shell_of(*endings):
    endings, calls = list(endings), []

    def shell(command, changes):
        calls.append((command, dict(changes)))
        return endings.pop(0)

    return calls, {"resources": Resources(shell=shell), "acceptance": ["pytest"]}


@pytest.mark.parametrize(
    "reply",
    [
        "READ: src/api/routes.py::Router.add",
        "READ: routes.py::Router::add",
        "READ: `Router.add()`",
        "READ: add",
        "SEARCH: inner_workings(",
        "GREP: inner.work",
        NativeCall("search", {"pattern": "inner_w"}),
    ],
)
def test_what_is_asked_for_follows_an_unchanged_prompt(agent, reply):
    agent.work(reply)
    first, second = agent.prompts
    assert "inner_workings()" in second.removeprefix(first)
    assert second.startswith(first)
    assert "_sort" not in second


def test_an_unknown_function_is_answered_with_those_of_the_file(agent):
    agent.work("READ: src/api/routes.py::remove")
    assert "There are: Router, Router.add" in agent.prompts[1]


def test_a_refusal_leaves_the_opening_of_a_full_prompt_as_it_was(agent):
    agent.ollama.context_tokens = 4096
    agent.add(LONG, "".join(function(f"step{n}", 3) for n in range(900)))
    agent.work("No.", story=f"Mend each step of {LONG}")
    assert agent.prompts[1].startswith(agent.prompts[0])


@pytest.mark.parametrize(
    "said", ["`rotate()` fails.", "rotate fails.", f'File "/app/{LONG}", line 1750, in x']
)
def test_a_slow_server_gets_less_but_the_named_function_whole(agent, said):
    steps = [function(f"step{n}", 30) for n in range(100)]
    agent.add(LONG, "".join([*steps[:50], function("rotate", 400), *steps[50:]]))
    slow, fast = Timed(10), Timed(1000)
    for model in (slow, fast):
        agent.work_with(model, agent.assignment(story=f"{said} Each step is slow."))
        assert function("rotate", 400).strip() in model.prompt
        assert model.prompt.count("def step") == model.prompt.count("v29 = 29") - 1
    assert len(slow.prompt) < 9000 < len(fast.prompt) / 3


def test_edits_whose_tests_pass_are_delivered_with_no_further_call(agent):
    calls, equipped = shell_of((0, "ok"))
    assert agent.work(f"{EDIT}RUN:", **equipped).files == [KEYS]
    assert (calls, len(agent.prompts)) == ([("pytest", {KEYS: agent.read(KEYS)})], 1)


def test_a_failure_is_shown_and_the_edits_wait(agent):
    _, equipped = shell_of((1, "assert 1 == 2"))
    second = edit_reply(KEYS, "    return 1", "    return 2")
    work = agent.work(f"{EDIT}RUN: test_a\nASSUMPTION: small", second, **equipped)
    assert "RUN: pytest -k test_a\n```\nassert 1 == 2\n[exit code 1]" in agent.prompts[1]
    assert (agent.read(KEYS)[-9:], work.assumptions) == ("return 2\n", ["small"])


def test_with_no_sandbox_the_task_goes_on(agent):
    def shell(*_):
        raise CrewgateError("bubblewrap is missing")

    work = agent.work("RUN:", EDIT, resources=Resources(shell=shell), acceptance=["pytest"])
    assert "It was not run: bubblewrap is missing" in agent.prompts[1]
    assert work.outcome == Outcome.DELIVERED


def test_the_tool_policy_can_deny_running(agent):
    calls, equipped = shell_of()
    equipped["resources"] = replace(equipped["resources"], permits=lambda tool: tool == "grep")
    agent.work("RUN:", **equipped)
    assert not calls
    assert "RUN:" not in agent.prompts[0]


def test_a_model_with_native_tools_is_offered_the_lookups(agent):
    agent.ollama.details["coder"] = {"capabilities": ["completion", "tools"]}
    calls, equipped = shell_of((0, "ok"))
    agent.work(NativeCall("run_tests", {"tests": [KEYS]}), **equipped)
    offered = [tool["function"]["name"] for tool in agent.ollama.requests[0].body["tools"]]
    assert (offered, calls) == (["read", "search", "run_tests"], [(f"pytest {KEYS}", {})])


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("", "python -m pytest"),
        ("lint", "ruff check"),
        ("pytest -q tests/test_a.py::test_b", "python -m pytest tests/test_a.py::test_b"),
        ("'tests/a b.py' one two", "python -m pytest 'tests/a b.py' -k 'one or two'"),
    ],
)
def test_a_known_command_is_narrowed(line, command):
    assert commands_for(line, COMMANDS, FILES) == [command]


@pytest.mark.parametrize(
    ("check", "alone"),
    [
        ("pytest -q tests", "pytest -q tests/test_a.py"),
        ("pytest --ignore tests", "pytest --ignore tests tests/test_a.py"),
    ],
)
def test_a_single_file_of_tests_runs_alone(check, alone):
    assert commands_for("tests/test_a.py", {"unit": check}, FILES) == [alone]


@pytest.mark.parametrize(
    "line", ["tests; ls", "$(ls)", "-rf", "--rootdir=/", "../x.py", "both tests", "lint a", "'a"]
)
def test_nothing_else_is_run(line):
    with pytest.raises(Refused):
        commands_for(line, COMMANDS, FILES)
