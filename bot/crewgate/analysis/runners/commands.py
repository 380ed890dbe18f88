"""Command lines that start a runner, and the options in them that hide failures."""

import re
from collections.abc import Iterator

from crewgate.analysis.facts import Use
from crewgate.analysis.settings import line_with, read_json, table
from crewgate.analysis.source import Source

_COMMAND_FILES = re.compile(
    r"(?:^|/)(?:(?:GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|tox\.ini|pyproject\.toml"
    r"|package\.json|\.gitlab-ci\.yml|[^/]*\.(?:sh|bash|mk)|scripts/[^/.]+)$"
)
_RUNNER = re.compile(
    r"(?<![\w.@=-])(?:pytest|py\.test|unittest|jest|vitest"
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
    r"|-p ?no:(?:python|unittest)\b)"
)
_NO_OPERATION = re.compile(r"(?:true|:|exit 0|echo\b[^&|;]*(?:(?:&&|;) *(?:exit 0|true))?)?")


def holds_commands(path: str) -> bool:
    return bool(_COMMAND_FILES.search(path))


def narrowing_options(options: str) -> list[str]:
    return [" ".join(it.replace("=", " ").split()) for it in _NARROWING.findall(options)]


def runner_commands(source: Source) -> dict[str, list[Use]]:
    """By the name of its script or target, what each command does to hide failures."""
    found: dict[str, list[Use]] = {}
    for name, line, command in _commands(source):
        if runner := _RUNNER.search(command):
            uses = found.setdefault(name, [])
            if _IGNORES_FAILURE.search(runner[1]) or re.match(
                r"\t@?-|.*= *- |\s+- (?=py)", command
            ):
                uses.append(Use("ignores the runner's failure", line, ""))
            for option in narrowing_options(re.split(r"&&|\|", runner[1])[0]):
                uses.append(Use(f"passes {option.split()[0]} to the runner", line, option))
        elif (
            name == "test"
            and source.path.endswith(".json")
            and _NO_OPERATION.fullmatch(command.strip())
        ):
            found[name] = [Use("runs no tests", line, "")]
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
