"""What a file declares for others to call or implement."""

from crewgate.analysis.signatures.model import Declaration
from crewgate.analysis.source import Source

READ_LANGUAGES = ("python", "typescript", "javascript")


def declarations(source: Source) -> dict[str, Declaration]:
    """By name, for a file in one of READ_LANGUAGES. Raises Unreadable."""
    return source.derive(_declarations)


def _declarations(source: Source) -> dict[str, Declaration]:
    if source.language == "python":
        from crewgate.analysis.signatures import python

        return python.declarations(source.root)
    from crewgate.analysis.signatures import javascript

    return javascript.declarations(source.root)
