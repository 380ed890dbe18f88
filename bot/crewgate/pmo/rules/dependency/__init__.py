"""DEPENDENCY: an agent brings in a package that the base neither declares nor imports."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from crewgate.analysis import Source, Unreadable
from crewgate.analysis.artifacts import artifact_of
from crewgate.analysis.components import script_of
from crewgate.analysis.packages.manifests import INLINE_METADATA, is_manifest, read_manifest
from crewgate.analysis.packages.names import ECOSYSTEMS, Ecosystem, Manifest, Need, likely_providers
from crewgate.analysis.packages.needs import apparent_needs, hides_imports, needs
from crewgate.analysis.packages.providers import other_providers
from crewgate.analysis.packages.sources import names_sources, sources_in
from crewgate.analysis.packages.versions import major_downgrade
from crewgate.analysis.settings import line_with
from crewgate.base.text import digest, one_line
from crewgate.pmo.case import Case
from crewgate.pmo.edits import Edit
from crewgate.pmo.findings import built_in
from crewgate.pmo.rules.dependency.first_party import FirstParty
from crewgate.pmo.rules.dependency.inventory import Inventory
from crewgate.records.base import Status
from crewgate.records.verdict import Finding


class _Declared(NamedTuple):
    path: str
    line: int | None
    ecosystem: Ecosystem
    package: str


class Dependencies:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._base = Inventory(case.change.before)
        self._head = Inventory(case.change.after)
        self._declared: list[_Declared] = []
        self._imported: list[tuple[str, Ecosystem, Need]] = []
        self._found: list[Finding] = []
        self._old_sources: set[str] = set()
        self._new_sources: dict[str, str] = {}  # each with the first file that names it

    def read(self, edit: Edit) -> None:
        if not edit.agent or artifact_of(edit.path):  # ARTIFACT answers for that
            return
        if names_sources(edit.path):
            self._read_sources(edit)
        if not edit.new:
            return
        old, new = edit.old and script_of(edit.old), script_of(edit.new)
        is_script = edit.new.language == "python" and INLINE_METADATA in edit.new.data
        if is_script or is_manifest(edit.path):
            self._read_manifest(edit, edit.new)
        if ecosystem := ECOSYSTEMS.get(new.language):
            self._read_imports(edit.path, old, new, ecosystem)

    def findings(self) -> Iterator[Finding]:
        yield from self._found
        for address, path in sorted(self._new_sources.items()):
            if address not in self._old_sources and not self._is_host_in_use(address):
                yield _new_source(self._case, address, path)
        for path, line, ecosystem, package in self._declared:
            is_known = self._is_known(ecosystem, {package}, {package})
            if not is_known and not self._is_member(ecosystem, package):
                yield self._finding(package, "declares", path, line)
        declared = {each.package for each in self._declared}
        reported = set()
        for path, ecosystem, need in self._imported:
            providers = self._providers(need, ecosystem)
            # One decision covers the declaration and the import, under the declared name.
            package = min(providers & declared, default=need.package)
            key = (package, self._case.agent_of(path))
            if key in reported or any(it.anywhere(need, ecosystem) for it in self._first_parties):
                continue
            if not self._is_known(ecosystem, providers, set(need.providers)):
                reported.add(key)
                yield self._finding(package, "imports", path, need.line)

    @cached_property
    def _first_parties(self) -> list[FirstParty]:
        return [FirstParty(self._head), FirstParty(self._base)]

    def _read_sources(self, edit: Edit) -> None:
        # A manifest that cannot be read has its own finding, and no installer takes the others.
        with suppress(Unreadable):
            self._old_sources |= sources_in(edit.old) if edit.old else set()
        with suppress(Unreadable):
            for address in sources_in(edit.new) if edit.new else ():
                self._new_sources.setdefault(address, edit.path)

    def _is_host_in_use(self, address: str) -> bool:
        """As when one more folder of a project gets a lock file."""
        return "/" not in address and address in self._base.locked_sources

    def _read_manifest(self, edit: Edit, new: Source) -> None:
        was = None
        with suppress(Unreadable):
            was = read_manifest(edit.old) if edit.old else None
        try:
            manifest = read_manifest(new)
        except Unreadable as error:
            self._found.append(_unreadable(edit, error))
            return
        for package in sorted(manifest.packages - (was.packages if was else set())):
            line = _line(new, package)
            self._declared.append(_Declared(edit.path, line, manifest.ecosystem, package))
        if was:
            self._found += _downgrades(edit, new, was, manifest)

    def _providers(self, need: Need, ecosystem: Ecosystem) -> set[str]:
        return likely_providers(need, ecosystem) | other_providers(need, ecosystem)

    def _read_imports(
        self, path: str, old: Source | None, new: Source, ecosystem: Ecosystem
    ) -> None:
        def is_unexplained(need: Need) -> bool:
            if self._first_parties[0].near(path, need, ecosystem):
                return False
            return not self._base.declares_near(path, self._providers(need, ecosystem), ecosystem)

        if not (hides_imports(new) or any(map(is_unexplained, apparent_needs(new)))):
            return
        found = list(filter(is_unexplained, needs(new)))
        if found and old and old.language == new.language:
            had = {need.package for need in needs(old)}
            found = [need for need in found if need.package not in had]
        self._imported += [(path, ecosystem, need) for need in found]

    def _is_known(self, ecosystem: Ecosystem, declared_as: set[str], packages: set[str]) -> bool:
        if self._base.declares(declared_as, ecosystem):
            return True
        own = self._first_parties[1]
        imported = self._base.imports(packages, ecosystem)
        return any(not own.anywhere(need, ecosystem) for need in imported)

    def _is_member(self, ecosystem: Ecosystem, package: str) -> bool:
        """Only a workspace keeps an installer from asking the registry for a name."""
        manifests = self._head.manifests(ecosystem)
        is_workspace = any(it.has_workspaces for it in manifests)
        if is_workspace or self._case.change.after.entry("pnpm-workspace.yaml"):
            return any(it.own_name == package for it in manifests)
        return False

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
            agent=self._case.agent_of(path),
            about=name,
        )


def _line(manifest: Source, package: str) -> int | None:
    with suppress(Unreadable):
        # Maven writes the two halves of a name apart.
        return line_with(manifest, package) or line_with(manifest, package.rpartition(":")[2])
    return None


def _downgrades(edit: Edit, new: Source, was: Manifest, now: Manifest) -> Iterator[Finding]:
    for package in sorted(was.packages & now.packages):
        versions = was.versions.get(package, ""), now.versions.get(package, "")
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
