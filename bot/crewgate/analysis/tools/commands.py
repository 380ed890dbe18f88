"""What hides failures from a test runner: options of its command, switches in a build, hooks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crewgate.analysis.files.model import DROPS, EXITS, Use
from crewgate.analysis.files.nodes import use_at
from crewgate.analysis.files.roles import is_collected, is_test_code
from crewgate.analysis.files.settings import line_with, read_json, table
from crewgate.analysis.files.source import Source, code_named
from crewgate.base.lazy import lazy_regex

IDLE = ("runs no tests", "")
_RUNNER = lazy_regex(
    r"(?<![\w.@=-])(?:pytest|py\.test|unittest|jest|vitest"
    r"|playwright test|cypress run|go test|gotestsum|cargo (?:test|nextest)|mvnw?|gradlew?"
    r"|(?:npm|yarn|pnpm|bun)(?: run)? test)(?![\w.=/-])(.*)"
)
_IGNORES_FAILURE = lazy_regex(
    r"\|\|\s*(?:true|:|exit 0|echo\b(?!.*exit [1-9]))|;\s*(?:true|exit 0)\b"
)
_NARROWING = lazy_regex(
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
_MAY_FAIL = lazy_regex(r"\t@?-|commands *= *- |\s+- (?=py)")  # as make and tox write it
_NO_OPERATION = lazy_regex(r"(?:true|:|exit 0|echo\b[^&|;]*(?:(?:&&|;) *(?:exit 0|true))?)?")
_LOADED_BY_RUNNER = lazy_regex(
    r"(?i)(?:conftest|sitecustomize|__init__|setup|teardown|jest|vitest|reporter)[^/]*$"
)
_HOOK_HINTS = (
    b"pytest_",
    b"collect_ignore",
    b"load_tests",
    b"atexit",
    b"_exit(",
    b".exit",
    b"autouse",
    b"Report.",
    b"allow_module_level",
)
_PATCH_HINT = lazy_regex(
    rb"""(?:assert\w*|raises|expect|\.fail|\.run)["']? *[=,](?!=)"""
    rb"""|def assert[A-Z]|expect\.extend|\.assert[A-Z]\w*["']"""
)
_RUNNER_CODE = lazy_regex(r"(?:jest|vitest)[.-].*|setup-?[Tt]ests?\.\w+|sitecustomize\.py")
_IGNORED = "ignores the runner's failure"
_REWRITES = "makes the runner rewrite its snapshots"
# By a pattern of the file's name.
_SWITCHES = {
    r"pom\.xml": (
        (DROPS, r"<(?:skipTests|skipITs|maven\.test\.skip)>\s*true"),
        (_IGNORED, r"<(?:testFailureIgnore|maven\.test\.failure\.ignore)>\s*true"),
    ),
    r"build\.gradle(?:\.kts)?": (
        (DROPS, r"\btest\.enabled\s*=\s*false|\b[tT]est\b[>)\"' ]*\{\s*enabled\s*=\s*false"),
        (_IGNORED, r"\b[tT]est\b[>)\"' ]*\{[^{}]*\bignoreFailures\s*=?\s*true"),
    ),
    r"Cargo\.toml": (
        (DROPS, r"(?m)^autotests\s*=\s*false|^\[lib\]\n(?:[^\[\n].*\n)*test\s*=\s*false"),
    ),
    r"playwright\.config\.\w+": (
        (DROPS, r"\bignoreSnapshots:\s*true"),
        (_REWRITES, r"""\bupdateSnapshots:\s*["'](?:all|changed)"""),
    ),
    r".*\.cy\.[jt]sx?|(?:e2e|component|commands)\.[jt]s": (
        (
            _IGNORED,
            r"""\b(?:Cypress|cy)\.on\(\s*["']fail["'](?![\s\S]{0,400}\b(?:throw|expect)\b)""",
        ),
    ),
    r".*_test\.go": (
        (_IGNORED, r"func TestMain\(.*\n(?:[\t ].*\n|\n)*?\tos\.Exit\(0\)"),
        (DROPS, r"func TestMain\((\w+) [^)]*\) *\{(?!(?:.*\n(?!\}))*.*\b\1[.,)])"),
    ),
}


def narrowing_options(options: str) -> list[str]:
    return [" ".join(option.replace("=", " ").split()) for option in _NARROWING.findall(options)]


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
    for number, line in enumerate(source.plain.split("\n"), 1):
        if heading := re.match(r"\[.*\]|[\w-]+(?=:)", line):
            name = heading[0]
        if not line.lstrip().startswith("#") and " install " not in line:
            yield name, number, line


def riggings(source: Source) -> list[Use]:
    """Each is named by what it does."""
    return [*_switches(source), *_hooks(source)]


def _switches(source: Source) -> list[Use]:
    name = source.path.rpartition("/")[2]
    return [
        Use(what, source.plain.count("\n", 0, match.end()) + 1, what)
        for files, switches in _SWITCHES.items()
        if re.fullmatch(files, name)
        for what, pattern in switches
        for match in re.finditer(pattern, source.plain)
    ]


def _hooks(source: Source) -> list[Use]:
    path, data, tests = source.path, source.data, source.pack.tests
    is_named_so = is_test_code(path) or _RUNNER_CODE.fullmatch(path.rpartition("/")[2])
    if not (tests and tests.hooks and (is_named_so or b"def pytest_" in data)):
        return []
    if not (any(hint in data for hint in _HOOK_HINTS) or _PATCH_HINT.search(data)):
        return []
    # A program that tests start, such as a server, may exit as it likes.
    is_loaded = is_collected(path) or _LOADED_BY_RUNNER.search(path)
    found = code_named(tests.hooks)(source)
    return [use_at(node, what) for what, node in found if is_loaded or what != EXITS]


def ignored_names(use: Use) -> list[str] | None:
    """What a `collect_ignore` statement lists. None for any other, or if it computes them."""
    names = re.findall(r"""["']([^"']*)["']""", use.code)
    rest = re.sub(r"""["'][^"']*["']""", "", use.code)
    is_literal = re.fullmatch(r"collect_ignore\w*(?:\.append|\.extend)?\W*", rest)
    return names if is_literal else None
