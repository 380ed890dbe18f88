"""Options and arguments that are declared without importing typer, which is slow to start.

A plain command line is read here. Help, faults and all else go to typer.
"""

from collections.abc import Callable, Sequence
from enum import StrEnum
from inspect import Parameter, signature
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, get_args, get_origin

Command = Callable[..., object]

_PLAIN_SETTINGS = {"help", "metavar", "case_sensitive", "hidden", "show_default"}


class _Declaration:
    def __init__(self, *names: str, **settings: Any) -> None:
        self.names = names
        self.settings = settings


class Option(_Declaration):
    """Takes what `typer.Option` takes."""


class Argument(_Declaration):
    """Takes what `typer.Argument` takes."""


class _NeedsTyper(Exception):
    pass


def declared_for_typer(command: Command) -> Command:
    import typer

    for name, annotation in command.__annotations__.items():
        if declared := _declaration(annotation):
            make = typer.Option if isinstance(declared, Option) else typer.Argument
            info = make(*declared.names, **declared.settings)
            command.__annotations__[name] = Annotated[get_args(annotation)[0], info, declared]
    return command


def plain_values(command: Command, words: Sequence[str]) -> dict[str, object] | None:
    """What to call `command` with. None: only typer can tell."""
    try:
        return _read(list(signature(command).parameters.values()), list(words))
    except _NeedsTyper:
        return None


def _read(parameters: list[Parameter], words: list[str]) -> dict[str, object]:
    options: dict[str, Parameter] = {}
    arguments = []
    for parameter in parameters:
        declared = _declaration(parameter.annotation)
        if declared is None or declared.settings.keys() - _PLAIN_SETTINGS:
            raise _NeedsTyper
        if isinstance(declared, Argument):
            arguments.append(parameter)
        else:
            names = declared.names or [f"--{parameter.name.replace('_', '-')}"]
            options |= dict.fromkeys(names, parameter)
    values: dict[str, object] = {}
    while words:
        word = words.pop(0)
        name, equals, attached = word.partition("=")
        if word in options and _type_of(options[word]) is bool:
            values[options[word].name] = True
        elif name in options and (equals or words):
            option = options[name]
            values[option.name] = _value(option, attached if equals else words.pop(0))
        elif arguments and not word.startswith("-"):
            argument = arguments.pop(0)
            values[argument.name] = _value(argument, word)
        else:
            raise _NeedsTyper
    if any(each.default is Parameter.empty and each.name not in values for each in parameters):
        raise _NeedsTyper
    return values


def _value(parameter: Parameter, word: str) -> object:
    kind = _type_of(parameter)
    if kind in (str, Path):
        return kind(word)
    if isinstance(kind, type) and issubclass(kind, StrEnum) and word in list(kind):
        return kind(word)
    raise _NeedsTyper


def _type_of(parameter: Parameter) -> Any:
    kind = get_args(parameter.annotation)[0]
    choices = get_args(kind)
    return choices[0] if choices[1:] == (NoneType,) else kind


def _declaration(annotation: Any) -> _Declaration | None:
    last = get_args(annotation)[-1] if get_origin(annotation) is Annotated else None
    return last if isinstance(last, _Declaration) else None
