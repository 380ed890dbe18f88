"""The modules that an `imports` check names, however it spells them and the code does."""

import posixpath
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from crewgate.analysis import (
    Facts,
    Import,
    ProjectFacts,
    Use,
)
from crewgate.analysis.code.modules import Modules
from crewgate.analysis.files.languages import pack_of
from crewgate.base.lazy import lazy_regex
from crewgate.contracts.spelling import composed

_ALL_BELOW = lazy_regex(r"(?<=.)(?:(?:[./]|::)\*+|/\.\.\.)*[./]?$")
_SEPARATOR = lazy_regex(r"::|[./]")


class _Spellings(NamedTuple):
    others: list[str]  # exact names that the contract does not have as they are
    any_of: re.Pattern[str]  # every spelling, with a slash after each of its parts


class Bans:
    def __init__(self, project: ProjectFacts, written: Sequence[str]) -> None:
        self._project = project
        self._written = written
        self._has_wildcard = any("*" in _ALL_BELOW.sub("", name) for name in written)
        self._spellings = cache(self._spell)

    def uses(self, file: Facts) -> list[Use]:
        modules, folder = self._project.modules(file.pack), posixpath.dirname(file.path)
        found, more = file.imports_of(self._written, modules.roots(folder)), []
        if others := self._spellings(folder, modules).others:
            more += file.imports_of(others, modules.roots(folder))
        for imported in file.imports if self._has_wildcard or modules.has_aliases else ():
            if name := self.name_of(file.path, modules, imported):
                more.append(Use(name, imported.line, imported.module))
        by_line = {use.line: use for use in reversed(more)}
        known = {use.line for use in found}
        found = [*found, *(use for line, use in by_line.items() if line not in known)]
        return sorted(found, key=lambda use: use.line)

    def name_of(self, importer: str, modules: Modules, imported: Import) -> str | None:
        """The forbidden name that this import is of, if any."""
        is_banned = self._spellings(posixpath.dirname(importer), modules).any_of.match
        names = [] if imported.type_only else modules.names(importer, imported)
        return next((name for name in names if is_banned(_slashed(name))), None)

    def named_part(self, path: str) -> str | None:
        """The file, or the folder above it, that the check names."""
        stem, modules = posixpath.splitext(path)[0], self._project.modules(pack_of(path))
        found = self._spellings(posixpath.dirname(path), modules).any_of.match(_slashed(stem))
        ends = [end.start() for end in _SEPARATOR.finditer(f"{stem}/")]
        part = stem[: ends[found[0].count("/") - 1]] if found else None
        return path if part == stem else part

    def _spell(self, folder: str, modules: Modules) -> _Spellings:
        names: dict[str, None] = {}
        for written in self._written:
            name = _ALL_BELOW.sub("", written.replace("\\", "/").removeprefix("./").lstrip("/"))
            names |= dict.fromkeys(modules.spellings(name, folder))
        exact = [name for name in names if name and "*" not in name and name not in self._written]
        any_of = re.compile(f"{modules.before_a_name}(?:{'|'.join(map(_expression, names))})")
        return _Spellings([] if modules.has_aliases else exact, any_of)


def _slashed(name: str) -> str:
    return _SEPARATOR.sub("/", composed(name)) + "/"


def _expression(name: str) -> str:
    """`*` stands for any text in one part of a name, and `**` for any number of parts."""
    escaped = re.escape(re.sub(r"\*{3,}", "**", _slashed(name)))
    return escaped.replace(r"\*\*/", "(?:.*/)?").replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
