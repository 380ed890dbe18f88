"""Which files declare packages, and what they declare."""

import re
from collections.abc import Callable

from crewgate.analysis.packages import python_manifests as python
from crewgate.analysis.packages.names import Manifest, normalised, npm_package
from crewgate.analysis.settings import at, read_json, read_toml, strings, table
from crewgate.analysis.source import Source
from crewgate.base.lazy import load

_NODE_SECTIONS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_LOCAL_SPECIFIERS = ("workspace:", "file:", "link:", "portal:", ".", "/")
_REQUIREMENTS = re.compile(
    r"(?:^|/)(?:[^/]*(?:requirements|constraints)[^/]*|requirements/.*)\.(?:txt|in|pip)$"
)
_PYTHON_READERS: dict[str, Callable[[Source], list[str]]] = {
    "setup.py": python.setup_py,
    "setup.cfg": python.setup_cfg,
    "tox.ini": python.tox_ini,
    ".pre-commit-config.yaml": python.pre_commit,
    "Pipfile": python.pipfile,
    "environment.yml": python.conda_environment,
    "environment.yaml": python.conda_environment,
}
_NODE_NAMES = ("package.json", "deno.json", "deno.jsonc")
# By the end of the path, the function of `compiled_manifests` that reads it.
_COMPILED_READERS = {
    "/Cargo.toml": "cargo",
    "/go.mod": "go_mod",
    "/pom.xml": "maven",
    ".gradle": "gradle",
    ".gradle.kts": "gradle",
    ".versions.toml": "gradle_catalog",
}
INLINE_METADATA = b"# /// script"


def is_manifest(path: str) -> bool:
    if f"/{path}".endswith(tuple(_COMPILED_READERS)):
        return True
    name = path.rpartition("/")[2]
    is_named = name in _PYTHON_READERS or name in _NODE_NAMES or name == "pyproject.toml"
    return is_named or bool(_REQUIREMENTS.search(path))


def read_manifest(source: Source) -> Manifest:
    """Of a manifest, or of a script with inline metadata. Raises Unreadable."""
    name = source.path.rpartition("/")[2]
    for ending, reader_name in _COMPILED_READERS.items():
        if f"/{name}".endswith(ending):
            read: Callable[[Source], Manifest] = load(
                __package__, f"compiled_manifests:{reader_name}"
            )
            return read(source)
    if name in _NODE_NAMES:
        return _node(source)
    if name == "pyproject.toml":
        return _pyproject(source)
    other = python.inline_metadata if source.language else python.requirements_file
    requirements = _PYTHON_READERS.get(name, other)(source)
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
