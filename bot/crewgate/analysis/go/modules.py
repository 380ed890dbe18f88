"""Go's packages: each is a folder, named after the go.mod above it."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from crewgate.analysis.code.modules import Modules
from crewgate.analysis.files.model import Import
from crewgate.analysis.files.packs import Pack
from crewgate.analysis.files.source import folders_above, source_at
from crewgate.records.change import Snapshot


class GoModules(Modules):
    finds_files = True
    before_a_name = r"(?:.*/)?"

    def __init__(self, tree: Snapshot, pack: Pack) -> None:
        super().__init__(tree, pack)
        self._module_above = cache(self._read_module)

    def files(self, importer: str, imported: Import) -> list[str]:
        home, module = self._module_above(posixpath.dirname(importer))
        if not (module and f"{imported.module}/".startswith(f"{module}/")):
            return []
        return self.files_in(f"{home}{imported.module.removeprefix(module)}".strip("/"))

    def spellings(self, name: str, folder: str) -> Iterator[str]:
        name = self.without_ending(name)
        yield name
        for path in (name, posixpath.join(self._module_above(folder)[0], name)):
            if self.tree.entry(path) and (package := self.package_in(path)):
                yield package

    def package_in(self, folder: str) -> str | None:
        """Its import path."""
        home, module = self._module_above(folder)
        inner = folder.removeprefix(home).lstrip("/")
        return posixpath.join(module, inner).rstrip("/") if module else None

    def _read_module(self, folder: str) -> tuple[str, str]:
        """The folder of the go.mod above, and the path that it declares."""
        for above in folders_above(posixpath.join(folder, "_")):
            source = source_at(self.tree, posixpath.join(above, "go.mod"))
            if source and (declared := re.search(r'(?m)^module\s+"?([^\s"]+)', source.plain)):
                return above, declared[1]
        return "", ""
