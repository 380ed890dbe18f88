"""Asking the sandbox to run a command, the crew's documents, and a human."""

from typing import Annotated

from pydantic import Field

from crewgate.base.text import one_line
from crewgate.memory.knowledge import cited
from crewgate.tools.context import ToolContext
from crewgate.tools.definition import ToolError, tool

_MAX_QUESTION = 2000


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


@tool
def rag_search(
    context: ToolContext,
    query: str,
    collection: str | None = None,
    top_k: Annotated[int, Field(ge=1, le=20)] = 3,
) -> str:
    """Search the crew's documents for some words, and get cited excerpts."""
    names = list(context.knowledge.collections)
    if not names:
        raise ToolError("The crew has no documents: its file lists no rag.collections.")
    if collection and collection not in names:
        raise ToolError(f"No collection {one_line(collection, 60)}. There is: {', '.join(names)}.")
    found = context.knowledge.search(query, [collection] if collection else names, top_k)
    return cited(found) or "No match."


@tool
def human_input(context: ToolContext, question: str) -> str:
    """Ask what only a human can decide. This stops the team until one answers."""
    if not question.strip():
        raise ToolError("The question is empty.")
    context.questions.append(one_line(question, _MAX_QUESTION))
    return "The question goes to a human. The answer comes when the task is taken up again."
