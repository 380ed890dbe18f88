"""`crewgate github`: the steps of the crewgate workflow."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from crewgate.base.errors import CrewgateError
from crewgate.base.lazy import load
from crewgate.cli.progress import PlainProgress
from crewgate.forge.actions import runner
from crewgate.forge.actions.ticket import Ticket, unpack
from crewgate.llm.model import Connection

command = typer.Typer(
    help="The steps of the crewgate workflow, on GitHub or Gitea.", no_args_is_help=True
)

TicketOption = Annotated[
    str, typer.Option("--ticket", envvar="CREWGATE_TICKET", help="The intake job's output.")
]


@command.command()
def intake() -> None:
    """Read the event and its commands. Give the verdict, unless a crew or checks must run."""
    with _step("intake") as run:
        run()


@command.command()
def fetch(packed: TicketOption) -> None:
    """Fetch the commits that a crew or the checks need, with a token that only reads."""
    with _step("fetch") as run:
        run(unpack(packed, Ticket))


@command.command()
def checks(packed: TicketOption) -> None:
    """Run the required commands, with no token."""
    with _step("checks") as run:
        run(unpack(packed, Ticket))


@command.command()
def crew(
    packed: TicketOption,
    task: Annotated[
        str | None, typer.Option(envvar="CREWGATE_TASK", help="Do only this task of the matrix.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(envvar="CREWGATE_MODEL", metavar="M", help="For every agent.")
    ] = None,
    allow_remote: Annotated[
        bool,
        typer.Option(
            "--allow-remote", envvar="CREWGATE_ALLOW_REMOTE", help="Let code leave the runner."
        ),
    ] = False,
    timeout: Annotated[
        float,
        typer.Option(
            envvar="CREWGATE_MODEL_TIMEOUT",
            min=0.1,
            metavar="SECONDS",
            help="How long a model or a program may stay silent.",
        ),
    ] = Connection.timeout,
) -> None:
    """Run the crew, with no token, and leave its work as a Git bundle."""
    with _step("crew") as run:
        run(unpack(packed, Ticket), task, model, Connection(allow_remote, timeout), PlainProgress())


@command.command()
def model(
    name: Annotated[
        str,
        typer.Option("--model", envvar="CREWGATE_MODEL", metavar="M", help="The model to fetch."),
    ],
) -> None:
    """Fetch a model into this machine's Ollama, for the workflow to cache."""
    with _step("model") as run:
        run(name, PlainProgress())


@command.command()
def verdict(
    packed: TicketOption,
    report: Annotated[
        str, typer.Option(envvar="CREWGATE_REPORT", help="The checks job's output.")
    ] = "",
) -> None:
    """Check what the other jobs made, then judge, record and show."""
    with _step("verdict") as run:
        run(unpack(packed, Ticket), report)


@contextmanager
def _step(job: str) -> Iterator[Callable[..., None]]:
    """A step that gave a verdict succeeds, whatever the verdict: the commit status tells it."""
    with runner.guarded_log():
        try:
            yield load("crewgate.forge.jobs", f"{job}:run")
        except Exception as error:
            is_ours = isinstance(error, CrewgateError | OSError)
            runner.say(f"crewgate: {error}" if is_ours else traceback.format_exc())
            raise typer.Exit(2) from None
