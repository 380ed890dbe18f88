"""Serves the tools over standard input and output."""

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.tools import Tool
from mcp.types import ToolAnnotations

from crewgate import __version__
from crewgate.mcp.tools import McpTools
from crewgate.starter.clients import role


def serve(tools: McpTools) -> None:
    offered = [_offered(tools, name) for name in (*tools.READING, *tools.ACTING)]
    server: MCPServer[None] = MCPServer(
        "crewgate", version=__version__, instructions=role(), tools=offered, log_level="WARNING"
    )
    server.run("stdio")


def _offered(tools: McpTools, name: str) -> Tool:
    hints = ToolAnnotations(read_only_hint=name in tools.READING, destructive_hint=False)
    tool = Tool.from_function(getattr(tools, name), annotations=hints)
    # The SDK would drop a misspelt argument in silence.
    arguments = tool.fn_metadata.arg_model
    arguments.model_config["extra"] = "forbid"
    arguments.model_rebuild(force=True)
    tool.parameters["additionalProperties"] = False
    return tool
