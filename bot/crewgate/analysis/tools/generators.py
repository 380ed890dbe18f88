"""The header by which a generator marks its files."""

from typing import NamedTuple

from crewgate.analysis.files.source import Source
from crewgate.base.lazy import lazy_regex

_START = 1500  # bytes
_LEADING_COMMENTS = lazy_regex(
    r"""(?:\s++|<\?(?:php|xml.*)|(?:#|//|--|;).*|/\*[\s\S]*?\*/|<!--[\s\S]*?-->"""
    r'''|"""[\s\S]*?""")*+'''
)
_SAYS_GENERATED = lazy_regex(r"(?i)@generated\b|<auto-?generated|\b(?:auto-?)?generated\b")
_FORBIDS_EDITS = lazy_regex(
    r"(?i)@generated\b|<auto-?generated|(?:do not|don't|never|should not)(?: \w+)? (?:edit|modify)"
    r"|instead of editing|will be (?:lost|overwritten)"
)
_DEFINITION = lazy_regex(r"\w[\w/.-]*\.(?:proto|sql|x|thrift|fbs|templ|prisma|avsc|g4|y|xsd)\b")


class Header(NamedTuple):
    text: str
    files: frozenset[str]  # the definitions that it names. A script that it names may read any file


def header_of(source: Source) -> Header | None:
    start = source.data[:_START]
    if b"generated" not in start.lower():
        return None
    comments = _LEADING_COMMENTS.match(start.decode("utf-8-sig", "replace"))
    text = comments[0].strip() if comments else ""
    if not (_SAYS_GENERATED.search(text) and _FORBIDS_EDITS.search(text)):
        return None
    return Header(text, frozenset(_DEFINITION.findall(text)))
