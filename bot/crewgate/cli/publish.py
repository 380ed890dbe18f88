"""`crewgate publish`."""

from pathlib import Path

from crewgate.cli.options import (
    Format,
    Parser,
    add_workflow,
)
from crewgate.cli.output import say, show
from crewgate.forge.api.connection import forge_of
from crewgate.forge.publishing import publish
from crewgate.gate.cases import named
from crewgate.gate.decisions import latest_verdict
from crewgate.gate.ledgers import own_ledger_of
from crewgate.repository.git import Repository
from crewgate.repository.remotes import Remote


def add_to(parent: Parser) -> None:
    parser = parent.command("publish", command)
    add_workflow(parser)
    parser.option("--base", "BRANCH", "Default: the forge's default branch.")
    parser.option("--remote", "NAME", "Where to push.", default="origin")
    parser.formats(Format.TEXT)


def command(workflow: str, base: str | None, remote: str, form: Format) -> None:
    """Push a run's branches and open its pull request, where it is judged afresh."""
    with Repository(Path.cwd()) as repository:
        ledger = own_ledger_of(repository, named(workflow, "workflow id"))
        verdict = latest_verdict(ledger, workflow).verdict
        forge = forge_of(repository, remote, say)
        done = publish(repository, forge, Remote(repository, remote), ledger, verdict, base)
    show(done.document(), [*(f"pushed {branch}" for branch in done.branches), done.url], form)
