"""Writes docs/commands.md from the command line's own help, below that page's introduction."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import typer

from crewgate.cli import run_command

PAGE = Path(__file__).parents[1] / "docs/commands.md"
MARK = "<!-- scripts/write_commands.py writes the rest of this page. -->\n"


def commands() -> dict[str, Any]:
    """Each command that runs something, by the words that call it."""
    with mock.patch.object(typer.Typer, "__call__", autospec=True) as called:
        run_command(["--help"])

    def leaves(words: str, command: Any) -> Iterator[tuple[str, Any]]:
        if not hasattr(command, "commands"):
            yield words, command
        for name, each in getattr(command, "commands", {}).items():
            yield from leaves(f"{words} {name}", each)

    return dict(leaves("crewgate", typer.main.get_command(called.call_args.args[0])))


def page() -> str:
    sections = (line for each in commands().items() for line in _section(*each))
    return PAGE.read_text().partition(MARK)[0] + MARK + "".join(f"{line}\n" for line in sections)


def _section(words: str, command: Any) -> Iterator[str]:
    shown = [each for each in command.params if not each.hidden]
    usage = [
        _spelling(each) if each.required else f"[{_spelling(each)}]"
        for each in shown
        if each.required or each.param_type_name == "argument"
    ]
    yield f"\n## {words}\n\n{' '.join(command.help.split())}\n"
    yield f"```text\n{' '.join([words, *usage])}\n```"
    if rows := [each for each in shown if _meaning(each)]:
        yield "\n| Argument | Meaning |\n|---|---|"
    for each in rows:
        cells = (f"`{_spelling(each)}`", _meaning(each))
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _spelling(parameter: Any) -> str:
    choices = "|".join(map(str, parameter.type_descriptor.choices or ()))
    value = choices or parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return str(value)
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {value}"


def _meaning(parameter: Any) -> str:
    parts = [parameter.help]
    if parameter.default and not parameter.required:
        default = parameter.opts[0] if parameter.default is True else parameter.default
        parts.append(f"Default: `{default}`.")
    if parameter.envvar:
        parts.append(f"Also read from `{parameter.envvar}`.")
    return " ".join(filter(None, parts))


if __name__ == "__main__":
    PAGE.write_text(page())
