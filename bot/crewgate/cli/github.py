"""`crewgate github`: the steps of the crewgate workflow."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crewgate.base.errors import CrewgateError
from crewgate.base.lazy import load
from crewgate.cli.options import (
    Parser,
    add_timeout,
)
from crewgate.cli.progress import PlainProgress
from crewgate.forge.actions import runner
from crewgate.forge.actions.ticket import Ticket, unpack
from crewgate.llm.model import Connection


def add_to(parent: Parser) -> None:
    steps = parent.group("github", "The steps of the crewgate workflow, on GitHub or Gitea.")
    steps.command("intake", intake)
    _add_ticket(steps.command("fetch", fetch), required=False)
    _add_ticket(steps.command("checks", checks))

    parser = steps.command("crew", crew)
    _add_ticket(parser)
    parser.option("--task", "TASK", "Do only this task of the matrix.", "CREWGATE_TASK")
    parser.option("--model", "M", "For every agent.", "CREWGATE_MODEL")
    parser.flag("--allow-remote", "Let code leave the runner.", "CREWGATE_ALLOW_REMOTE")
    add_timeout(parser, Connection.timeout, "CREWGATE_MODEL_TIMEOUT")

    parser = steps.command("model", model)
    meaning = "The model to fetch."
    parser.option("--model", "M", meaning, "CREWGATE_MODEL", dest="name", required=True)

    parser = steps.command("verdict", verdict)
    _add_ticket(parser, required=False)
    parser.option("--report", "REPORT", "The checks job's output.", "CREWGATE_REPORT", default="")


def _add_ticket(parser: Parser, required: bool = True) -> None:
    meaning = "The intake job's output." + ("" if required else " A push needs none.")
    parser.option(
        "--ticket", "PACKED", meaning, "CREWGATE_TICKET", dest="packed", required=required
    )


def intake() -> None:
    """Read the event and its commands. Give the verdict, unless a crew or checks must run."""
    with _step("intake") as run:
        run()


def fetch(packed: str | None) -> None:
    """Fetch the commits that a crew or the checks need, with a token that only reads."""
    with _step("fetch") as run:
        run(unpack(packed, Ticket) if packed else None)


def checks(packed: str) -> None:
    """Run the required commands, with no token."""
    with _step("checks") as run:
        run(unpack(packed, Ticket))


def crew(
    packed: str, task: str | None, model: str | None, allow_remote: bool, timeout: float
) -> None:
    """Run the crew, with no token, and leave its work as a Git bundle."""
    with _step("crew") as run:
        run(unpack(packed, Ticket), task, model, Connection(allow_remote, timeout), PlainProgress())


def model(name: str) -> None:
    """Fetch a model into this machine's Ollama, for the workflow to cache."""
    with _step("model") as run:
        run(name, PlainProgress())


def verdict(packed: str | None, report: str) -> None:
    """Check what the other jobs made, then judge, record and show."""
    with _step("verdict") as run:
        run(unpack(packed, Ticket) if packed else None, report)


@contextmanager
def _step(job: str) -> Iterator[Callable[..., None]]:
    """A step that gave a verdict succeeds, whatever the verdict: the commit status tells it."""
    with runner.guarded_log():
        try:
            yield load("crewgate.forge.jobs", f"{job}:run")
        except Exception as error:
            is_ours = isinstance(error, CrewgateError | OSError)
            runner.say(f"crewgate: {error}" if is_ours else traceback.format_exc())
            raise SystemExit(2) from None
