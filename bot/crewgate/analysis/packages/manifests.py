"""What a manifest declares."""

from crewgate.analysis.files.settings import at, read_json, read_toml, strings, table
from crewgate.analysis.files.source import Source
from crewgate.analysis.packages import compiled_manifests
from crewgate.analysis.packages import python_manifests as python
from crewgate.analysis.packages.names import Manifest, normalised, npm_package
from crewgate.analysis.packages.paths import COMPILED_READERS, NODE_MANIFESTS, PYTHON_READERS

_NODE_SECTIONS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_LOCAL_SPECIFIERS = ("workspace:", "file:", "link:", "portal:", ".", "/")


def read_manifest(source: Source) -> Manifest:
    """Of a manifest, or of a script with inline metadata. Raises Unreadable."""
    name = source.path.rpartition("/")[2]
    for ending, reader_name in COMPILED_READERS.items():
        if f"/{name}".endswith(ending):
            manifest: Manifest = getattr(compiled_manifests, reader_name)(source)
            return manifest
    if name in NODE_MANIFESTS:
        return _node(source)
    if name == "pyproject.toml":
        return _pyproject(source)
    other = "inline_metadata" if source.language else "requirements_file"
    requirements = getattr(python, PYTHON_READERS.get(name, other))(source)
    packages, versions = python.names_in(requirements), python.versions_in(requirements)
    reader = frozenset(["tox"] if name == "tox.ini" else [])  # in use wherever its file is
    return Manifest("python", packages - reader, local_names=reader, versions=versions)


def _pyproject(source: Source) -> Manifest:
    document = read_toml(source.text)
    names = strings(at(document, "project", "name") or at(document, "tool", "poetry", "name"))
    own = normalised(names[0]) if names else None
    local = python.names_in(python.taken_from_folders(document))
    requirements = list(python.pyproject(document))
    versions = python.versions_in(requirements) | python.versions_in_tables(document)
    packages = python.names_in(requirements) - local - {own}
    return Manifest("python", packages, own, local, versions=versions)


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
    return Manifest("node", frozenset(packages), own, frozenset(local), has_workspaces, versions)
