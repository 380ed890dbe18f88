"""`crewgate mcp`."""

from pathlib import Path

from crewgate.cli.options import (
    Parser,
    add_model_options,
)
from crewgate.llm.model import Connection
from crewgate.repository.git import Repository


def add_to(parent: Parser) -> None:
    parser = parent.command("mcp", command)
    add_model_options(parser, Connection.timeout)


def command(model: str | None, timeout: float, context: int | None, allow_remote: bool) -> None:
    """Let an MCP client, such as Claude Code, orchestrate. Speaks on standard input and output."""
    # The MCP SDK would more than double the time of `crewgate --help`.
    from crewgate.mcp.server import serve
    from crewgate.mcp.tools import McpTools

    with Repository(Path.cwd()) as repository:
        serve(McpTools(repository, Connection(allow_remote, timeout, context), model))
