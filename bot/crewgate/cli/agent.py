"""`crewgate agent`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stdout, suppress
from pathlib import Path
from typing import Annotated

import typer

from crewgate.agents.reply.fences import fenced
from crewgate.agents.sdk.loader import load_agent
from crewgate.base.errors import CrewgateError
from crewgate.base.text import printable
from crewgate.cli.options import (
    AllowRemoteOption,
    ContextOption,
    Format,
    FormatOption,
    ModelOption,
    TimeoutOption,
)
from crewgate.cli.output import say, show
from crewgate.cli.progress import PlainProgress
from crewgate.cli.verdicts import EXIT_CODES
from crewgate.crews.files import DiskFiles
from crewgate.llm.model import DEFAULT_MODEL, Connection
from crewgate.orchestrator.standalone import StandaloneRun
from crewgate.records.base import Status
from crewgate.repository.git import GitError, Repository

command = typer.Typer(no_args_is_help=True, help="Agents written in Python.")


@command.command()
def run(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Add :Name if it holds several.")],
    text: Annotated[str, typer.Argument(metavar="TEXT", help="For a skill, maybe a JSON object.")],
    skill: Annotated[str | None, typer.Option(metavar="ID", help="The skill to use.")] = None,
    model: ModelOption = None,
    timeout: TimeoutOption = Connection.timeout,
    context: ContextOption = None,
    allow_remote: AllowRemoteOption = False,
    form: FormatOption = Format.TEXT,
) -> None:
    """Try one agent alone. Its files are shown, not written. Exit 2: failed. 3: needs a human."""
    path, _, name = file.rpartition(":") if ".py:" in file else (file, "", "")
    with ExitStack() as cleanup, redirect_stdout(sys.stderr):  # the agent's prints are no result
        agent, repository = load_agent(DiskFiles().read, path, name or None), None
        with suppress(GitError):
            repository = cleanup.enter_context(Repository(Path.cwd()))
        connection = Connection(allow_remote, timeout, context)
        solo = StandaloneRun(
            repository, model or DEFAULT_MODEL, connection, PlainProgress(), _approve
        )
        ending, files = solo.run(agent, skill, text)
    question = ending.question and str(ending.question)
    document = {
        "answer": ending.answer,
        "files": files,
        "question": question,
        "fault": ending.fault,
    }
    show(document, _lines(ending.answer, files), form)
    if ending.fault:
        raise CrewgateError(ending.fault)
    if question:
        say(f"{agent.manifest.name} needs a human, at a terminal or through a crew: {question}")
        raise typer.Exit(EXIT_CODES[Status.ESCALADE])


def _approve(question: str) -> bool | None:
    return typer.confirm(printable(question), err=True) if sys.stdin.isatty() else None


def _lines(answer: str, files: dict[str, str | None]) -> Iterator[str]:
    yield from filter(None, [answer])
    for path, text in files.items():
        yield (
            f"\nIt would delete {path}"
            if text is None
            else f"\nIt would write {path}\n{fenced(text)}"
        )
