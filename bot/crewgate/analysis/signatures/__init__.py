"""What a file declares for others to call or implement."""

from typing import cast

from crewgate.analysis.languages import LANGUAGES
from crewgate.analysis.signatures.model import Declaration
from crewgate.analysis.source import Source
from crewgate.base.lazy import load

READ_LANGUAGES = tuple(name for name, row in LANGUAGES.items() if row.declarations)


def declarations(source: Source) -> dict[str, Declaration]:
    """By name, for a file in one of READ_LANGUAGES. Raises Unreadable."""
    return source.derive(_declarations)


def _declarations(source: Source) -> dict[str, Declaration]:
    read = load("crewgate.analysis", LANGUAGES[source.language or ""].declarations or "")
    return cast(dict[str, Declaration], read(source.root))
