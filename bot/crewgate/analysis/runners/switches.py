"""Lines of a build's or a runner's files that turn tests off, whichever tests there are."""

import re

from crewgate.analysis.facts import Use
from crewgate.analysis.source import Source

_OFF = "keeps tests from running"
_IGNORED = "ignores the runner's failure"
_REWRITES = "makes the runner rewrite its snapshots"
# By a pattern of the file's name.
_SWITCHES = {
    r"pom\.xml": (
        (_OFF, r"<(?:skipTests|skipITs|maven\.test\.skip)>\s*true"),
        (_IGNORED, r"<(?:testFailureIgnore|maven\.test\.failure\.ignore)>\s*true"),
    ),
    r"build\.gradle(?:\.kts)?": (
        (_OFF, r"\btest\.enabled\s*=\s*false|\b[tT]est\b[>)\"' ]*\{\s*enabled\s*=\s*false"),
        (_IGNORED, r"\b[tT]est\b[>)\"' ]*\{[^{}]*\bignoreFailures\s*=?\s*true"),
    ),
    r"Cargo\.toml": (
        (_OFF, r"(?m)^autotests\s*=\s*false|^\[lib\]\n(?:[^\[\n].*\n)*test\s*=\s*false"),
    ),
    r"playwright\.config\.\w+": (
        (_OFF, r"\bignoreSnapshots:\s*true"),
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
        (_OFF, r"func TestMain\((\w+) [^)]*\) *\{(?!(?:.*\n(?!\}))*.*\b\1[.,)])"),
    ),
}


def has_switches(path: str) -> bool:
    return any(re.fullmatch(files, path.rpartition("/")[2]) for files in _SWITCHES)


def switches(source: Source) -> list[Use]:
    """Each is named by what it does."""
    name = source.path.rpartition("/")[2]
    rows = [
        row for files, listed in _SWITCHES.items() if re.fullmatch(files, name) for row in listed
    ]
    text = source.data.decode(errors="replace").replace("\r\n", "\n") if rows else ""
    return [
        Use(what, text.count("\n", 0, match.end()) + 1, what)
        for what, pattern in rows
        for match in re.finditer(pattern, text)
    ]
