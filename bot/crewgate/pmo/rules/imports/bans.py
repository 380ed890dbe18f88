"""The modules that an `imports` check names, however it spells them and the code does."""

import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from crewgate import analysis
from crewgate.analysis import Import, Source, Use
from crewgate.contracts.spelling import composed
from crewgate.pmo.rules.imports.locator import SCRIPTS, Locator

_ALL_BELOW = re.compile(r"(?<=.)(?:(?:[./]|::)\*+|/\.\.\.)*[./]?$")
_SEPARATOR = re.compile(r"::|[./]")
_SOURCE_ROOT = re.compile(r"(?:.*/)?src/(?:\w+/(?:java|kotlin)/)?")
_FILE_ENDINGS = {
    "python": r"(?:[./]__init__)?(?:\.pyi?)?$",
    "go": r"/[^/]+\.go$",
    "java": r"\.java$",
    "rust": r"(?:/(?:mod|lib))?\.rs$",
    "csharp": r"\.cs$",
}


class _Spellings(NamedTuple):
    others: list[str]  # exact names that the contract does not have as they are
    any_of: re.Pattern[str]  # every spelling, with a slash after each of its parts


class Bans:
    def __init__(self, locator: Locator, written: Sequence[str]) -> None:
        self._locator = locator
        self._written = written
        self._has_wildcard = any("*" in _ALL_BELOW.sub("", name) for name in written)
        self._spellings = cache(self._spell)

    def _as_written(self, source: Source) -> list[Use]:
        roots = self._locator.roots(posixpath.dirname(source.path))
        return analysis.forbidden_imports(source, self._written, roots)

    def uses(self, source: Source) -> list[Use]:
        found, folder = self._as_written(source), posixpath.dirname(source.path)
        more = []
        if others := self._spellings(folder, source.language).others:
            more += analysis.forbidden_imports(source, others, self._locator.roots(folder))
        if self._has_wildcard or source.language in SCRIPTS:
            for imported in analysis.imports(source):
                if name := self.name_of(source.path, source.language, imported):
                    more.append(Use(name, imported.line, imported.module))
        for use in more:
            if all(use.line != known.line for known in found):
                found.append(use)
        return sorted(found, key=lambda use: use.line)

    def name_of(self, importer: str, language: str | None, imported: Import) -> str | None:
        """The forbidden name that this import is of, if any."""
        is_banned = self._spellings(posixpath.dirname(importer), language).any_of.match
        names = [] if imported.type_only else self._locator.names(importer, language, imported)
        return next((name for name in names if is_banned(_slashed(name))), None)

    def named_part(self, path: str) -> str | None:
        """The file, or the folder above it, that the check names."""
        stem, language = posixpath.splitext(path)[0], analysis.language_of(path)
        found = self._spellings(posixpath.dirname(path), language).any_of.match(_slashed(stem))
        ends = [end.start() for end in _SEPARATOR.finditer(f"{stem}/")]
        part = stem[: ends[found[0].count("/") - 1]] if found else None
        return path if part == stem else part

    def _spell(self, folder: str, language: str | None) -> _Spellings:
        names: dict[str, None] = {}
        for written in self._written:
            name = _ALL_BELOW.sub("", written.replace("\\", "/").removeprefix("./").lstrip("/"))
            if language in SCRIPTS:
                names |= dict.fromkeys(self._in_scripts(name, folder))
                continue
            name = re.sub(_FILE_ENDINGS.get(language or "", "$"), "", name, count=1)
            if language == "python":
                names |= dict.fromkeys(self._in_python(name.replace(".", "/"), folder))
            else:
                names |= dict.fromkeys(self._in_compiled(name, folder, language))
        others = [it for it in names if it and "*" not in it and it not in self._written]
        # A Go package is imported with the whole path of go.mod before it.
        start = r"(?:.*/)?" if language == "go" else ""
        any_of = re.compile(f"{start}(?:{'|'.join(map(_expression, names))})")
        return _Spellings([] if language in SCRIPTS else others, any_of)

    def _in_python(self, path: str, folder: str) -> Iterator[str]:
        names, tree, top = [path], self._locator.tree, path.partition("/")[0]
        own_roots = self._locator.roots(path.partition("*")[0].rstrip("/"))
        for root in filter(None, {*self._locator.roots(folder), *own_roots}):
            if path.startswith(f"{root}/"):
                inner = path.removeprefix(f"{root}/")
                # `src/logging` is not what `import logging` finds.
                names += [] if inner.partition("/")[0] in sys.stdlib_module_names else [inner]
            elif "*" in top or tree.entry(f"{root}/{top}") or tree.entry(f"{root}/{top}.py"):
                names.append(f"{root}/{path}")
        return (name.replace("/", ".") for name in sorted(names))

    def _in_scripts(self, name: str, folder: str) -> Iterator[str]:
        from crewgate.analysis.javascript.imports import bare

        yield bare(name)
        for root in filter(None, self._locator.roots(folder)):
            yield posixpath.join(root, bare(name))
        fixed, star, rest = name.partition("/*")
        if path := self._locator.aliases.folder(fixed, f"{folder}/_".lstrip("/")):
            yield bare(path) + star + rest

    def _in_compiled(self, name: str, folder: str, language: str | None) -> Iterator[str]:
        yield name
        if language == "go":
            for path in (name, posixpath.join(self._locator.go_module(folder)[0], name)):
                home, module = self._locator.go_module(path)
                if module and self._locator.tree.entry(path):
                    yield posixpath.join(module, path.removeprefix(home).lstrip("/")).rstrip("/")
        elif root := _SOURCE_ROOT.match(f"{name}/"):
            inner = name[root.end() :]
            if language == "rust":
                is_own = f"{folder}/".startswith(root[0])
                crate = posixpath.basename(root[0].removesuffix("src/").rstrip("/"))
                inner = f"{'crate' if is_own else crate.replace('-', '_')}/{inner}".rstrip("/")
            yield inner or name
        elif language == "rust" and "/" in name and self._locator.tree.entry(f"{name}/Cargo.toml"):
            yield posixpath.basename(name).replace("-", "_")


def _slashed(name: str) -> str:
    return _SEPARATOR.sub("/", composed(name)) + "/"


def _expression(name: str) -> str:
    """`*` stands for any text in one part of a name, and `**` for any number of parts."""
    escaped = re.escape(re.sub(r"\*{3,}", "**", _slashed(name)))
    return escaped.replace(r"\*\*/", "(?:.*/)?").replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
