"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

from crewgate import __version__
from crewgate.cli.parameters import Argument, Option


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


class StatusFormat(StrEnum):
    TEXT = "text"
    YAML = "yaml"
    JSON = "json"
    HTML = "html"


_FORMAT = Option("--format", case_sensitive=False, help="How to print the result.")
FormatOption = Annotated[Format, _FORMAT]
VerdictFormatOption = Annotated[VerdictFormat, _FORMAT]
StatusFormatOption = Annotated[StatusFormat, _FORMAT]
WorkflowArgument = Annotated[
    str, Argument(metavar="WORKFLOW", help="As `crewgate status` lists it.")
]
ModelOption = Annotated[
    str | None,
    Option(metavar="M", help="For all agents: an Ollama name, hf:OWNER/NAME or openai:NAME."),
]
TimeoutOption = Annotated[
    float,
    Option(min=0.1, metavar="SECONDS", help="How long a model or a program may stay silent."),
]
ContextOption = Annotated[
    int | None, Option(min=1024, metavar="TOKENS", help="The size of the model's context.")
]
AllowRemoteOption = Annotated[
    bool, Option("--allow-remote", help="Let code leave this machine for the model.")
]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"crewgate {__version__}")
        raise SystemExit(0)


def root(
    version: Annotated[
        bool,
        Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Agents produce. The orchestrator assembles. The PMO judges. A human decides."""
