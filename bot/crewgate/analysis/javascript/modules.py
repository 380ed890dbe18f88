"""What the specifier of a JavaScript or TypeScript module refers to."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

from crewgate.analysis.code.modules import Modules
from crewgate.analysis.files.model import Import, Unreadable
from crewgate.analysis.files.packs import Pack
from crewgate.analysis.files.source import Source, folders_above, source_at
from crewgate.analysis.javascript.aliases import (
    BUNDLER_SETTINGS,
    Aliases,
    bundler_aliases,
    is_relative,
)
from crewgate.analysis.packages.manifests import read_manifest
from crewgate.analysis.packages.names import npm_package
from crewgate.analysis.packages.paths import NODE_MANIFESTS
from crewgate.records.change import Snapshot

_SCHEME = re.compile(r"^(?:node:|npm:(?=.)|jsr:)")
_VERSION = re.compile(r"(?<=[^/])@[^/]*")
_FILE_ENDING = re.compile(r"(?:/index)?(?:\.d)?(?:\.[cm]?[jt]sx?)?(?:\?.*)?$")
_ROOT_ALIAS = re.compile(r"^(?:[@~#]/|#)")
_TSCONFIG = r"(?:^|/)[jt]sconfig[\w.-]*\.json$"


class ScriptModules(Modules):
    finds_files = True
    has_aliases = True

    def __init__(self, tree: Snapshot, pack: Pack) -> None:
        super().__init__(tree, pack)
        self._aliases = Aliases(tree)
        self._is_alias = cache(self._aliases.is_alias)

    def names(self, importer: str, imported: Import) -> list[str]:
        modules = locations(imported.module, importer, self.roots(posixpath.dirname(importer)))
        if path := self._aliases.path(imported.module, importer):
            modules.append(bare(path))
        return [*modules, *(f"{module}/{name}" for module in modules for name in imported.names)]

    def files(self, importer: str, imported: Import) -> list[str]:
        path = self._aliases.path(imported.module, importer)
        return [path] if path and self.is_file(path) else []

    def spellings(self, name: str, folder: str) -> Iterator[str]:
        yield bare(name)
        for root in filter(None, self.roots(folder)):
            yield posixpath.join(root, bare(name))
        fixed, star, rest = name.partition("/*")
        if path := self._aliases.folder(fixed, f"{folder}/_".lstrip("/")):
            yield bare(path) + star + rest

    def is_own_near(self, importer: str, module: str) -> bool:
        names = ("tsconfig.json", "jsconfig.json")
        paths = (posixpath.join(above, name) for above in folders_above(importer) for name in names)
        return any(self._is_alias(module, path) for path in paths if self.tree.entry(path))

    def is_own(self, module: str) -> bool:
        return (
            npm_package(module) in self._own_packages
            or any(self._is_alias(module, path) for path in self._tsconfigs)
            or any(f"{module}/".startswith(f"{alias}/") for alias in self._bundler_aliases)
        )

    @cached_property
    def _own_packages(self) -> set[str]:
        names: set[str] = set()
        for source in self._sources(rf"(?:^|/)(?:{'|'.join(map(re.escape, NODE_MANIFESTS))})$"):
            with suppress(Unreadable):
                manifest = read_manifest(source)
                names.update(filter(None, [manifest.own_name, *manifest.local_names]))
        return names

    @cached_property
    def _tsconfigs(self) -> list[str]:
        return [source.path for source in self._sources(_TSCONFIG)]

    @cached_property
    def _bundler_aliases(self) -> set[str]:
        return {name for each in self._sources(BUNDLER_SETTINGS) for name in bundler_aliases(each)}

    def _sources(self, pattern: str) -> Iterator[Source]:
        paths = filter(re.compile(pattern).search, self.tree.files())
        own = (path for path in paths if "node_modules/" not in path)
        return filter(None, (source_at(self.tree, path) for path in own))


def bare(specifier: str) -> str:
    """Without scheme, version or file extension: "npm:a@2/b.js" is "a/b"."""
    return _FILE_ENDING.sub("", _VERSION.sub("", _SCHEME.sub("", specifier)), count=1)


def catalogue_name(specifier: str) -> str:
    """A package's subpaths are its members: "node:fs/promises" is "fs.promises"."""
    name = bare(specifier).replace("/", ".")
    return name.replace(".", "/", 1) if name.startswith("@") else name


def locations(specifier: str, importer: str, roots: Sequence[str]) -> list[str]:
    """The names, with slashes, under which a contract may know the imported module."""
    if is_relative(specifier):
        joined = posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))
        paths = [_FILE_ENDING.sub("", joined, count=1)]
    elif _ROOT_ALIAS.match(specifier):
        # By convention these stand for a source root; tsconfig.json is not read.
        inner = bare(_ROOT_ALIAS.sub("", specifier))
        paths = [*(posixpath.join(root, inner) for root in roots), bare(specifier)]
    else:
        return [bare(specifier)]
    inside = [(path, f"{root}/") for path in paths for root in roots if root]
    return [*(path.removeprefix(root) for path, root in inside if path.startswith(root)), *paths]
