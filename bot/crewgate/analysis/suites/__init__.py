"""The tests in a file: what each asserts, and what keeps it from running."""

from crewgate.analysis.source import Source
from crewgate.analysis.suites.model import Suite


def read_suite(source: Source) -> Suite:
    """Of Python, TypeScript or JavaScript. Raises Unreadable."""
    return source.derive(_suite)


def _suite(source: Source) -> Suite:
    if source.language == "python":
        from crewgate.analysis.suites.python import PythonSuite

        return PythonSuite(source.root).read()
    from crewgate.analysis.suites.javascript import ScriptSuite

    return ScriptSuite(source.root).read()
