"""`crewgate brief`."""

from pathlib import Path

from crewgate.cli.options import (
    Parser,
)
from crewgate.cli.output import write
from crewgate.contracts.loader import load_policy
from crewgate.gate.cases import named
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.starter.brief import brief


def add_to(parent: Parser) -> None:
    parser = parent.command("brief", command)
    parser.option("--agent", "ID", "Write it for this agent alone.")


def command(agent: str | None) -> None:
    """Print the contracts as a short section for AGENTS.md."""
    with Repository(Path.cwd()) as repository:
        policy = load_policy(WorkTreeSnapshot(repository))
    # The empty line parts it from the text that it is appended to.
    write("\n".join(["", *brief(policy, agent and named(agent, "agent id")), ""]))
