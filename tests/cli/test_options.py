import inspect
import runpy
import shlex
from pathlib import Path

import pytest

from crewgate import __version__
from crewgate.cli import COMMANDS, parser_for, run_command

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/write_commands.py"))
PARSERS = SCRIPT["commands"]()


def read(line):
    words = shlex.split(line)
    return vars(parser_for(words[:1]).parse_args(words))


@pytest.mark.parametrize("words", PARSERS)
def test_each_command_takes_what_it_declares_and_has_help(words, capsys):
    parser = PARSERS[words]
    declared = {each.dest for each in SCRIPT["parameters"](parser)}

    assert declared == set(inspect.signature(parser.get_default("command")).parameters)
    assert run_command([*words.split()[1:], "--help"]) == 0
    assert capsys.readouterr().out.startswith(f"usage: {words} ")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "judge --head=a=b --record --format JSON",
            {"head": "a=b", "record": True, "form": "json"},
        ),
        ("judge --base one --base two --workflow=", {"base": "two", "workflow": ""}),
        ("judge --gate ambiguity --question --help", {"gate": "AMBIGUITY", "question": "--help"}),
        ("hook --agent a pre-push", {"agent": "a", "stage": "pre-push"}),
        ("resolve W --reason -x Approve", {"reason": "-x", "choice": "approve"}),
        ("resolve --reason '' -- W reject", {"reason": "", "workflow": "W"}),
        ("run --input a=1 --story s team --input b=2", {"crew": "team", "inputs": ["a=1", "b=2"]}),
        ("agent run a.py -- --model", {"text": "--model", "model": None}),
        ("verify", {"replay": True}),
        ("verify --no-replay", {"replay": False}),
    ],
)
def test_a_line_is_read(line, expected):
    values = read(line)

    assert {key: values[key] for key in expected} == expected


def test_a_workflows_variables_stand_for_options_and_an_empty_one_for_none(monkeypatch):
    monkeypatch.setenv("CREWGATE_TICKET", "packed")
    monkeypatch.setenv("CREWGATE_MODEL_TIMEOUT", "2.5")
    monkeypatch.setenv("CREWGATE_ALLOW_REMOTE", "True")
    monkeypatch.setenv("CREWGATE_MODEL", "")
    monkeypatch.setenv("CREWGATE_TASK", "from-the-variable")

    values = read("github crew --task given")

    keys = ("packed", "timeout", "allow_remote", "model", "task")
    assert [values[key] for key in keys] == ["packed", 2.5, True, None, "given"]
    monkeypatch.setenv("CREWGATE_ALLOW_REMOTE", "false")
    assert read("github crew")["allow_remote"] is False


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("", "Judge a change"),
        ("agent", "Try one agent alone"),
        ("jugde", "unknown command 'jugde'; did you mean 'judge'?"),
        ("judge --bse main", "unknown option '--bse'; did you mean '--base'?"),
        ("judge --rec", "unknown option '--rec'"),
        ("judge main", "unexpected argument 'main'"),
        ("judge --base", "--base: expected one argument"),
        ("judge --record=no", "--record: ignored explicit argument"),
        ("judge --format xml", "'xml' is not one of text, yaml, json, markdown, sarif"),
        ("hook", "required: pre-commit|pre-push|claude|cursor"),
        ("backtest --last 0", "give a whole number from 1 to 1,000,000, not '0'"),
        ("mcp --timeout nan", "give a number of at least 0.1, not 'nan'"),
        ("validate no-such-file", "no-such-file does not exist"),
    ],
)
def test_a_wrong_line_is_explained_and_gives_no_verdict(line, said, capsys):
    assert run_command(line.split()) == 2
    assert said in capsys.readouterr().err


def test_the_top_level_gives_its_version_and_lists_every_command(capsys):
    assert run_command(["--version"]) == 0
    assert capsys.readouterr().out == f"crewgate {__version__}\n"
    assert run_command(["--help"]) == 0
    assert set(COMMANDS) <= set(capsys.readouterr().out.split())
