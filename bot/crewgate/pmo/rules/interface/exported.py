"""What the files of one tree export, through re-exports and `*`."""

import posixpath
from typing import NamedTuple

from crewgate.analysis import Import, Source, Unreadable
from crewgate.analysis.signatures import READ_LANGUAGES
from crewgate.analysis.signatures.exports import Exports, exports
from crewgate.pmo.edits import source_at
from crewgate.pmo.rules.imports.locator import Locator, is_entry_point
from crewgate.records.change import Snapshot


class NameInFile(NamedTuple):
    path: str
    name: str


class Exported:
    def __init__(self, tree: Snapshot) -> None:
        self._locator = Locator(tree)
        self._files: dict[str, tuple[str | None, Exports]] = {}
        self.unreadable: dict[str, str] = {}  # the reasons, by path

    def learn(self, path: str, source: Source | None) -> None:
        self._files[path] = None, Exports()
        try:
            if source and source.language in READ_LANGUAGES:
                self._files[path] = source.language, exports(source)
        except Unreadable as error:
            self.unreadable[path] = error.reason

    def offered(self, path: str, seen: frozenset[str] = frozenset()) -> set[str]:
        """The names that the file means others to import."""
        language, own = self._of(path)
        imports = ((name, own.names[name].imported) for name in own.passed_on)
        names = own.offered | {name for name, it in imports if it and self._file(path, it)}
        if not own.is_listed and (language != "python" or is_entry_point(path)):
            names |= self._starred(path, seen)
        return names

    def provides(self, path: str, name: str) -> bool:
        """Whether importers still get the name here."""
        language, own = self._of(self._in_go_package(path, name))
        if own.is_listed and name not in own.offered:
            return False
        if name in own.names or name in self._starred(path, frozenset()):
            return True
        # A listed name may be a submodule, or come from a third party's `*`.
        submodule = self._file(path, Import(f".{name}", 0)) if language == "python" else None
        unknown = any(not self._file(path, star) for star in own.stars)
        return own.is_listed and (unknown or (is_entry_point(path) and submodule is not None))

    def origin(
        self, path: str, name: str, seen: frozenset[NameInFile] = frozenset()
    ) -> NameInFile | None:
        """Where it is declared. None: outside the repository."""
        path = self._in_go_package(path, name)
        own, here = self._of(path)[1], NameInFile(path, name)
        if here in seen:
            return None
        if found := own.names.get(name):
            if found.imported is None:
                return NameInFile(path, found.name)
            file = self._file(path, found.imported)
            return self.origin(file, found.name, seen | {here}) if file else None
        files = filter(None, (self._file(path, star) for star in own.stars))
        return next(filter(None, (self.origin(it, name, seen | {here}) for it in files)), None)

    def _in_go_package(self, path: str, name: str) -> str:
        """Go imports a folder, so a name may move between its files."""
        if not path.endswith(".go") or name in self._of(path)[1].names:
            return path
        files = self._locator.go_package(posixpath.dirname(path))
        return next((file for file in files if name in self._of(file)[1].names), path)

    def _starred(self, path: str, seen: frozenset[str]) -> set[str]:
        names = set()
        for star in self._of(path)[1].stars if path not in seen else ():
            file = self._file(path, star)
            names |= self.offered(file, seen | {path}) if file else {f"* of {star.module}"}
        return names - {"default"}

    def _file(self, path: str, imported: Import) -> str | None:
        return next(iter(self._locator.files(path, self._of(path)[0], imported)), None)

    def _of(self, path: str) -> tuple[str | None, Exports]:
        if path not in self._files:
            self.learn(path, source_at(self._locator.tree, path))
        return self._files[path]
