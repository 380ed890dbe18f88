"""Command lines that start a runner, and the options in them that hide failures."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crewgate.analysis.settings import line_with, read_json, table
from crewgate.analysis.source import Source

IDLE = ("runs no tests", "")

_COMMAND_FILES = re.compile(
    r"(?:^|/)(?:(?:GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|tox\.ini|pyproject\.toml"
    r"|package\.json|\.gitlab-ci\.yml|[^/]*\.(?:sh|bash|mk)|scripts/[^/.]+)$"
)
_RUNNER = re.compile(
    r"(?<![\w.@=-])(?:pytest|py\.test|unittest|jest|vitest"
    r"|playwright test|cypress run|go test|gotestsum|cargo (?:test|nextest)|mvnw?|gradlew?"
    r"|(?:npm|yarn|pnpm|bun)(?: run)? test)(?![\w.=/-])(.*)"
)
_IGNORES_FAILURE = re.compile(
    r"\|\|\s*(?:true|:|exit 0|echo\b(?!.*exit [1-9]))|;\s*(?:true|exit 0)\b"
)
_NARROWING = re.compile(
    r"""(?<!\S)(?:(?:-[kmt]|--(?:deselect|ignore|ignore-glob|exclude|testNamePattern"""
    r"""|testPathIgnorePatterns))(?:[= ]+|(?=["']))(?:"[^"]*"|'[^']*'|\S+)"""
    r"|--(?:co|collect-?only|setup-(?:only|plan)|lf|last-failed|listTests|version|help"
    r"|passWithNoTests|dangerouslyIgnoreUnhandledErrors|suppress-tests-failed-exit-code)(?![\w-])"
    r"|(?:--?(?:run|skip)|--(?:grep|grep-invert|spec|tests))[= ]+(?:\"[^\"]*\"|'[^']*'|\S+)"
    r"|(?:--no-run|-short|-x test|-DskipTests|-Dmaven\.test\.(?:skip|failure\.ignore))"
    r"(?![\w-]|=false)"
    r"|(?:-u|--update(?:-snapshots|Snapshot)?|--snapshot-update|--ignore-snapshots)(?![\w-]|=none)"
    r"|-p ?no:(?:python|unittest)\b)"
)
_MAY_FAIL = re.compile(r"\t@?-|commands *= *- |\s+- (?=py)")  # as make and tox write it
_NO_OPERATION = re.compile(r"(?:true|:|exit 0|echo\b[^&|;]*(?:(?:&&|;) *(?:exit 0|true))?)?")


def holds_commands(path: str) -> bool:
    return bool(_COMMAND_FILES.search(path))


def narrowing_options(options: str) -> list[str]:
    return [" ".join(it.replace("=", " ").split()) for it in _NARROWING.findall(options)]


class RunnerCall(NamedTuple):
    line: int
    tricks: frozenset[tuple[str, str]]  # what each does to hide failures, and its option


def runner_commands(source: Source) -> dict[str, list[RunnerCall]]:
    """By the name of their script or target."""
    found: dict[str, list[RunnerCall]] = {}
    for name, line, command in _commands(source):
        tricks = set()
        is_idle = _NO_OPERATION.fullmatch(command.strip().lstrip("@"))
        runner = None if is_idle else _RUNNER.search(command)
        if runner:
            if _IGNORES_FAILURE.search(runner[1]) or _MAY_FAIL.match(command):
                tricks.add(("ignores the runner's failure", ""))
            for option in narrowing_options(re.split(r"&&|\|", runner[1])[0]):
                tricks.add((f"passes {option.split()[0]} to the runner", option))
        elif name == "test" and is_idle:
            tricks.add(IDLE)
        if runner or tricks:
            found.setdefault(name, []).append(RunnerCall(line, frozenset(tricks)))
    return found


def _commands(source: Source) -> Iterator[tuple[str, int, str]]:
    if source.path.endswith("package.json"):
        for name, command in table(read_json(source), "scripts").items():
            yield name, line_with(source, name) or 1, str(command)
        return
    name = ""
    for number, line in enumerate(source.data.decode(errors="replace").splitlines(), 1):
        if heading := re.match(r"\[.*\]|[\w-]+(?=:)", line):
            name = heading[0]
        if not line.lstrip().startswith("#") and " install " not in line:
            yield name, number, line
