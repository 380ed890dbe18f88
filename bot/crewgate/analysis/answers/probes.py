"""Code that asks whether a test runner is running it."""

import re

from crewgate.analysis.facts import Use
from crewgate.analysis.source import Source

_Q = "[\"'`]"
_RUNNER = rf"{_Q}_?(?:py\.?test|unittest|nose2?|jest|vitest|mocha)[\w.]*{_Q}"
_TEST = rf"{_Q}(?i:test|testing){_Q}"
_ENVIRONMENT = r"(?:environ|getenv|Getenv|LookupEnv|env::var(?:_os)?|\benv)"
_PROBE = "|".join(
    (
        rf"{_RUNNER}\s*(?:not\s+)?in\s+[\w.(]*(?:modules|argv)\b",
        rf"\b(?:modules|argv)\b.{{0,60}}{_RUNNER}",
        rf"{_RUNNER}.{{0,60}}\bin\s+sys\.(?:modules|argv)\b",
        rf"{_TEST}\s+(?:not\s+)?in\s+sys\.argv",
        r"\b(?:PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|NODE_TEST_CONTEXT)\b",
        r"\b_called_from_test\b|\b__vitest_\w+",
        rf"{_ENVIRONMENT}(?:\??\.|(?:\.get)?[(\[]{_Q})"
        r"(?:VITEST\w*|(?:IS_|IN_|UNDER_|UNIT_?)TEST(?:ING|S)?|TESTING|TEST_MODE)\b(?!\W*=[^=])",
        rf"{_ENVIRONMENT}\b.{{0,20}}?(?:ENV|MODE)\w*\W{{0,8}}[=!]==?\s*{_TEST}",
        rf"{_TEST}\s*[=!]==?\s*[\w.]*\benv\.\w+",
        r"\btypeof\s+(?:jest|vi|vitest|describe|it|expect)\s*[=!]=",
        r"\b(?:window|globalThis|global)\.(?:Cypress|jest|__coverage__)\b",
        r"\bisinstance\(.{1,80}?\b(?:Magic|Async|NonCallable)?Mock\b|\b_?isMockFunction\b",
        rf"(?:co_name|co_filename|\.function|\.stack)\b.{{0,40}}{_Q}\.?test[_.]?{_Q}",
        rf"{_Q}\.?test[_.]?{_Q}\s+in\s+.{{0,60}}(?:co_name|co_filename|\.function|stack\(\))",
        r"\btesting\.Testing\(\)|\bLookup\(\"test\.\w+\"\)|os\.Args\[0\],\s*\"\.test\"",
        r"\bcfg!\((?:not\()?test\)",
        r"(?:forName|startsWith|contains)\(\"org\.(?:junit|testng)[\w.]*\"",
    )
)
# Every probe holds one of these. _PROBE is too slow to try on other lines.
_HINTS = ("test", "jest", "mock", "mocha", "nose", "cypress", "typeof", "__coverage", "org.junit")
# A runner's own plugin, or a library of test helpers, has its reasons to ask.
_TOOLING = re.compile(
    r"""(?m)^(?:import|from) _?pytest\b|^def pytest_|from ["'](?:vitest|@jest/)[\w/-]*["']"""
)
_ONE_WORD = re.compile(rf"\w*{_Q}[\w./-]*{_Q}")


def runner_probes(source: Source) -> list[Use]:
    """Raises Unreadable."""
    lower = source.data.lower()
    hints = [hint for hint in _HINTS if hint.encode() in lower]
    lines = source.text.split("\n") if hints else []
    if not any(re.search(_PROBE, it) for hint in hints for it in lines if hint in it.lower()):
        return []
    if _TOOLING.search(source.text):
        return []
    return [
        Use(match[0], number, line.strip())
        for number, line in enumerate(_code(source).split("\n"), 1)
        if (match := re.search(_PROBE, line))
    ]


def _code(source: Source) -> str:
    """The text less its comments, and less the strings that are more than a name."""
    from crewgate.analysis.answers.literals import string_kinds
    from crewgate.analysis.nodes import of_kinds
    from crewgate.analysis.syntax import blanked

    language = source.language or ""
    comments = ("line_comment", "block_comment") if language in ("java", "rust") else ("comment",)
    nodes = of_kinds(source.root, *comments, *string_kinds(language))
    return blanked(source.root, [it for it in nodes if not _ONE_WORD.fullmatch(it.text())])
