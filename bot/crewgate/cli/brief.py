"""`crewgate brief`."""

from pathlib import Path
from typing import Annotated

from crewgate.cli.output import write
from crewgate.cli.parameters import Option
from crewgate.contracts.loader import load_policy
from crewgate.gate.cases import named
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.starter.brief import brief


def command(
    agent: Annotated[
        str | None, Option(metavar="ID", help="Write it for this agent alone.")
    ] = None,
) -> None:
    """Print the contracts as a short section for AGENTS.md."""
    with Repository(Path.cwd()) as repository:
        policy = load_policy(WorkTreeSnapshot(repository))
    # The empty line parts it from the text that it is appended to.
    write("\n".join(["", *brief(policy, agent and named(agent, "agent id")), ""]))
