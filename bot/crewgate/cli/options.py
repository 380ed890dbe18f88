"""The parser of the command line, and the options that several commands share.

It is argparse: importing click or typer would slow every judgement down.
"""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, HelpFormatter
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import StrEnum
from functools import partial
from typing import Any, TypeVar

from crewgate.base.structs import YES
from crewgate.base.text import one_line, suggestion

E = TypeVar("E", bound=StrEnum)


class Format(StrEnum):
    TEXT = "text"
    YAML = "yaml"
    JSON = "json"


class VerdictFormat(StrEnum):
    TEXT = "text"
    YAML = "yaml"
    JSON = "json"
    MARKDOWN = "markdown"
    SARIF = "sarif"


class Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # Asking for the terminal's width would import shutil, even when no help is shown.
        layout = partial(HelpFormatter, width=80)
        super().__init__(allow_abbrev=False, formatter_class=layout, **settings)
        self._takes_a_value: dict[str, bool] = {"--help": False}
        self._commands: Any = None
        self.set_defaults(command=self._ask_for_a_command)

    def group(self, name: str, description: str) -> "Parser":
        """A word that a further command follows."""
        if self._commands is None:
            self._commands = self.add_subparsers(title="commands", metavar="COMMAND")
        summary = description.partition(". ")[0].rstrip(".")
        group: Parser = self._commands.add_parser(name, help=summary, description=description)
        return group

    def command(self, name: str, function: Callable[..., None]) -> "Parser":
        """`function` gets each argument by keyword, and its docstring is the help."""
        parser = self.group(name, " ".join((function.__doc__ or "").split()))
        parser.set_defaults(command=function)
        return parser

    def argument(self, name: str, help: str = "", **settings: Any) -> None:
        self.add_argument(name, help=help, **{"metavar": name.upper(), **settings})

    def option(self, flag: str, metavar: str, help: str, env: str = "", **settings: Any) -> None:
        if settings.get("default"):
            help += f" Default: `{settings['default']}`."
        if env:
            help += f" Also read from `{env}`."
        if os.environ.get(env):
            settings |= {"default": os.environ[env], "required": False}
        self._takes_a_value[flag] = True
        self.add_argument(flag, metavar=metavar, help=help, **settings)

    def flag(self, flag: str, help: str, env: str = "", **settings: Any) -> None:
        if env:
            help += f" Also read from `{env}`."
            settings["default"] = os.environ.get(env, "").strip().lower() in YES
        self._takes_a_value[flag] = False
        self.add_argument(flag, help=help, **{"action": "store_true", **settings})

    def formats(self, default: StrEnum) -> None:
        kind = type(default)
        settings = {"dest": "form", "type": one_of(kind), "default": default}
        self.option("--format", "|".join(kind), "How to print the result.", "", **settings)

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        values, unknown = super().parse_known_args(self._joined(args or ()), namespace)
        if unknown and unknown[0].startswith("--"):
            flag = unknown[0].partition("=")[0]
            hint = suggestion(flag, self._takes_a_value)
            self.error(f"unknown option '{one_line(flag, 60)}'; {hint}")
        if unknown:
            self.error(f"unexpected argument '{one_line(unknown[0], 60)}'")
        return values, unknown

    def _joined(self, words: Iterable[str]) -> list[str]:
        """argparse would take the value in `--reason -x` for an option."""
        joined: list[str] = []
        for word in words:
            is_value = bool(joined) and self._takes_a_value.get(joined[-1]) and "--" not in joined
            joined.append(f"{joined.pop()}={word}" if is_value and word != "--" else word)
        return joined

    def _ask_for_a_command(self) -> None:
        self.print_help(sys.stderr)
        self.exit(2)


def one_of(kind: type[E]) -> Callable[[str], E]:
    """Reads a member, whatever its case."""

    def read(word: str) -> E:
        for member in kind:
            if member.lower() == word.lower():
                return member
        raise ArgumentTypeError(f"'{one_line(word, 60)}' is not one of {', '.join(kind)}")

    return read


def number(
    kind: Callable[[str], float], least: float, most: float | None = None
) -> Callable[[str], float]:
    def read(word: str) -> float:
        with suppress(ValueError):
            value = kind(word)
            if least <= value and (most is None or value <= most):
                return value
        noun = "a whole number" if kind is int else "a number"
        limits = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise ArgumentTypeError(f"give {noun} {limits}, not '{one_line(word, 60)}'")

    return read


def add_workflow(parser: Parser) -> None:
    parser.argument("workflow", "As `crewgate status` lists it.")


def add_timeout(parser: Parser, default: float, env: str = "") -> None:
    meaning = "How long a model or a program may stay silent."
    parser.option("--timeout", "SECONDS", meaning, env, type=number(float, 0.1), default=default)


def add_allow_remote(parser: Parser) -> None:
    parser.flag("--allow-remote", "Let code leave this machine for the model.")


def add_model_options(parser: Parser, timeout: float, use: str = "For all agents") -> None:
    parser.option("--model", "M", f"{use}: an Ollama name, hf:OWNER/NAME or openai:NAME.")
    add_timeout(parser, timeout)
    size = number(int, 1024)
    parser.option("--context", "TOKENS", "The size of the model's context.", type=size)
    add_allow_remote(parser)
