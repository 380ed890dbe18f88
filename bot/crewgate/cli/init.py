"""`crewgate init`."""

import shutil
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from crewgate.base.text import counted, one_line
from crewgate.cli.backtest import describe, offers
from crewgate.cli.options import (
    Format,
    Parser,
)
from crewgate.cli.output import say, show, table
from crewgate.cli.rules import describe as describe_rules
from crewgate.cli.rules import write_rules
from crewgate.contracts.loader import SETTINGS_FILES, load_policy
from crewgate.forge.workflows import GATE_ONLY, MAIN, main_workflow
from crewgate.gate.backtest import Backtest, backtest
from crewgate.gate.clients import CLIENTS
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot
from crewgate.starter import Started, start
from crewgate.starter.drafting import STORY_TEMPLATE
from crewgate.starter.layout import Layout
from crewgate.starter.manifests import Project
from crewgate.starter.offers import public_interfaces
from crewgate.starter.python import finds_packages_by_itself

_COMMITS_TRIED = 50


def add_to(parent: Parser) -> None:
    parser = parent.command("init", command)
    parser.option("--source", "SPEC", "Where the workflows install crewgate from, not a wheel.")
    parser.formats(Format.TEXT)
    parser.flag("--claude", "Also give Claude Code the MCP server, and a skill.")
    parser.flag("--gate", "Write only the policy and the workflow, and try them.")
    parser.flag("--hooks", "Only add hooks, for each coding agent that the project uses.")
    names = {"dest": "clients", "action": "append", "type": str, "choices": list(CLIENTS)}
    parser.option("--client", "|".join(CLIENTS), "Add hooks for this one. Repeatable.", "", **names)


def command(
    source: str | None,
    form: Format,
    claude: bool,
    gate: bool,
    hooks: bool,
    clients: list[str] | None,
) -> None:
    """Draft contracts and a crew that fit this repository, or the gate alone. Loses nothing."""
    hooks = hooks or bool(clients)
    with Repository(Path.cwd()) as repository:
        started = start(repository, source, claude, gate, hooks, clients or ())
        is_first = SETTINGS_FILES[0] in started.written
        rules = write_rules(repository) if is_first else None
        started.written.extend([rules.draft.path] if rules and rules.checked else [])
        past = _recent_landings(repository) if gate else None
        tree = WorkTreeSnapshot(repository)
        layout, policy = Layout.of(tree), load_policy(tree)
        confuses_setuptools = is_first and finds_packages_by_itself(Project(tree, layout))
        kept = (path.rpartition("/")[0] for path in started.kept if path.endswith(f"/{MAIN}"))
        gates = [folder for folder in kept if GATE_ONLY in main_workflow(tree, folder)]
    for folder in gates if not (gate or hooks) else ():
        say(
            f"warning: {folder}/{MAIN} runs no crew, and is kept as it differs from what init "
            "writes. To run crews on the forge, delete it and the other crewgate files beside it, "
            "then run init again"
        )
    if confuses_setuptools:
        say(
            "warning: setuptools finds this project's packages by itself, and will not build it "
            "with contracts/ beside them. Name your packages in "
            'pyproject.toml: [tool.setuptools.packages.find] include = ["NAME*"]'
        )
    if hooks and not shutil.which("crewgate"):
        say("warning: the hooks run `crewgate`, which is not on PATH: until it is, they do nothing")
    lines = list(_lines(started, has_crew=not (gate or hooks)))
    if rules and (rules.checked or rules.unchecked):
        lines += ["", *describe_rules(rules)]
        lines += ["`crewgate rules` lists the rest, and can ask a model."] * bool(rules.unchecked)
    if past:
        lines += ["", f"The last {counted(len(past.landings), 'commit')}:", "", *describe(past)]
        lines += offers(past, policy)
    lines += public_interfaces(layout, policy) if is_first else []
    document = asdict(started) | ({"rules": rules.document()} if rules else {})
    show(document | ({"backtest": past.document()} if past else {}), lines, form)


def _wrote_workflow(started: Started) -> bool:
    return any(path.endswith(f"/{MAIN}") for path in started.written)


def _recent_landings(repository: Repository) -> Backtest | None:
    """None if no commit has a parent to be compared with."""
    if not repository.find_commit("HEAD^"):
        return None
    say(f"Judging up to {_COMMITS_TRIED} past commits. No code runs.")
    return backtest(repository, "HEAD", _COMMITS_TRIED, None, say)


def _lines(started: Started, has_crew: bool) -> Iterator[str]:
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
    yield ""
    yield "Next, from the top of the repository:"
    yield from (f"  {number}. {step}" for number, step in enumerate(_steps(started, has_crew), 1))


def _steps(started: Started, has_crew: bool) -> Iterator[str]:
    if started.written:
        # Whole folders such as .claude may hold files that the user keeps out of Git.
        tops = sorted({path.split("/")[0] for path in started.written})
        own = sorted({path.partition("/workflows/")[0] for path in started.written})
        paths = " ".join(tops if has_crew else own)
        if has_crew:
            yield "Read the contracts: `crewgate validate` shows what each line checks."
        yield f"git add {paths} && git commit -m 'Adopt crewgate'"
        if started.checks:
            yield "See that the checks pass here: crewgate judge --base HEAD"
    if _wrote_workflow(started):
        yield "Push. Then, with an administrator's GITHUB_TOKEN: crewgate doctor --fix"
    if has_crew:
        yield f"Copy {STORY_TEMPLATE} to stories/US-1.md, and write your story in it."
        yield "crewgate run --story stories/US-1.md"
    elif hooked := [c for c in CLIENTS.values() if c.settings in started.written + started.kept]:
        yield from (f"In {each.title}, {each.to_trust}." for each in hooked if each.to_trust)
        yield "Tell agents the rules beforehand: crewgate brief --write AGENTS.md"
    else:
        yield "Stop coding agents before they commit: crewgate init --hooks"
