"""`crewgate brief`."""

import os
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.base.files import write_file
from crewgate.cli.options import (
    Parser,
)
from crewgate.cli.output import say, write
from crewgate.contracts.loader import load_policy
from crewgate.gate.cases import named
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.starter.brief import brief, with_brief


def add_to(parent: Parser) -> None:
    parser = parent.command("brief", command)
    parser.option("--agent", "ID", "Write it for this agent alone.")
    parser.option("--write", "FILE", "Add the section to this file, or update it there.", dest="to")


def command(agent: str | None, to: str | None) -> None:
    """Print the contracts as a short section for AGENTS.md."""
    with Repository(Path.cwd()) as repository:
        policy = load_policy(WorkTreeSnapshot(repository))
    source = to and os.path.relpath(Path(to).resolve(), repository.folder)
    section = list(brief(policy, agent and named(agent, "agent id"), source))
    if not to:
        # The empty line parts it from the text that it is appended to.
        write("\n".join(["", *section, ""]))
        return
    file = Path(to)
    try:
        text = file.read_bytes().decode() if file.exists() else ""
    except UnicodeDecodeError:
        raise CrewgateError(f"{to} is not UTF-8: save it as that, and try again") from None
    write_file(file, with_brief(text, section))
    say(f"wrote the section in {to}")
