"""The shell tool. A model's commands run only in the sandbox."""

from crewgate.tools.context import ToolContext
from crewgate.tools.definition import ToolError, tool


@tool
def shell_command(context: ToolContext, command: str) -> str:
    """Run a shell command, offline, on a throwaway copy of the repository with your changes."""
    if context.shell is None:
        raise ToolError("There is no repository to run a command on.")
    if "\0" in command or not command.strip():
        raise ToolError("The command is empty, or holds a NUL character.")
    exit_code, output = context.shell(command, context.files.changes)
    ending = "stopped at the time limit" if exit_code is None else f"exit code {exit_code}"
    return f"{output.rstrip()}\n[{ending}]".lstrip("\n")
