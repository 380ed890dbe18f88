"""`crewgate mcp`."""

from pathlib import Path

from crewgate.cli.options import AllowRemoteOption, ContextOption, ModelOption, TimeoutOption
from crewgate.llm.model import Connection
from crewgate.repository.git import Repository


def command(
    model: ModelOption = None,
    timeout: TimeoutOption = Connection.timeout,
    context: ContextOption = None,
    allow_remote: AllowRemoteOption = False,
) -> None:
    """Let an MCP client, such as Claude Code, orchestrate. Speaks on standard input and output."""
    from crewgate.mcp.server import serve
    from crewgate.mcp.tools import McpTools

    with Repository(Path.cwd()) as repository:
        serve(McpTools(repository, Connection(allow_remote, timeout, context), model))
