"""Writes docs/commands.md from the command line's own help, below that page's introduction."""

from argparse import PARSER, Action, ArgumentParser
from collections.abc import Iterator
from pathlib import Path

from crewgate.cli import COMMANDS, parser_for

PAGE = Path(__file__).parents[1] / "docs/commands.md"
MARK = "<!-- scripts/write_commands.py writes the rest of this page. -->\n"


def commands() -> dict[str, ArgumentParser]:
    """Each command that runs something, by the words that call it."""

    def leaves(parser: ArgumentParser) -> list[ArgumentParser]:
        groups = [each.choices for each in parser._actions if each.nargs == PARSER]
        below = [leaf for group in groups for child in group.values() for leaf in leaves(child)]
        return below or [parser]

    return {leaf.prog: leaf for leaf in leaves(parser_for(COMMANDS))}


def parameters(command: ArgumentParser) -> list[Action]:
    return [each for each in command._actions if each.dest != "help"]


def page() -> str:
    sections = (line for each in commands().items() for line in _section(*each))
    return PAGE.read_text().partition(MARK)[0] + MARK + "".join(f"{line}\n" for line in sections)


def _section(words: str, command: ArgumentParser) -> Iterator[str]:
    usage = [
        _spelling(each) if each.required else f"[{_spelling(each)}]"
        for each in parameters(command)
        if each.required or not each.option_strings
    ]
    yield f"\n## {words}\n\n{command.description}\n"
    yield f"```text\n{' '.join([words, *usage])}\n```"
    rows = [each for each in parameters(command) if each.help]
    if rows:
        yield "\n| Argument | Meaning |\n|---|---|"
    for each in rows:
        cells = (f"`{_spelling(each)}`", each.help)
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _spelling(parameter: Action) -> str:
    return " ".join(filter(None, [*parameter.option_strings, parameter.metavar]))


if __name__ == "__main__":
    PAGE.write_text(page())
