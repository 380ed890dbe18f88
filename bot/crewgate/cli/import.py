"""`crewgate import`."""

from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.base.files import write_files
from crewgate.cli.options import (
    Format,
    Parser,
)
from crewgate.cli.output import say, show
from crewgate.crews.crewai import import_crewai
from crewgate.crews.layouts import SUFFIXES
from crewgate.records.names import checked_name
from crewgate.repository.git import Repository


def add_to(parent: Parser) -> None:
    parser = parent.command("import", command)
    parser.argument("folder", "The folder of agents.yaml and tasks.yaml.", metavar="DIR", type=Path)
    parser.argument("name", "The new crew's.")
    parser.formats(Format.TEXT)


def command(folder: Path, name: str, form: Format) -> None:
    """Write crews/NAME/ from a CrewAI config folder. Overwrites nothing."""
    try:
        target = f"crews/{checked_name(name, 'crew name')}"
    except ValueError as error:
        raise CrewgateError(str(error)) from None
    with Repository(Path.cwd()) as repository:
        root = repository.folder
    for taken in (target + suffix for suffix in ("", *SUFFIXES)):
        if (root / taken).exists():
            raise CrewgateError(f"{taken} already exists: choose another name, or remove it")
    files = import_crewai(folder, name, lambda problem: say(f"warning: {problem}"))
    write_files({root / target / file: text for file, text in files.items()})
    written = [f"{target}/{file}" for file in files]
    lines = [
        *(f"Wrote {path}" for path in written),
        "An agent writes code only where a contract names it as `owner`; the others report.",
        f"Next: crewgate run {name} --story FILE",
    ]
    show({"crew": name, "written": written}, lines, form)
