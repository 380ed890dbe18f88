"""The packages that a source file imports, first at a glance and then for certain."""

import re
from collections.abc import Iterable, Iterator

from crewgate.analysis.facts import Import, Unreadable
from crewgate.analysis.packages.names import ECOSYSTEMS, Need, needs_of
from crewgate.analysis.queries import imports
from crewgate.analysis.source import Source

_PYTHON_STATEMENT = re.compile(
    r"(?:^|[;:])[ \t]*+(?:lazy +)?"
    r"(?:from[ \t]++([\w.]++)[ \t]*+import\b|import[ \t]++)([^#;\n]*)"
)
_PYTHON_INDIRECT = ("import_module", "__import__")
_SPECIFIER = re.compile(r"""(?:from|import|require)\s*+\(?\s*+["'`]([^"'`\n]+)["'`]""")
_SCRIPT_INDIRECT = re.compile(r"[rR]equire\b|import\s*+\(|(?:from|import)\s*+/[/*]")


def apparent_needs(source: Source) -> list[Need]:
    """Without parsing, so with the imports that only a string or a comment holds."""
    text = source.data.decode("utf-8-sig", errors="replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    found = _python_imports(text) if source.language == "python" else _script_imports(text)
    return _needs(source, found)


def hides_imports(source: Source) -> bool:
    """Whether the file may import more than `apparent_needs` sees."""
    text = source.data.decode(errors="replace")
    if source.language != "python":
        return bool(_SCRIPT_INDIRECT.search(text))
    is_continued = "\\\n" in text or "\\\r" in text
    if is_continued and re.search(r"(?m)^[ \t]*+(?:from|import)\b.*\\\r?$", text):
        return True
    return any(word in text for word in _PYTHON_INDIRECT)


def needs(source: Source) -> list[Need]:
    """A file that does not parse is taken at its appearance."""
    try:
        return _needs(source, imports(source))
    except Unreadable:
        return apparent_needs(source)


def _needs(source: Source, found: Iterable[Import]) -> list[Need]:
    return [need for each in found for need in needs_of(each, ECOSYSTEMS[source.language])]


def _python_imports(text: str) -> Iterator[Import]:
    for number, line in enumerate(text.split("\n"), 1):
        for module, listed in _PYTHON_STATEMENT.findall(line) if "import" in line else ():
            names = tuple(re.findall(r"(?:^|,)[\s(]*([\w.]+)", listed))
            if module:
                yield Import(module, number, names, relative=module.startswith("."))
            else:
                yield from (Import(name, number) for name in names)


def _script_imports(text: str) -> Iterator[Import]:
    line, position = 1, 0
    for match in _SPECIFIER.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        yield Import(match[1], line)
