"""`crewgate github`: the steps of the crewgate workflow."""

import json
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from crewgate.errors import CrewgateError

command = typer.Typer(
    help="The steps of the crewgate workflow, on GitHub or Gitea.", no_args_is_help=True
)

TicketOption = Annotated[
    str, typer.Option("--ticket", envvar="CREWGATE_TICKET", help="The intake job's output.")
]


@command.command()
def intake() -> None:
    """Hear the event and its commands. Give the verdict, unless a crew or checks must run."""
    from crewgate.forge import runner
    from crewgate.forge.events import read_event
    from crewgate.forge.intake import take_in
    from crewgate.forge.office import open_office
    from crewgate.forge.ticket import pack

    with _step():
        event = read_event()
        with open_office(event.default_branch) as office:
            ticket = take_in(office, event)
        if ticket:
            runner.set_outputs(ticket=pack(ticket), work="crew" if ticket.crew else "checks")
        if ticket and ticket.crew and ticket.crew.tasks:
            runner.set_outputs(tasks=json.dumps(ticket.crew.tasks))


@command.command()
def fetch(packed: TicketOption) -> None:
    """Fetch the commits that a crew or the checks need, with a token that only reads."""
    from crewgate.forge import workers
    from crewgate.forge.clone import job_repository
    from crewgate.forge.ticket import Ticket, unpack

    with _step(), job_repository() as repository:
        workers.prepare(repository, unpack(packed, Ticket))


@command.command()
def checks(packed: TicketOption) -> None:
    """Run the required commands, with no token."""
    from crewgate.forge import runner, workers
    from crewgate.forge.clone import job_repository
    from crewgate.forge.ticket import Ticket, unpack

    with _step(), job_repository() as repository:
        workers.require_no_token()
        if (wanted := unpack(packed, Ticket).checks) is None:
            raise CrewgateError("this ticket asks for no checks")
        runner.set_outputs(report=workers.run_checks(repository, wanted))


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
) -> None:
    """Run the crew, with no token, and leave its work as a Git bundle."""
    from crewgate.cli.progress import PlainProgress
    from crewgate.forge import workers
    from crewgate.forge.clone import job_repository
    from crewgate.forge.crew_jobs import CrewJob
    from crewgate.forge.ticket import Ticket, unpack
    from crewgate.orchestrator.order import Connection

    with _step(), job_repository() as repository:
        workers.require_no_token()
        ticket = unpack(packed, Ticket)
        if ticket.crew is None or task not in (None, *ticket.crew.tasks):
            raise CrewgateError("this ticket asks for no crew, or not for this task")
        connection = Connection(allow_remote=allow_remote)
        job = CrewJob(repository, ticket.crew, ticket.head, model, connection, PlainProgress())
        if task:
            job.do_task(task)
        else:
            job.finish()


@command.command()
def verdict(
    packed: TicketOption,
    report: Annotated[
        str, typer.Option(envvar="CREWGATE_REPORT", help="The checks job's output.")
    ] = "",
) -> None:
    """Check what the other jobs made, then judge, record and show."""
    from crewgate.forge.conclusion import conclude
    from crewgate.forge.events import read_event
    from crewgate.forge.office import open_office
    from crewgate.forge.ticket import Ticket, unpack

    with _step():
        ticket = unpack(packed, Ticket)
        with open_office(read_event().default_branch, ticket.login) as office:
            conclude(office, ticket, report)


@contextmanager
def _step() -> Iterator[None]:
    """A step that gave a verdict succeeds, whatever the verdict: the commit status tells it."""
    from crewgate.forge import runner

    with runner.guarded_log():
        try:
            yield
        except Exception as error:
            is_ours = isinstance(error, CrewgateError | OSError)
            runner.say(f"crewgate: {error}" if is_ours else traceback.format_exc())
            raise typer.Exit(2) from None
