"""Which code still uses a definition that a change removes. Each language has a file here."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, cast

from crewgate.analysis.facts import Use
from crewgate.analysis.source import Source
from crewgate.base.lazy import load
from crewgate.records.change import Snapshot


class Removal(NamedTuple):
    path: str
    names: frozenset[str]  # apparent ones: the file may still define them in another way
    shared: frozenset[str]  # those of the names that other files can use
    is_deleted: bool


class Trees(NamedTuple):
    before: Snapshot
    after: Snapshot
    read: Callable[[Snapshot, str], Source | None]


class References(Protocol):
    """Made from the Trees, and the removals in one language."""

    def may_use(self, source: Source) -> bool:
        """A test of the text alone."""

    def broken_in(self, source: Source) -> Iterator[tuple[Removal, Use]]:
        """Raises Unreadable."""


class _Language(NamedTuple):
    references: str
    definition: str  # a pattern for a line, whose groups hold the names that it defines
    shared: str = ""  # how such a line starts, if other files can use the names


_SCRIPT = _Language(
    "javascript:ScriptReferences",
    r"(?:export +)?(?:(?:default|declare|abstract|async) +)*"
    r"(?:function[ *]+|(?:class|interface|type|(?:const )?enum|const|let|var) +)([\w$]+)"
    r"|export +(default)\b|(?:module\.)?exports\.([\w$]+) *="
    r"|(?:(?:export|import)(?: type)?(?: [\w$]+,)?|module\.exports *=) *\{([^{}]{0,5000})\}"
    r"|import +(?:type +|\* as )?([\w$]+)"
    r"|[ \t]++(?:(?:public|private|protected|static|async) )*+([\w$]+)\(.*(?:\{|(?<=\())$",
    r"export|module",
)
_CLASS_BASED = _Language(
    "compiled:MemberReferences",
    r"[ \t]*+(?:(?:public|private|protected|internal|static|final|abstract|sealed|async) )++"
    r"(?:[\w<>\[\],.? ]{1,200} (\w+)\(|(?:class|interface|enum|record|struct) (\w+))",
    r"(?!\s*private)",
)
_LANGUAGES = {
    "python": _Language(
        "python:PythonReferences",
        r"[ \t]*+(?:(?:async +)?def|class) +(\w+)|(\w+) *(?::[^=\n]+)?=(?!=)"
        r"|(?:from +\S+ +)?import +(?:\(([^()]{0,5000})\)|(.*))",
        r"(?!\s|import |from )",
    ),
    "typescript": _SCRIPT,
    "javascript": _SCRIPT,
    "go": _Language(
        "compiled:GoReferences",
        r"(?:func|type|var|const) +(\w+)|(?:var|const) \(\n((?:\t.*\n|\n){1,1000})\)",
    ),
    "java": _CLASS_BASED,
    "csharp": _CLASS_BASED,
    "rust": _Language(
        "compiled:MemberReferences",
        r"(?:pub(?:\(\w+\))? +)?(?:(?:async|unsafe|const) +)*"
        r"(?:fn|struct|enum|trait|type|const|static(?: mut)?) +(\w+)",
        "pub",
    ),
}


def apparent_definitions(source: Source) -> set[tuple[str, bool]]:
    """Each name, and whether other files can use it. Unparsed, so some words define nothing."""
    text = source.data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    language = _LANGUAGES[source.language or ""]
    shared = r"\S" if source.path.endswith("__init__.py") else language.shared
    return {
        (name, bool(re.match(shared, match[0])))
        for match in re.finditer(f"(?m)^(?:{language.definition})", text)
        for name in re.findall(r"[\w$]+", " ".join(match.groups("")))
    }


def removal_in(old: Source, new: Source | None) -> Removal | None:
    if old.language not in _LANGUAGES or (new and new.language != old.language):
        return None
    if new and set(old.data.splitlines()) <= set(new.data.splitlines()):
        return None
    lost = apparent_definitions(old) - (apparent_definitions(new) if new else set())
    names = frozenset(name for name, _ in lost)
    shared = frozenset(name for name, is_shared in lost if is_shared)
    return Removal(old.path, names, shared, is_deleted=not new) if names or not new else None


def family_of(language: str | None) -> str | None:
    """Languages of one family can use each other's definitions."""
    return "typescript" if language == "javascript" else language


def references(family: str, trees: Trees, removals: Sequence[Removal]) -> References:
    return cast(References, load(__name__, _LANGUAGES[family].references)(trees, removals))
