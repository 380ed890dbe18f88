"""`crewgate publish`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from crewgate.cli.options import Format, FormatOption, WorkflowArgument
from crewgate.cli.output import say, show
from crewgate.gate.cases import named
from crewgate.gate.decisions import latest_verdict
from crewgate.gate.ledgers import own_ledger_of
from crewgate.repository.git import Repository


def command(
    workflow: WorkflowArgument,
    base: Annotated[
        str | None, Option(metavar="BRANCH", help="Default: the forge's default branch.")
    ] = None,
    remote: Annotated[str, Option(metavar="NAME")] = "origin",
    form: FormatOption = Format.TEXT,
) -> None:
    """Push a run's branches and open its pull request, where it is judged afresh."""
    from crewgate.forge.api.connection import forge_of
    from crewgate.forge.crews.publishing import publish
    from crewgate.repository.remotes import Remote

    with Repository(Path.cwd()) as repository:
        ledger = own_ledger_of(repository, named(workflow, "workflow id"))
        verdict = latest_verdict(ledger, workflow).verdict
        forge = forge_of(repository, remote, say)
        done = publish(repository, forge, Remote(repository, remote), ledger, verdict, base)
    show(done.document(), [*(f"pushed {branch}" for branch in done.branches), done.url], form)
