"""`crewgate agent`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stdout, suppress
from pathlib import Path

from crewgate.agents.reply.fences import fenced
from crewgate.agents.sdk.loader import load_agent
from crewgate.base.errors import CrewgateError
from crewgate.cli.options import (
    Format,
    Parser,
    add_model_options,
)
from crewgate.cli.output import confirm, say, show
from crewgate.cli.progress import PlainProgress
from crewgate.cli.verdicts import EXIT_CODES
from crewgate.crews.files import DiskFiles
from crewgate.llm.model import DEFAULT_MODEL, Connection
from crewgate.orchestrator.standalone import StandaloneRun
from crewgate.records.base import Status
from crewgate.repository.git import GitError, Repository


def add_to(parent: Parser) -> None:
    parser = parent.group("agent", "Agents written in Python.").command("run", run)
    parser.argument("file", "Add :Name if it holds several.")
    parser.argument("text", "For a skill, maybe a JSON object.")
    parser.option("--skill", "ID", "The skill to use.")
    add_model_options(parser, Connection.timeout)
    parser.formats(Format.TEXT)


def run(
    file: str,
    text: str,
    skill: str | None,
    model: str | None,
    timeout: float,
    context: int | None,
    allow_remote: bool,
    form: Format,
) -> None:
    """Try one agent alone. Its files are shown, not written. Exit 2: failed. 3: needs a human."""
    path, _, name = file.rpartition(":") if ".py:" in file else (file, "", "")
    with ExitStack() as cleanup, redirect_stdout(sys.stderr):  # the agent's prints are no result
        agent, repository = load_agent(DiskFiles().read, path, name or None), None
        with suppress(GitError):
            repository = cleanup.enter_context(Repository(Path.cwd()))
        connection = Connection(allow_remote, timeout, context)
        solo = StandaloneRun(
            repository, model or DEFAULT_MODEL, connection, PlainProgress(), _approve
        )
        ending, files = solo.run(agent, skill, text)
    question = ending.question and str(ending.question)
    document = {
        "answer": ending.answer,
        "files": files,
        "question": question,
        "fault": ending.fault,
    }
    show(document, _lines(ending.answer, files), form)
    if ending.fault:
        raise CrewgateError(ending.fault)
    if question:
        say(f"{agent.manifest.name} needs a human, at a terminal or through a crew: {question}")
        raise SystemExit(EXIT_CODES[Status.ESCALADE])


def _approve(question: str) -> bool | None:
    return confirm(question) if sys.stdin.isatty() else None


def _lines(answer: str, files: dict[str, str | None]) -> Iterator[str]:
    yield from filter(None, [answer])
    for path, text in files.items():
        yield (
            f"\nIt would delete {path}"
            if text is None
            else f"\nIt would write {path}\n{fenced(text)}"
        )
