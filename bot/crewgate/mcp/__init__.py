"""The MCP server, through which a client such as Claude Code directs a run."""
