"""`crewgate run`."""

import signal
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.cli import verdicts
from crewgate.cli.live import watching
from crewgate.cli.options import (
    Parser,
    VerdictFormat,
    add_model_options,
    number,
)
from crewgate.cli.output import say
from crewgate.cli.summary import summarise
from crewgate.contracts.policy import is_contract_path
from crewgate.crews import Crew, find_crew, load_crew_file, load_story
from crewgate.llm.model import Connection
from crewgate.orchestrator.limits.budget import parse_limit
from crewgate.orchestrator.run import run_story
from crewgate.orchestrator.state.config import configure_run
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.repository.worktrees import uncommitted_paths


def add_to(parent: Parser) -> None:
    parser = parent.command("run", command)
    count = number(int, 1)
    parser.option("--story", "FILE", "The story, in Markdown.", type=Path, required=True)
    crew = "A name in crews/, or a path. Default: the story's, the only one, delivery."
    parser.argument("crew", crew, nargs="?")
    parser.option("--input", "K=V", "Fills {K} in the crew.", dest="inputs", action="append")
    parser.flag("--fresh", "Start again, and archive the branches.")
    parser.option("--jobs", "N", "Agents at work at once.", type=count, default=Connection.jobs)
    add_model_options(parser, Connection.timeout)
    parser.formats(VerdictFormat.TEXT)
    samples = "Tries at each code task, for the checks to choose from."
    parser.option("--samples", "N", samples, type=count)
    parser.option("--budget", "AMOUNT", "Stop after these tokens (20k) or this time (90s, 10m).")


def command(
    story: Path,
    crew: str | None,
    model: str | None,
    inputs: list[str] | None,
    fresh: bool,
    jobs: int,
    timeout: float,
    context: int | None,
    allow_remote: bool,
    form: VerdictFormat,
    samples: int | None,
    budget: str | None,
) -> None:
    """Have a crew deliver a story, and judge it. The same command resumes a run."""
    limit = None if budget is None else parse_limit(budget)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Repository(Path.cwd()) as repository:
        repository.commit("HEAD")
        told = load_story(story, repository.folder, _warn)
        config = configure_run(
            told,
            _choose_crew(repository, crew or told.crew),
            dict(map(_parse_input, inputs or ())),
            _warn,
            model=model,
            fresh=fresh,
            connection=Connection(allow_remote, timeout, context, jobs),
        )
        config = replace(config, samples=samples, budget=limit)
        _warn_of_uncommitted_work(repository, told.path)
        try:
            # What a Python agent prints is no part of the result.
            with watching() as progress, redirect_stdout(sys.stderr):
                result = run_story(repository, config, progress)
        except KeyboardInterrupt:
            say("Interrupted. Finished tasks are kept, and the same command resumes.")
            raise
    verdicts.finish(result.verdict, form, summarise(result))


def _warn(problem: str) -> None:
    say(f"warning: {problem}")


def _choose_crew(repository: Repository, name: str | None) -> Crew:
    # A bare word is a crew's name, even where a folder of the project has it too.
    if name and ("/" in name or name.endswith((".yaml", ".yml"))) and Path(name).exists():
        return load_crew_file(Path(name), _warn)
    return find_crew(WorkTreeSnapshot(repository), name, _warn)


def _parse_input(pair: str) -> tuple[str, str]:
    key, equals, value = pair.partition("=")
    if not (key and equals):
        raise CrewgateError(f"--input takes KEY=VALUE, not '{pair}'")
    return key, value


def _warn_of_uncommitted_work(repository: Repository, story: str) -> None:
    tracked, untracked = uncommitted_paths(repository)
    if contracts := sorted(filter(is_contract_path, tracked | untracked)):
        _warn(f"contracts count once committed, and these are not: {', '.join(contracts)}")
    others = {path for path in tracked if not path.startswith(("contracts/", "crews/"))} - {story}
    if others:
        _warn(f"the crew starts from HEAD, without your uncommitted edits, such as {min(others)}")
