"""The packages that one tree declares and imports. Each answer reads as little as it can."""

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property

from crewgate.analysis.facts import Facts
from crewgate.analysis.files.languages import pack_of
from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.roles import is_lock_file
from crewgate.analysis.files.source import folders_above
from crewgate.analysis.packages.names import Ecosystem, Manifest, Need, needs_of
from crewgate.analysis.packages.paths import USUAL_MANIFESTS, is_manifest
from crewgate.analysis.project import ProjectFacts


class Inventory:
    def __init__(self, project: ProjectFacts) -> None:
        self._project = project
        self._manifest = cache(self._read_manifest)
        self._near = cache(self._manifests_near)
        self._glance = cache(self._read_glance)
        self._parsed: set[str] = set()
        self._by_package: dict[str, list[Need]] = {}  # of the files that were parsed so far
        self._is_all_read = False

    @cached_property
    def locked_sources(self) -> set[str]:
        found: set[str] = set()
        for file in filter(None, map(self._project.file, filter(is_lock_file, self._paths))):
            with suppress(Unreadable):
                found |= file.package_sources
        return found

    def manifests(self, ecosystem: Ecosystem) -> list[Manifest]:
        return self._read(self._manifest_paths, ecosystem)

    def declares(self, packages: set[str], ecosystem: Ecosystem) -> bool:
        return any(_names(each, packages) for each in self.manifests(ecosystem))

    def brings(self, packages: set[str], ecosystem: Ecosystem) -> bool:
        return any(packages & each.brought for each in self.manifests(ecosystem))

    def declares_near(self, path: str, packages: set[str], ecosystem: Ecosystem) -> bool:
        return any(
            _names(each, packages) for each in self._near(posixpath.dirname(path), ecosystem)
        )

    def imports(self, packages: set[str], ecosystem: Ecosystem, near: str) -> Iterator[Need]:
        """One is usually enough, so first those in files that are `near` and spell a name."""
        for package in packages:
            yield from (
                each for each in self._by_package.get(package, ()) if each.ecosystem == ecosystem
            )
        words = [package.encode() for package in packages]
        for path in () if self._is_all_read else self._nearest_first(near):
            is_source = pack_of(path).modules.ecosystem == ecosystem
            file = self._project.file(path) if is_source else None
            if file and any(word in file.data for word in words):
                yield from self._imports_in(path, packages)
        self._is_all_read = True  # from here on, each file's glance is kept
        for path in self._paths:
            if pack_of(path).modules.ecosystem == ecosystem:
                yield from self._imports_in(path, packages)

    def _nearest_first(self, path: str) -> Iterator[str]:
        seen = "/"
        for folder in folders_above(path):
            start = f"{folder}/" if folder else ""
            yield from (
                each for each in self._paths if each.startswith(start) and not each.startswith(seen)
            )
            seen = start

    def _imports_in(self, path: str, packages: set[str]) -> Iterator[Need]:
        """None if the file was parsed before: those are in `_by_package`."""
        seen = self._glance(path)
        if path in self._parsed or not (seen is None or seen & packages):
            return
        self._parsed.add(path)
        needs = needs_in(file.script) if (file := self._project.file(path)) else []
        for need in needs:
            for package in need.providers:
                self._by_package.setdefault(package, []).append(need)
        yield from (need for need in needs if packages.intersection(need.providers))

    @cached_property
    def _paths(self) -> list[str]:
        """Lists the whole tree: for what nothing nearer explains."""
        return [path for path in self._project.tree.files() if "node_modules/" not in path]

    @cached_property
    def _manifest_paths(self) -> list[str]:
        return list(filter(is_manifest, self._paths))

    def _manifests_near(self, folder: str, ecosystem: Ecosystem) -> list[Manifest]:
        above, names = folders_above(posixpath.join(folder, "_")), USUAL_MANIFESTS[ecosystem]
        return self._read(
            (posixpath.join(each, name) for each in above for name in names), ecosystem
        )

    def _read(self, paths: Iterable[str], ecosystem: Ecosystem) -> list[Manifest]:
        return [each for each in map(self._manifest, paths) if each and each.ecosystem == ecosystem]

    def _read_manifest(self, path: str) -> Manifest | None:
        with suppress(Unreadable):  # then it explains nothing
            return file.manifest if (file := self._project.file(path)) else None
        return None

    def _read_glance(self, path: str) -> set[str] | None:
        """All the packages that the file may import. None if only parsing can tell."""
        file = self._project.file(path)
        if file is None or (file := file.script).hides_imports:
            return None
        return {package for need in file.apparent_needs for package in need.providers}


def needs_in(file: Facts) -> list[Need]:
    """A file that does not parse is taken at its appearance."""
    ecosystem = file.pack.modules.ecosystem
    try:
        return (
            [need for each in file.imports for need in needs_of(each, ecosystem)]
            if ecosystem
            else []
        )
    except Unreadable:
        return file.apparent_needs


def _names(manifest: Manifest, packages: set[str]) -> bool:
    known = (manifest.packages, manifest.local_names, [manifest.own_name])
    return not all(map(packages.isdisjoint, known))
