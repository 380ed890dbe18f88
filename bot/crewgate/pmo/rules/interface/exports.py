"""Exports that a change drops, and under `interfaces: public` those that it may alter."""

from collections.abc import Collection, Iterator

from crewgate.analysis import Source, language_of
from crewgate.analysis.roles import is_test_code
from crewgate.analysis.signatures import READ_LANGUAGES
from crewgate.contracts.globs import fixed_start
from crewgate.contracts.policy import Module
from crewgate.pmo.case import Case
from crewgate.pmo.edits import source_at
from crewgate.pmo.rules.imports.locator import is_entry_point
from crewgate.pmo.rules.interface.exported import Exported, NameInFile


class ExportChanges:
    """Of one module."""

    def __init__(self, case: Case, module: Module) -> None:
        self._case = case
        self._module = module
        self._before, self._after = Exported(case.change.before), Exported(case.change.after)
        self._paths: list[str] = []

    def read(self, old: Source, new: Source | None) -> None:
        self._before.learn(old.path, old)
        self._after.learn(old.path, new)
        self._paths.append(old.path)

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
            is_other = path not in self._paths and language_of(path) in READ_LANGUAGES
            source = source_at(tree, path) if is_other and is_public(self._module, path) else None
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
    names = [name for name in inner.split("/") if not name.startswith("__init__.")]
    return not (is_test_code(inner) or any(it[:1] == "_" or it == "internal" for it in names))
