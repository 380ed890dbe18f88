"""What hides failures from a test runner: options of its command, switches in a build, hooks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crewgate.analysis.files.model import DROPS, EXITS, Use
from crewgate.analysis.files.nodes import use_at
from crewgate.analysis.files.roles import is_collected, is_test_code
from crewgate.analysis.files.settings import line_with, read_json, table
from crewgate.analysis.files.source import Source, code_named
from crewgate.analysis.tools.paths import is_ci_file
from crewgate.base.lazy import lazy_regex

IDLE = ("runs no tests", "")
IGNORED = "ignores the runner's failure"
SWITCHED_OFF = "no longer runs the tests by itself"
NARROWS = "leaves tests out"
_RUNNER = lazy_regex(
    r"(?<![\w.@=-])(pytest|py\.test|unittest|jest|vitest|mocha|rspec|phpunit|pest|bats|ctest|tox|nox"
    r"|gotestsum|cypress run|cargo nextest|node --test|xcodebuild(?=.* test\b)"
    r"|(?:mvnw?|gradlew?)(?=.*(?:[tT]est|\b(?:verify|check|build|package)\b))"
    r"|(?:playwright|go|cargo|dotnet|swift|deno|rake|rails|artisan|manage\.py|make|just|task"
    r"|(?:npm|yarn|pnpm|bun|composer)(?: run)?) test)(?![\w.=/-])(.*)"
)
# It may run the tests in a way that is not known here.
_DELEGATES = lazy_regex(
    r"(?i)test|spec|\w\.(?:sh|py|[cm]?[jt]s|ya?ml|ps1)\b|\./\w|\b(?:make|just|task|run|turbo|nx) "
)
_TEST_FILE = lazy_regex(r" [^\s=*-][^\s=*]*(?:test|spec)[^\s=*/]*\.(?:py|[jt]sx?|rb|php)\b")
_IGNORES_FAILURE = lazy_regex(
    r"\|\|\s*(?:true|:|exit 0|echo\b(?!.*exit [1-9]))|;\s*(?:true|exit 0)\b"
)
_NARROWING = lazy_regex(
    r"""(?<!\S)(?:(?:-[kmt]|--(?:deselect|ignore|ignore-glob|exclude|testNamePattern"""
    r"""|testPathIgnorePatterns))(?:[= ]+|(?=["']))(?:"[^"]*"|'[^']*'|\S+)"""
    r"|--(?:co|collect-?only|setup-(?:only|plan)|lf|last-failed|listTests|version|help"
    r"|passWithNoTests|dangerouslyIgnoreUnhandledErrors|suppress-tests-failed-exit-code)(?![\w-])"
    r"|(?:--?(?:run|skip)|--(?:grep|grep-invert|spec|tests|filter|exclude-group|exclude-pattern|tag))"
    r"[= ]+(?:\"[^\"]*\"|'[^']*'|\S+)"
    r"|(?:--no-run|-short|-x test|-DskipTests|-Dmaven\.test\.(?:skip|failure\.ignore))"
    r"(?![\w-]|=false)"
    r"|(?:-u|--update(?:-snapshots|Snapshot)?|--snapshot-update|--ignore-snapshots)(?![\w-]|=none)"
    r"|-(?:skip|only)-testing[: ]\S+"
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
_REWRITES = "makes the runner rewrite its snapshots"
# By a pattern of the file's name.
_SWITCHES = {
    r"pom\.xml": (
        (DROPS, r"<(?:skipTests|skipITs|maven\.test\.skip)>\s*true"),
        (IGNORED, r"<(?:testFailureIgnore|maven\.test\.failure\.ignore)>\s*true"),
        (NARROWS, r"<exclude>[^<]*(?:Test|IT)[^<]*\.java|<excludedGroups>[^<]+"),
    ),
    r"build\.gradle(?:\.kts)?": (
        (DROPS, r"\btest\.enabled\s*=\s*false|\b[tT]est\b[>)\"' ]*\{\s*enabled\s*=\s*false"),
        (IGNORED, r"\b[tT]est\b[>)\"' ]*\{[^{}]*\bignoreFailures\s*=?\s*true"),
        (NARROWS, r"\bexclude(?:TestsMatching|Tags|Categories)\b.*"),
    ),
    r".*\.xctestplan": (
        (NARROWS, r'"skippedTests"\s*:\s*\[(?P<items>[^\]]*)|"enabled" *: *false'),
    ),
    r".*\.xcscheme": ((NARROWS, r'<Test\s+Identifier = "[^"]*"|skipped = "YES"'),),
    r"phpunit\.(?:dist\.)?xml(?:\.dist)?": ((NARROWS, r"<exclude>\s*(?:<group>)?[^<\s]+"),),
    r"\.rspec": ((NARROWS, r"--(?:tag|exclude-pattern|example|only-failures|dry-run)\b.*"),),
    r".*\.(?:csproj|runsettings)": (
        (NARROWS, r'<(?:VSTest)?TestCaseFilter>[^<]+|<Compile Remove="[^"]*Tests?\.cs"'),
    ),
    r".*Tests?\.csproj": ((NARROWS, r"<IsTestProject>\s*false"),),
    r"Cargo\.toml": (
        (DROPS, r"(?m)^autotests\s*=\s*false|^\[lib\]\n(?:[^\[\n].*\n)*test\s*=\s*false"),
    ),
    r"playwright\.config\.\w+": (
        (DROPS, r"\bignoreSnapshots:\s*true"),
        (_REWRITES, r"""\bupdateSnapshots:\s*["'](?:all|changed)"""),
    ),
    r".*\.cy\.[jt]sx?|(?:e2e|component|commands)\.[jt]s": (
        (
            IGNORED,
            r"""\b(?:Cypress|cy)\.on\(\s*["']fail["'](?![\s\S]{0,400}\b(?:throw|expect)\b)""",
        ),
    ),
    r".*_test\.go": (
        (IGNORED, r"func TestMain\(.*\n(?:[\t ].*\n|\n)*?\tos\.Exit\(0\)"),
        (DROPS, r"func TestMain\((\w+) [^)]*\) *\{(?!(?:.*\n(?!\}))*.*\b\1[.,)])"),
    ),
}


def narrowing_options(options: str) -> list[str]:
    return [" ".join(option.replace("=", " ").split()) for option in _NARROWING.findall(options)]


class ScriptLine(NamedTuple):
    name: str  # of its script, target or job
    line: int
    text: str
    obstacles: frozenset[str] = frozenset()  # what the file does to keep its failure from counting


class RunnerCall(NamedTuple):
    line: int
    runner: str
    tricks: frozenset[tuple[str, str]]  # what each does to hide failures, and its option


def runner_commands(source: Source) -> dict[str, list[RunnerCall]]:
    """By the name of their script, target or job."""
    found: dict[str, list[RunnerCall]] = {}
    has_exited = set()
    of_test = (each.text for each in source.derive(_commands) if each.name == "test")
    has_work = not all(_is_idle(text) or text.strip() == "test:" for text in of_test)
    for name, line, command, obstacles in source.derive(_commands):
        runner = None if _is_idle(command) else _RUNNER.search(command)
        if runner:
            tricks = {(what, "") for what in obstacles} | set(_tricks(command, runner[2]))
            tricks |= {(SWITCHED_OFF, "")} if name in has_exited else set()
            found.setdefault(name, []).append(RunnerCall(line, runner[1], frozenset(tricks)))
        elif name == "test" and not (has_work or is_ci_file(source.path)):
            found.setdefault(name, []).append(RunnerCall(line, "", frozenset([IDLE])))
        if re.fullmatch(r"exit(?: 0)?(?: +#.*)?", command):
            has_exited.add(name)
    return found


def other_commands(source: Source) -> set[str]:
    """Those that name no runner, and may still run the tests."""
    lines = (command.text for command in source.derive(_commands))
    texts = (text.strip() for line in lines for text in re.split("&&|;", line))
    return {
        text
        for text in texts
        if _DELEGATES.search(text) and not (_is_idle(text) or _RUNNER.search(text))
    }


def _is_idle(command: str) -> bool:
    return bool(_NO_OPERATION.fullmatch(command.strip().lstrip("@")))


def _tricks(command: str, after_runner: str) -> Iterator[tuple[str, str]]:
    if _IGNORES_FAILURE.search(after_runner) or _MAY_FAIL.match(command):
        yield IGNORED, ""
    options = re.split(r"&&|\|", after_runner)[0]
    for option in narrowing_options(options):
        yield f"passes {option.split()[0]} to the runner", option
    if _TEST_FILE.search(options):
        yield "gives the runner only some test files", ""


def _commands(source: Source) -> list[ScriptLine]:
    if is_ci_file(source.path):
        found: list[ScriptLine] = code_named("tools.jobs:commands_of_jobs")(source)
    elif source.path.endswith(".json"):
        scripts = table(read_json(source), "scripts").items()
        return [ScriptLine(name, line_with(source, name) or 1, str(text)) for name, text in scripts]
    else:
        found, name = [], ""
        for number, line in enumerate(source.plain.split("\n"), 1):
            if heading := re.match(r"\[.*\]|[\w-]+(?=:)", line):
                name = heading[0]
                if re.fullmatch(
                    r"[\w-]+:(?: [\w -]*)? tests?(?: [\w -]*)?", line
                ):  # a prerequisite
                    found.append(ScriptLine(name, number, "make test"))
            found.append(ScriptLine(name, number, line))
    return [each for each in found if not re.search(r"^\s*#| install ", each.text)]


def riggings(source: Source) -> list[Use]:
    """Each is named by what it does."""
    return [*_switches(source), *_hooks(source)]


def _switches(source: Source) -> list[Use]:
    name = source.path.rpartition("/")[2]
    return [
        Use(what, source.plain.count("\n", 0, match.end()) + 1, item if what == NARROWS else what)
        for files, switches in _SWITCHES.items()
        if re.fullmatch(files, name)
        for what, pattern in switches
        for match in re.finditer(pattern, source.plain)
        for item in re.findall(r'"[^"]*"', match.groupdict().get("items") or "") or [match[0]]
        if match.groupdict().get("items") is None or item != match[0]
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
