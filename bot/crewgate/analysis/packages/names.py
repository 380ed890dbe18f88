"""From the name in an import to the name in a registry."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from crewgate.analysis.facts import Import
from crewgate.analysis.packages.standard import NODE_MODULES, PYTHON_MODULES
from crewgate.base.lazy import lazy_regex

Ecosystem = Literal["python", "node", "cargo", "go", "maven"]
ECOSYSTEMS: dict[str | None, Ecosystem] = {
    "python": "python",
    "typescript": "node",
    "javascript": "node",
}

# Many distributions share these, so it takes one more part of the name to tell which.
_NAMESPACE = lazy_regex(
    r"google(?:\.cloud)?|azure(?:\.(?:storage|keyvault|mgmt|ai|data|monitor|search))?"
    r"|backports|jaraco|zope|sphinxcontrib|ruamel|repoze|flufl"
)
_AFFIXES = ("python-{}", "py{}", "py-{}", "{}py", "{}-py", "{}-python", "django-{}", "{}-binary")
_NPM_NAME = lazy_regex(r"(@[a-z0-9][\w.-]*/[\w.-]+|[a-z0-9][\w.-]*)(?:[@/?].*)?", re.IGNORECASE)
_URL = lazy_regex(r"https?://(?:[^/@]*@)?([^/]+/(?:x/|@[^/]+/)?[^/@?]*)")


class Manifest(NamedTuple):
    ecosystem: Ecosystem
    packages: frozenset[str]  # less those that it takes from a folder of the repository
    own_name: str | None = None
    local_names: frozenset[str] = frozenset()  # aliases, and packages taken from a folder
    has_workspaces: bool = False
    versions: Mapping[str, str] = {}  # as they are written


class Need(NamedTuple):
    """An import that is neither relative nor of the standard library."""

    module: str  # as first-party code would be named
    line: int
    providers: tuple[str, ...]  # the packages known to hold it, the usual one first
    spellings: tuple[str, ...] = ()  # in Python, the full names of what is imported

    @property
    def package(self) -> str:
        return self.providers[0]


def normalised(name: str) -> str:
    """As Python's registries compare names."""
    return re.sub(r"[-_.]+", "-", name).lower()


def needs_of(found: Import, ecosystem: Ecosystem) -> Iterator[Need]:
    if found.relative:
        return
    if ecosystem == "node":
        if package := npm_package(found.module):
            yield Need(found.module, found.line, (package,))
        return
    top = found.module.partition(".")[0]
    # No distribution's name starts with an underscore.
    if top in PYTHON_MODULES or top.startswith("_") or not top.isidentifier():
        return
    members = found.names if _NAMESPACE.fullmatch(found.module) else ()
    for module in [f"{found.module}.{member}" for member in members] or [found.module]:
        spellings = tuple(f"{found.module}.{name}" for name in found.names if not members)
        yield Need(top, found.line, _distributions(module), spellings or (module,))


def likely_providers(need: Need, ecosystem: Ecosystem) -> set[str]:
    """The packages whose declaration explains the import, by the table or by convention."""
    if ecosystem == "node":
        types = "@types/" + need.package.removeprefix("@").replace("/", "__")
        return {need.package, types, *(["jest"] if need.package == "@jest/globals" else [])}
    name = normalised(need.module)
    return {*need.providers, name, *(affix.format(name) for affix in _AFFIXES)}


def npm_package(specifier: str) -> str | None:
    """None for a built-in, a runtime's own scheme, and a name that no registry would take."""
    if url := _URL.match(specifier):
        return url[1].lower()
    bare = re.sub(r"^(?:npm|jsr):/?", "", specifier)
    name = _NPM_NAME.fullmatch(bare)
    if not name or (bare == specifier and name[1] in NODE_MODULES):
        return None
    return name[1].lower()


def _distributions(module: str) -> tuple[str, ...]:
    parts = module.split(".")
    prefixes = [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
    if listed := next(filter(None, map(_table().get, reversed(prefixes))), None):
        return listed
    return (normalised(next((it for it in prefixes if not _NAMESPACE.fullmatch(it)), module)),)


@cache
def _table() -> dict[str, tuple[str, ...]]:
    lines = Path(__file__).with_name("distributions.txt").read_text().splitlines()
    rows = (line.partition(":") for line in lines if not line.startswith("#"))
    return {name: tuple(owners.split()) for names, _, owners in rows for name in names.split()}
