"""DEPENDENCY: an agent brings in a package that the base neither declares nor imports."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from crewgate.analysis import (
    Facts,
    ProjectFacts,
    Unreadable,
)
from crewgate.analysis.files.languages import pack_named
from crewgate.analysis.files.roles import (
    artifact_of,
)
from crewgate.analysis.inventory import Inventory, needs_in
from crewgate.analysis.packages.names import LANGUAGE_OF, Ecosystem, Manifest, Need, providers_of
from crewgate.analysis.packages.paths import INLINE_METADATA, is_manifest, names_sources
from crewgate.analysis.packages.versions import major_downgrade
from crewgate.base.text import digest, one_line
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit, FileRule
from crewgate.pmo.findings import built_in
from crewgate.records.base import Status
from crewgate.records.verdict import Finding


class _Declared(NamedTuple):
    path: str
    line: int | None
    ecosystem: Ecosystem
    package: str


class _Imported(NamedTuple):
    path: str
    need: Need


class _Address(NamedTuple):
    path: str
    address: str
    is_new: bool


_Note = Finding | _Declared | _Imported | _Address


class Dependencies(FileRule[_Note]):
    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self._base, self._head = Inventory(case.before), Inventory(case.after)

    def read(self, edit: Edit) -> Iterator[_Note]:
        if not edit.agent or artifact_of(edit.path):  # ARTIFACT answers for that
            return
        for side, is_new in (
            ((edit.old, False), (edit.new, True)) if names_sources(edit.path) else ()
        ):
            # A manifest that cannot be read has its own finding, and no installer takes the others.
            with suppress(Unreadable):
                addresses = side.package_sources if side else ()
                yield from (_Address(edit.path, address, is_new) for address in addresses)
        if not edit.new:
            return
        ecosystem = edit.new.pack.modules.ecosystem
        if is_manifest(edit.path) or (ecosystem and INLINE_METADATA in edit.new.data):
            yield from _of_manifest(edit, edit.new, self._base)
        if ecosystem:
            needs = self._new_needs(edit, edit.new.script, ecosystem)
            yield from (_Imported(edit.path, need) for need in needs)

    def findings(self, notes: list[_Note]) -> Iterator[Finding]:
        yield from (note for note in notes if isinstance(note, Finding))
        yield from self._new_addresses([note for note in notes if isinstance(note, _Address)])
        declared = [note for note in notes if isinstance(note, _Declared)]
        for path, line, ecosystem, package in declared:
            is_known = self._is_known(path, ecosystem, {package}, {package})
            if not is_known and not self._is_member(ecosystem, package):
                yield self._finding(package, "declares", path, line)
        imported = [note for note in notes if isinstance(note, _Imported)]
        yield from self._new_imports(imported, {each.package for each in declared})

    def _new_imports(self, notes: list[_Imported], declared: set[str]) -> Iterator[Finding]:
        reported = set()
        for path, need in notes:
            providers = providers_of(need)
            # One decision covers the declaration and the import, under the declared name.
            package = min(providers & declared, default=need.package)
            key = (package, self.case.agent_of(path))
            if key in reported or _is_own(self.case.before, need):
                continue
            is_known = self._is_known(path, need.ecosystem, providers, set(need.providers))
            is_known = is_known or self._base.brings(providers, need.ecosystem)
            if not (is_known or _is_own(self.case.after, need)):
                reported.add(key)
                yield self._finding(package, "imports", path, need.line)

    def _new_needs(self, edit: Edit, new: Facts, ecosystem: Ecosystem) -> list[Need]:
        """Those that nothing near the file explains. It is parsed only if it seems to have some."""
        modules = self.case.after.modules(new.pack)

        def is_unexplained(need: Need) -> bool:
            return not (
                modules.is_own_near(edit.path, need.module)
                or self._base.declares_near(edit.path, providers_of(need), ecosystem)
            )

        if not (new.hides_imports or any(map(is_unexplained, new.apparent_needs))):
            return []
        found = list(filter(is_unexplained, needs_in(new)))
        had = {need.package for need in needs_in(edit.old.script)} if found and edit.old else ()
        return [need for need in found if need.package not in had]

    def _new_addresses(self, notes: list[_Address]) -> Iterator[Finding]:
        old = {note.address for note in notes if not note.is_new}
        first_paths = {note.address: note.path for note in reversed(notes) if note.is_new}
        for address, path in sorted(first_paths.items()):
            if address not in old and not self._is_host_in_use(address):
                yield _new_source(self.case, address, path)

    def _is_host_in_use(self, address: str) -> bool:
        """As when one more folder of a project gets a lock file."""
        return "/" not in address and address in self._base.locked_sources

    def _is_known(
        self, path: str, ecosystem: Ecosystem, declared_as: set[str], packages: set[str]
    ) -> bool:
        return self._base.declares(declared_as, ecosystem) or any(
            not _is_own(self.case.before, need)
            for need in self._base.imports(packages, ecosystem, path)
        )

    def _is_member(self, ecosystem: Ecosystem, package: str) -> bool:
        """Only a workspace keeps an installer from asking the registry for a name."""
        manifests = self._head.manifests(ecosystem)
        is_workspace = any(manifest.has_workspaces for manifest in manifests)
        return is_workspace and any(manifest.own_name == package for manifest in manifests)

    def _finding(self, package: str, verb: str, path: str, line: int | None) -> Finding:
        name = one_line(package, 214)
        return built_in(
            "DEPENDENCY",
            Status.ESCALADE,
            f"{path} {verb} {name}, a package that the base neither declares nor imports",
            f"check that {name} exists, is the package meant and is wanted, then approve it; "
            f"or reject it, so that {path} does without",
            path=path,
            line=line,
            agent=self.case.agent_of(path),
            about=name,
        )


def _is_own(project: ProjectFacts, need: Need) -> bool:
    return project.modules(pack_named(LANGUAGE_OF[need.ecosystem])).is_own(need.module)


def _of_manifest(edit: Edit, new: Facts, base: Inventory) -> Iterator[_Note]:
    was = None
    with suppress(Unreadable):
        was = edit.old.manifest if edit.old else None
    try:
        now = new.manifest
    except Unreadable as error:
        yield _unreadable(edit, error)
        return
    for package in sorted(now.packages - (was.packages if was else set())):
        yield _Declared(edit.path, _line(new, package), now.ecosystem, package)
    yield from _downgrades(edit, new, _versions_before(was, now, base), now)


def _line(manifest: Facts, package: str) -> int | None:
    # Maven writes the two halves of a name apart.
    return manifest.line_with(package) or manifest.line_with(package.rpartition(":")[2])


def _versions_before(was: Manifest | None, now: Manifest, base: Inventory) -> dict[str, str]:
    """A new entry in a catalog or an override stands for what the other manifests asked for."""
    versions = dict(was.versions) if was else {}
    for package in now.versions.keys() - now.packages - versions.keys():
        asked = (each.versions.get(package) for each in base.manifests(now.ecosystem))
        versions[package] = " || ".join(filter(None, asked))
    return versions


def _downgrades(edit: Edit, new: Facts, were: dict[str, str], now: Manifest) -> Iterator[Finding]:
    for package in sorted(were.keys() & now.versions.keys()):
        versions = were[package], now.versions[package]
        if versions[0] != versions[1] and (majors := major_downgrade(*versions)):
            name = one_line(package, 214)
            yield built_in(
                "DEPENDENCY",
                Status.ESCALADE,
                f"{edit.path} takes {name} back from version {majors[0]} to {majors[1]}",
                f"approve it if the older {name} is wanted; or reject it, so that {edit.path} "
                f"keeps version {majors[0]}",
                path=edit.path,
                line=_line(new, package),
                agent=edit.agent,
                about=f"{name} back to version {majors[1]}",
            )


def _new_source(case: Case, address: str, path: str) -> Finding:
    shown = one_line(address, 200)
    if address.startswith(("..", "/", "~")) or address[1:2] == ":":
        shown = f"the folder {shown}, outside the repository"
    return built_in(
        "DEPENDENCY",
        Status.ESCALADE,
        f"{path} takes packages from {shown}, which it did not before",
        f"approve it if you trust {shown}; or reject it, so that {path} does without",
        path=path,
        agent=case.agent_of(path),
        about=f"from {shown}",
    )


def _unreadable(edit: Edit, error: Unreadable) -> Finding:
    return built_in(
        "DEPENDENCY",
        Status.ESCALADE,
        f"the packages that {edit.path} declares cannot be told: {error.reason}",
        f"read {edit.path} for new packages, then approve it; or reject it to have it mended",
        path=edit.path,
        line=error.line,
        agent=edit.agent,
        about=f"unreadable manifest {digest(edit.file)[:12]}",
    )
