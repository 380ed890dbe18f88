"""The packages that one tree declares and imports. Each answer reads as little as it can."""

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from crewgate.analysis import Source, Unreadable, language_of
from crewgate.analysis.components import COMPONENT_SUFFIXES, script_of
from crewgate.analysis.packages.manifests import is_manifest, read_manifest
from crewgate.analysis.packages.names import ECOSYSTEMS, Ecosystem, Manifest, Need
from crewgate.analysis.packages.needs import apparent_needs, hides_imports, needs
from crewgate.analysis.packages.sources import sources_in
from crewgate.analysis.roles import is_lock_file
from crewgate.pmo.edits import folders_above, source_at
from crewgate.records.change import Snapshot

_USUAL_MANIFESTS = {
    "python": ("pyproject.toml", "requirements.txt", "setup.cfg", "setup.py"),
    "node": ("package.json",),
}


class Inventory:
    def __init__(self, tree: Snapshot) -> None:
        self.tree = tree
        self._manifests: dict[str, Manifest | None] = {}
        self._glances: dict[str, set[str] | None] = {}
        self._needs: dict[str, list[Need]] = {}

    @cached_property
    def paths(self) -> list[str]:
        """Lists the whole tree: for what nothing nearer explains."""
        return [path for path in self.tree.files() if "node_modules/" not in path]

    @cached_property
    def locked_sources(self) -> set[str]:
        found: set[str] = set()
        for path in filter(is_lock_file, self.paths):
            with suppress(Unreadable):
                found |= sources_in(source) if (source := source_at(self.tree, path)) else set()
        return found

    def manifests(self, ecosystem: Ecosystem) -> list[Manifest]:
        return list(self._read(self._manifest_paths, ecosystem))

    def declares(self, packages: set[str], ecosystem: Ecosystem) -> bool:
        return any(_names(it, packages) for it in self.manifests(ecosystem))

    def declares_near(self, path: str, packages: set[str], ecosystem: Ecosystem) -> bool:
        names = _USUAL_MANIFESTS[ecosystem]
        nearby = (posixpath.join(folder, name) for folder in folders_above(path) for name in names)
        return any(_names(it, packages) for it in self._read(nearby, ecosystem))

    def imports(self, packages: set[str], ecosystem: Ecosystem) -> Iterator[Need]:
        for path in self.paths:
            is_component = path.endswith(COMPONENT_SUFFIXES)
            written_for = "node" if is_component else ECOSYSTEMS.get(language_of(path))
            if written_for == ecosystem and self._may_import(path, packages):
                if path not in self._needs:
                    source = self._code(path)
                    self._needs[path] = needs(source) if source else []
                yield from (it for it in self._needs[path] if packages.intersection(it.providers))

    @cached_property
    def _manifest_paths(self) -> list[str]:
        return list(filter(is_manifest, self.paths))

    def _code(self, path: str) -> Source | None:
        source = source_at(self.tree, path)
        return script_of(source) if source else None

    def _may_import(self, path: str, packages: set[str]) -> bool:
        if path not in self._glances:
            source = self._code(path)
            found = apparent_needs(source) if source else []
            is_whole = not (source and hides_imports(source))
            self._glances[path] = {p for it in found for p in it.providers} if is_whole else None
        seen = self._glances[path]
        return seen is None or not seen.isdisjoint(packages)

    def _read(self, paths: Iterable[str], ecosystem: Ecosystem) -> Iterator[Manifest]:
        for path in paths:
            if path not in self._manifests:
                self._manifests[path] = None
                with suppress(Unreadable):  # then it explains nothing
                    source = source_at(self.tree, path)
                    self._manifests[path] = read_manifest(source) if source else None
            manifest = self._manifests[path]
            if manifest and manifest.ecosystem == ecosystem:
                yield manifest


def _names(manifest: Manifest, packages: set[str]) -> bool:
    return not packages.isdisjoint({*manifest.packages, *manifest.local_names, manifest.own_name})
