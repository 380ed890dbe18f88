"""What the files of a tree export, and which exports a change drops or may alter."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from crewgate.analysis import (
    Import,
    ProjectFacts,
    Unreadable,
)
from crewgate.analysis.code.signatures import Exports
from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.roles import (
    is_entry_point,
    is_test_code,
)
from crewgate.contracts.globs import fixed_start
from crewgate.contracts.policy import Module
from crewgate.pmo.case import Case


class NameInFile(NamedTuple):
    path: str
    name: str


class Exported:
    """Of one tree, through re-exports and `*`."""

    def __init__(self, project: ProjectFacts) -> None:
        self._project = project
        self.of = cache(self._read)
        self.unreadable: dict[str, str] = {}  # the reasons, by path

    def offered(self, path: str, seen: frozenset[str] = frozenset()) -> set[str]:
        """The names that the file means others to import."""
        own = self.of(path)
        imports = ((name, own.names[name].imported) for name in own.passed_on)
        names = own.offered | {
            name for name, imported in imports if imported and self._file(path, imported)
        }
        if not own.is_listed and own.offers_stars:
            names |= self._starred(path, seen)
        return names

    def provides(self, path: str, name: str) -> bool:
        """Whether importers still get the name here."""
        own = self.of(self._holder(path, name))
        if own.is_listed and name not in own.offered:
            return False
        if name in own.names or name in self._starred(path, frozenset()):
            return True
        # A listed name may be a submodule, or come from a third party's `*`.
        submodule = self._file(path, Import(f".{name}", 0)) if own.offers_submodules else None
        unknown = any(not self._file(path, star) for star in own.stars)
        return own.is_listed and (unknown or submodule is not None)

    def origin(
        self, path: str, name: str, seen: frozenset[NameInFile] = frozenset()
    ) -> NameInFile | None:
        """Where it is declared. None: outside the repository."""
        path = self._holder(path, name)
        own, here = self.of(path), NameInFile(path, name)
        if here in seen:
            return None
        if found := own.names.get(name):
            if found.imported is None:
                return NameInFile(path, found.name)
            file = self._file(path, found.imported)
            return self.origin(file, found.name, seen | {here}) if file else None
        files = filter(None, (self._file(path, star) for star in own.stars))
        return next(filter(None, (self.origin(file, name, seen | {here}) for file in files)), None)

    def _holder(self, path: str, name: str) -> str:
        """A name may move between the files that share their names."""
        others = self._project.modules(pack_of(path)).sharing_names_with(path)
        return next((each for each in (path, *others) if name in self.of(each).names), path)

    def _starred(self, path: str, seen: frozenset[str]) -> set[str]:
        names = set()
        for star in self.of(path).stars if path not in seen else ():
            file = self._file(path, star)
            names |= self.offered(file, seen | {path}) if file else {f"* of {star.module}"}
        return names - {"default"}

    def _file(self, path: str, imported: Import) -> str | None:
        return next(iter(self._project.modules(pack_of(path)).files(path, imported)), None)

    def _read(self, path: str) -> Exports:
        file = self._project.file(path)
        try:
            return file.exports if file and file.pack.signatures else Exports()
        except Unreadable as error:
            self.unreadable[path] = error.reason
            return Exports()


class ExportChanges:
    """Of one module."""

    def __init__(self, case: Case, module: Module) -> None:
        self._case = case
        self._module = module
        self._before, self._after = Exported(case.before), Exported(case.after)
        self._paths: list[str] = []

    def add(self, path: str) -> None:
        self._before.of(path)
        self._after.of(path)
        self._paths.append(path)

    @property
    def unreadable(self) -> dict[str, str]:
        return self._before.unreadable | self._after.unreadable

    def dropped(self, paths: Collection[str] | None = None) -> Iterator[NameInFile]:
        """The names that these files offered, and that importers no longer get there."""
        for path in self._paths if paths is None else paths:
            for name in sorted(self._before.offered(path)):
                if not self._after.provides(path, name) and path not in self.unreadable:
                    yield NameInFile(path, name)

    def public_files(self, altered: Collection[tuple[str, str]]) -> list[str]:
        """Those that change, and those that may pass on or inherit from what is altered."""
        paths = [path for path in self._paths if is_public(self._module, path)]
        if not altered:
            return paths
        tree, words = self._case.change.before, {name.encode() for _, name in altered}
        for path in self._module.paths.files_in(tree):
            is_other = path not in self._paths and pack_of(path).signatures
            source = (
                self._case.before.file(path) if is_other and is_public(self._module, path) else None
            )
            if source and (is_entry_point(path) or any(word in source.data for word in words)):
                paths.append(path)
        return paths

    def kept(
        self, paths: Collection[str]
    ) -> Iterator[tuple[NameInFile, NameInFile, NameInFile | None]]:
        """Each export that stays, with where it was declared and where it is now."""
        for path in paths:
            for name in sorted(self._before.offered(path)):
                if (was := self._before.origin(path, name)) and self._after.provides(path, name):
                    yield NameInFile(path, name), was, self._after.origin(path, name)


def is_public(module: Module, path: str) -> bool:
    """Not a test, and with no part of its path inside the module marked as private."""
    starts = (fixed_start(pattern) for pattern in module.paths.included)
    home = max((start for start in starts if path.startswith(start)), key=len, default="")
    inner = path.removeprefix(home).lstrip("/")
    names = [name for name in inner.split("/") if not is_entry_point(name)]
    return not (is_test_code(inner) or any(name[:1] == "_" or name == "internal" for name in names))
