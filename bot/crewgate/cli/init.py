"""`crewgate init`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from crewgate.cli.options import Format, FormatOption
from crewgate.cli.output import say, show, table
from crewgate.contracts.loader import SETTINGS_FILES
from crewgate.forge.workflows import WORKFLOWS, installed_from
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.starter import Started, start
from crewgate.starter.drafting import STORY_TEMPLATE
from crewgate.starter.layout import Layout
from crewgate.starter.manifests import Project
from crewgate.starter.python import finds_packages_by_itself
from crewgate.text import one_line


def command(
    source: Annotated[
        str | None,
        Option(metavar="SPEC", help="Where the workflows install crewgate from, as pip takes it."),
    ] = None,
    form: FormatOption = Format.TEXT,
    claude: Annotated[
        bool, Option("--claude", help="Also give Claude Code the MCP server, and a skill.")
    ] = False,
) -> None:
    """Draft contracts and a crew that fit this repository. Overwrites nothing."""
    with Repository(Path.cwd()) as repository:
        started = start(repository, source, claude)
        tree = WorkTreeSnapshot(repository)
        is_drafted = SETTINGS_FILES[0] in started.written
        confuses_setuptools = is_drafted and finds_packages_by_itself(
            Project(tree, Layout.of(tree))
        )
    if WORKFLOWS[0] in started.written and not (source or installed_from()):
        say(
            "warning: this crewgate came from no address that a runner could fetch, so the "
            "workflows need the repository variable CREWGATE_SOURCE; `--source` pins one instead"
        )
    if confuses_setuptools:
        say(
            "warning: setuptools finds this project's packages by itself, and will not build it "
            "with contracts/, crews/ and stories/ beside them. Name your packages in "
            'pyproject.toml: [tool.setuptools.packages.find] include = ["NAME*"]'
        )
    show(asdict(started), _lines(started), form)


def _lines(started: Started) -> Iterator[str]:
    yield from (f"wrote {one_line(path)}" for path in started.written)
    yield from (f"kept  {one_line(path)}" for path in started.kept)
    yield ""
    if started.checks:
        yield "Every change will have to pass:"
        setup = [("setup", started.setup)] if started.setup else []
        rows = [*setup, *started.checks.items()]
        yield from table([(one_line(name), one_line(text)) for name, text in rows], "  ")
    else:
        yield "No test command is set: name one under `checks` in contracts/pmo.yaml."
    steps = [
        f"Copy {STORY_TEMPLATE} to stories/US-1.md, and write your story in it.",
        "crewgate run --story stories/US-1.md",
    ]
    if folders := " ".join(sorted({path.split("/")[0] for path in started.written})):
        steps[:0] = [
            "Read the contracts: `crewgate validate` shows what each line checks.",
            f"git add {folders} && git commit -m 'Adopt crewgate'",
        ]
    if started.written and started.checks:
        steps.insert(2, "See that the checks pass here: crewgate judge --base HEAD")
    yield ""
    yield "Next, from the top of the repository:"
    yield from (f"  {number}. {step}" for number, step in enumerate(steps, 1))
