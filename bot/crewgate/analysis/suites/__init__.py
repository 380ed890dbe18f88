"""The tests in a file: what each asserts, and what keeps it from running."""

from typing import cast

from crewgate.analysis.languages import LANGUAGES
from crewgate.analysis.source import Source
from crewgate.analysis.suites.model import Suite
from crewgate.base.lazy import load

SUITE_LANGUAGES = tuple(name for name, row in LANGUAGES.items() if row.suite)


def read_suite(source: Source) -> Suite:
    """Of a file in one of SUITE_LANGUAGES. Raises Unreadable."""
    return source.derive(_suite)


def _suite(source: Source) -> Suite:
    read = load("crewgate.analysis", LANGUAGES[source.language or ""].suite or "")
    return cast(Suite, read(source.root))
