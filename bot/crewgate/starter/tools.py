"""Tells which of a project's own commands are checks, and fits them to the sandbox."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from crewgate.starter.ci import PACKAGE_MANAGERS, CiStep, scripts_of, steps_in_ci, steps_in_tasks
from crewgate.starter.manifests import Project

# By language and purpose: how the command starts.
_TOOLS = {
    "python": {
        "tests": r"pytest",
        "lint": r"ruff check|flake8|pylint",
        "format": r"(?:ruff format|black|isort) .*--check.*",
        "types": r"mypy|ty check|pyrefly check",
    },
    "javascript": {
        "tests": r"vitest|jest|mocha|ava|node --test",
        "lint": r"eslint|oxlint|biome (?:check|ci|lint)|xo|standard",
        "format": r"(?:prettier|oxfmt) (?:.* )?(?:--check|-c)",
        "types": r"(?:vue-)?tsc .*--noEmit|svelte-check",
    },
    "go": {"tests": r"go test(?!.* -c )", "lint": r"go vet|golangci-lint run"},
    "rust": {"tests": r"cargo test", "lint": r"cargo clippy", "format": r"cargo fmt .*--check"},
    "java": {"tests": r"(?:mvn|\./mvnw)(?!.*(?:deploy|release|skipTests|site|sonar))"},
}
_SCRIPTS = {
    "tests": r"test(?::(?:unit|ci))?",
    "lint": r"lint(?::(?:ci|check))?|check",
    "format": r"(?:format|fmt|prettier)[:-]check|check[:-]format",
    "types": r"type-?check|(?:check|test|lint)[:-]types?|types|tsc",
}
_REWRITES = re.compile(r"--(?:fix|write)\b")
# Reports go nowhere, an early stop hides failures, and an agent cannot update a lock file.
_DROPPED = re.compile(
    r" (?:--(?:cov(?:-report)?|junit-?xml|maxfail|output-format)[ =][^-\s]\S*"
    r"|-cover(?:profile|mode)[ =]\S+|--cov\S*"
    r"|--?(?:x[vs]*|failfast|locked|frozen|verbose|vv?))(?!\S)"
)


class OwnCheck(NamedTuple):
    language: str
    purpose: str
    command: str
    step: CiStep


def own_checks(project: Project, manager: str) -> list[OwnCheck]:
    """CI's. For a purpose that CI does not show, those of the usual tasks."""
    in_ci = list(_checks(project, steps_in_ci(project), manager))
    shown = {check[:2] for check in in_ci}
    in_tasks = _checks(project, steps_in_tasks(project), manager)
    ways: dict[tuple[str, ...], list[OwnCheck]] = {}
    for check in (*in_ci, *(each for each in in_tasks if each[:2] not in shown)):
        tool = "" if check.purpose == "tests" else check.command.split()[0]
        ways.setdefault((check.language, check.purpose, tool), []).append(check)
    return [each[0] for each in ways.values() if not _are_shards(project, each)]


def _are_shards(project: Project, ways: list[OwnCheck]) -> bool:
    """Whether the first runs only a part of the suite, and another the rest."""
    layout = project.layout

    def paths(check: OwnCheck) -> set[str]:
        words = (word.removeprefix("./").rstrip("/.") for word in check.step.words[1:])
        return {word for word in filter(None, words) if project.has(word) or layout.below(word)}

    first = paths(ways[0])
    return ways[0].purpose == "tests" and bool(first) and any(paths(each) != first for each in ways)


def _checks(project: Project, steps: list[CiStep], manager: str) -> Iterator[OwnCheck]:
    for step in steps:
        command = _DROPPED.sub("", shlex.join(step.words))
        if step.words[0] in PACKAGE_MANAGERS:
            name, _, rest = re.sub(r"^\w+ ?(?:run )?", "", command).partition(" ")
            if script := scripts_of(project).get(name):
                purposes = (each for each, names in _SCRIPTS.items() if re.fullmatch(names, name))
                if (purpose := next(purposes, None)) and not _REWRITES.search(f"{script} {rest}"):
                    command = f"{manager} run {name} {rest}".strip()
                    yield OwnCheck("javascript", purpose, command, step)
                continue
            command = f"{name} {rest}".strip()
        for language, purposes_of in _TOOLS.items():
            for purpose, start in purposes_of.items():
                if re.match(rf"(?:{start})(?!\S)", command) and not _REWRITES.search(command):
                    yield OwnCheck(language, purpose, command, step)
