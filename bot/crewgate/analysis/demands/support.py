"""The other files of a tree that a file of tests draws on: helpers, fixtures and base classes."""

import posixpath
import re
from contextlib import suppress
from functools import cache

from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.roles import is_test_code, module_name
from crewgate.analysis.files.source import Source, folders_above, source_at
from crewgate.analysis.project import ProjectFacts

_DEFINED = re.compile(
    r"\n(?:[a-z]+ ){0,3}(?:def|func|function|fun|class|struct|object|type|var|const|let|val) (\w+)"
    r"|\n\t?(\w+)(?: ?= |\(\) *\{)"
)
_FOR_TESTS = re.compile(r"(?i)(?:^|[/_.-])test(?:s|ing|[_-]?(?:utils?|helpers?|support))?[/_.-]")


class Suites:
    def __init__(self, project: ProjectFacts) -> None:
        self._project = project
        self.source = cache(lambda path: source_at(project.tree, path))
        self._words = cache(self._words_of)
        self._by_name = cache(self._index)
        self._ambient = cache(self._ambient_of)
        self.defining = cache(self._defining)
        self.support_of = cache(self._support_of)

    def _defining(self, path: str, name: str) -> list[Source]:
        """Without a name, those that serve it unasked."""
        paths = self._by_name(path).get(name, []) if name else self._ambient(path)
        return list(filter(None, map(self.source, paths)))

    def _index(self, path: str) -> dict[str, list[str]]:
        """By the names that they may define, so that none is parsed for one that it only uses."""
        found: dict[str, list[str]] = {}
        for each in self.support_of(path, False):
            for name in self._words(each):
                found.setdefault(name, []).append(each)
        return found

    def _words_of(self, path: str) -> set[str]:
        source = self.source(path)
        return {
            module_name(path),
            *map("".join, _DEFINED.findall(f"\n{source.plain}") if source else ()),
        }

    def _ambient_of(self, path: str) -> list[str]:
        rules = pack_of(path).tests
        names = rules.support if rules else []
        paths = (posixpath.join(folder, name) for folder in folders_above(path) for name in names)
        return [each for each in paths if each != path and self._project.tree.entry(each)]

    def _support_of(self, path: str, with_ambient: bool = True) -> list[str]:
        pack, file = pack_of(path), self._project.file(path)
        assert pack.tests
        folder, stems, found = posixpath.dirname(path), set(), []
        with suppress(Unreadable):
            for imported in file.imports if file else ():
                found += self._project.modules(pack).files(path, imported)
                stems |= {re.split(r"[./\\]", imported.module)[-1], *imported.names}
        for each in self._project.tree.files(folder):
            is_beside = posixpath.dirname(each) == folder
            if (is_beside and pack.tests.shares_folder) or module_name(each) in stems:
                found.append(each)
        if with_ambient or not pack.tests.explicit_self:
            found += self._ambient(path)
        own = (each for each in dict.fromkeys(found) if pack_of(each).family == pack.family)
        return [each for each in own if each != path and serves_tests(each)]


def serves_tests(path: str) -> bool:
    return bool(pack_of(path).tests and (is_test_code(path) or _FOR_TESTS.search(path)))
