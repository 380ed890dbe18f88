import functools
import shlex

import pytest
import typer

from crewgate.cli import COMMANDS, hook, judge, run_command
from crewgate.cli.parameters import declared_for_typer, plain_values


def called_by_typer(command, words):
    calls = []
    spy = functools.wraps(declared_for_typer(command))(lambda **values: calls.append(values))
    app = typer.Typer()
    app.command()(spy)
    app(words, standalone_mode=False)
    return calls[0]


@pytest.mark.parametrize(
    ("command", "line"),
    [
        (judge.command, "--base main --head=a=b --record --format json"),
        (judge.command, "--base one --base two --all --evidence 'a b.yaml' --workflow="),
        (judge.command, "--gate AMBIGUITY --question --help"),
        (hook.command, "--agent a pre-push"),
    ],
)
def test_a_plain_line_is_read_as_typer_reads_it(command, line):
    words = shlex.split(line)
    values = plain_values(command, words)

    assert values
    assert {name: (type(it), it) for name, it in values.items()}.items() <= {
        name: (type(it), it) for name, it in called_by_typer(command, words).items()
    }.items()


@pytest.mark.parametrize(
    "line", ["--help", "--bse x", "--base", "--record=no", "--format JSON", "--format x", "x", "--"]
)
def test_any_other_line_is_left_to_typer(line):
    assert plain_values(judge.command, line.split()) is None


def test_a_missing_argument_is_left_to_typer():
    assert plain_values(hook.command, []) is None


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_no_type_beside_a_flag(name, capsys):
    assert run_command([name, "--help"]) == 0
    assert "bool" not in capsys.readouterr().out.lower()
