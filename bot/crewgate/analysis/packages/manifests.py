"""What a manifest declares."""

from typing import Any

from crewgate.analysis.files.settings import at, read_json, read_toml, read_yaml, strings, table
from crewgate.analysis.files.source import Source, code_named
from crewgate.analysis.packages import python_manifests as python
from crewgate.analysis.packages.names import Manifest, brought_by_extras, normalised, npm_package
from crewgate.analysis.packages.paths import NODE_MANIFESTS, PYTHON_READERS, READERS

_NODE_SECTIONS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_LOCAL_SPECIFIERS = ("workspace:", "file:", "link:", "portal:", ".", "/")


def read_manifest(source: Source) -> Manifest:
    """Of a manifest, or of a script with inline metadata. Raises Unreadable."""
    name = source.path.rpartition("/")[2]
    for ending, reader_name in READERS.items():
        if f"/{name}".endswith(ending):
            manifest: Manifest = code_named(f"packages.{reader_name}")(source)
            return manifest
    if name in NODE_MANIFESTS:
        return _node(source)
    if name == "pyproject.toml":
        return _pyproject(source)
    other = "inline_metadata" if source.language else "requirements_file"
    requirements = getattr(python, PYTHON_READERS.get(name, other))(source)
    packages, versions = python.names_in(requirements), python.versions_in(requirements)
    reader = frozenset(["tox"] if name == "tox.ini" else [])  # in use wherever its file is
    brought = brought_by_extras(requirements)
    return Manifest("python", packages - reader, None, reader, versions=versions, brought=brought)


def _pyproject(source: Source) -> Manifest:
    document = read_toml(source.text)
    names = strings(at(document, "project", "name") or at(document, "tool", "poetry", "name"))
    own = normalised(names[0]) if names else None
    local = python.names_in(python.taken_from_folders(document))
    requirements = list(python.pyproject(document))
    versions = python.versions_in(requirements) | python.versions_in_tables(document)
    packages = python.names_in(requirements) - local - {own}
    for key in ("constraint-dependencies", "override-dependencies"):
        versions |= python.versions_in(strings(at(document, "tool", "uv", key)))
    brought = brought_by_extras([*requirements, *python.extras_in_tables(document)])
    return Manifest("python", packages, own, local, versions=versions, brought=brought)


def _node(source: Source) -> Manifest:
    document = read_json(source)
    packages, local = set(), set()
    versions: dict[str, str] = {}
    sections = _NODE_SECTIONS if source.path.endswith("package.json") else ("imports",)
    for name, version in (pair for key in sections for pair in table(document, key).items()):
        is_alias = str(version).startswith(("npm:", "jsr:")) or sections == ("imports",)
        if is_alias or str(version).startswith(_LOCAL_SPECIFIERS):
            local.add(name.lower().rstrip("/"))
        else:
            packages.add(name.lower())
            versions.setdefault(name.lower(), str(version))
        if is_alias and (package := npm_package(str(version))):
            packages.add(package)
    own = next((name.lower() for name in strings(document.get("name"))), None)
    has_workspaces = "workspaces" in document
    for holder in (document, table(document, "pnpm"), table(document, "workspaces")):
        versions |= _pinned(holder)
    return Manifest("node", frozenset(packages), own, frozenset(local), has_workspaces, versions)


def pnpm_workspace(source: Source) -> Manifest:
    return Manifest("node", frozenset(), has_workspaces=True, versions=_pinned(read_yaml(source)))


def _pinned(settings: dict[str, Any]) -> dict[str, str]:
    """The versions in catalogs and overrides. One under another package binds only that."""
    versions: dict[str, str] = {}
    for catalog in (table(settings, "catalog"), *map(table, table(settings, "catalogs").values())):
        for name, version in catalog.items():
            versions[name] = " || ".join(filter(None, [versions.get(name), str(version)]))
    for name, version in (table(settings, "resolutions") | table(settings, "overrides")).items():
        versions[name.removeprefix("**/")] = str(at(version, ".") or version)
    return {name.lower(): version for name, version in versions.items()}
