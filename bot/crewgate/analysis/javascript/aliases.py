"""What a JavaScript specifier stands for: tsconfig's aliases, `#` imports, workspace packages."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.settings import read_json, strings, table
from crewgate.analysis.files.source import Source, folders_above, source_at
from crewgate.records.change import Snapshot

_SUFFIXES = (
    *(".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs"),
    *(".vue", ".svelte", ".d.ts", ".json"),
)
_BUILT_SUFFIX = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_BUILD_FOLDER = re.compile(r"^(?:\./)?(?:dist|build|lib|out)(?:/(?:esm?|cjs|types))?/")
_WORKSPACE_FILES = ("pnpm-workspace.yaml", "lerna.json", "rush.json")
_MAX_EXTENDS = 10
BUNDLER_SETTINGS = (
    r"(?:^|/)(?:(?:vite|vitest|webpack|rspack|rsbuild|rollup|svelte|nuxt|astro|next|vue|craco|babel"
    r"|metro|jest|electron\.vite)[\w.-]*\.(?:config|conf|common|base|dev|prod)[\w.-]*\.?[cm]?[jt]s"
    r"|\.babelrc(?:\.\w+)?)$"
)
_ALIAS_BLOCK = r"""\b(?:alias(?:es)?|resolveAlias|moduleNameMapper)\b["']?"""
# A name that is bound to a place in the repository, not to another package.
_ALIAS = (
    r"""(?:find *: *|\.set\(|(?<![\w$@~/^-]))["']?\^?([\w$@~][\w$@~/.-]*?)"""
    r"""(?:/?\(?\.[*+]\)?)?\$?["']?\]?"""
    r"""\s*+(?:[:=]|,\s*+replacement *:|(?<=["']),)\s*+"""
    r"""(?:["'`](?:\.{0,2}/|src\b|<rootDir>|\$\{)"""
    r"""|[\w.]*(?:resolve|join|fileURLToPath)\w*\(|new URL)"""
    r"""(?![^\n]*node_modules)"""
)
_ALIAS_BLOCK_SIZE = 3000


class _Options(NamedTuple):
    base_url: str | None = None
    paths: Mapping[str, Any] = {}
    paths_folder: str = ""

    def targets(self, specifier: str) -> Iterator[str]:
        start = self.paths_folder if self.base_url is None else self.base_url
        return (_join(start, target) for target in _fill(self.paths, specifier))


class Aliases:
    def __init__(self, tree: Snapshot) -> None:
        self._tree = tree
        self._json = cache(self._read_json)
        self._configs = cache(self._read_configs)
        self._packages = cache(self._find_packages)
        self._packages_below = cache(self._list_packages)

    def path(self, specifier: str, importer: str) -> str | None:
        """The file that it stands for, else where that would be. None: another project's."""
        folder = posixpath.dirname(importer)
        if is_relative(specifier):
            certain = [_join(folder, specifier)]
            possible = []
        else:
            certain = [*self._by_paths(specifier, folder), *self._by_package(specifier, folder)]
            possible = list(self._by_convention(specifier, folder))
        for path in (*certain, *possible):
            if file := self._file(path):
                return file
        folders = (path for path in (*certain, *possible) if self._tree.entry(path))
        return next(folders, certain[0] if certain and self._is_own(specifier, folder) else None)

    def folder(self, specifier: str, importer: str) -> str | None:
        """All that a contract means by it: a package's or an alias's whole folder, or one file."""
        if package := self._packages(posixpath.dirname(importer)).get(specifier):
            return package
        return self.path(specifier, importer) or self.path(f"{specifier}/index", importer)

    def is_alias(self, specifier: str, tsconfig: str) -> bool:
        """Whether these settings lead it to a file or a folder of the repository."""
        options = self._options(tsconfig, posixpath.dirname(tsconfig), _MAX_EXTENDS)
        paths = list(options.targets(specifier))
        paths += [] if options.base_url is None else [_join(options.base_url, specifier)]
        return any(self._file(path) or self._tree.entry(path) for path in paths)

    def _is_own(self, specifier: str, folder: str) -> bool:
        # The alias "*" also takes every third-party package.
        patterns = (
            pattern
            for options in self._configs(folder)
            for pattern in options.paths
            if pattern != "*"
        )
        is_alias = any(_fill({pattern: "*"}, specifier) for pattern in patterns)
        return is_alias or is_relative(specifier) or any(self._by_package(specifier, folder))

    def _file(self, path: str) -> str | None:
        stem = _BUILT_SUFFIX.sub("", path.partition("?")[0])
        indexes = (posixpath.join(stem, f"index{suffix}") for suffix in _SUFFIXES)
        names = (path, *(stem + suffix for suffix in _SUFFIXES), *indexes)
        return next(
            (name for name in names if (e := self._tree.entry(name)) and not e.is_folder), None
        )

    def _by_paths(self, specifier: str, folder: str) -> Iterator[str]:
        for options in self._configs(folder):
            yield from options.targets(specifier)

    def _by_convention(self, specifier: str, folder: str) -> Iterator[str]:
        for options in self._configs(folder):
            if options.base_url is not None:
                yield _join(options.base_url, specifier)
        # A bundler's aliases are code, which the judge does not run. These are the usual ones.
        if alias := re.match(r"[@~#]/|(?=\$lib\b)\$", specifier):
            for above in folders_above(f"{folder}/_"):
                yield from (
                    _join(above, root, specifier[alias.end() :]) for root in ("src", "", "app")
                )

    def _by_package(self, specifier: str, folder: str) -> Iterator[str]:
        if specifier.startswith("#"):
            for above in folders_above(f"{folder}/_"):
                imports = table(self._json(_join(above, "package.json")), "imports")
                yield from _sources(above, _fill(imports, specifier))
            return
        parts = specifier.split("/")
        length = 2 if specifier.startswith("@") else 1
        name, inner = "/".join(parts[:length]), "/".join(parts[length:])
        if (home := self._packages(folder).get(name)) is None:
            return
        manifest = self._json(_join(home, "package.json"))
        targets = _fill(table(manifest, "exports"), f"./{inner}" if inner else ".")
        if not (inner or targets):
            targets = _targets([manifest.get(key) for key in ("exports", "module", "main")])
        yield from _sources(home, targets)
        yield from (_join(home, root, inner) for root in ("", "src"))

    def _read_configs(self, folder: str) -> list[_Options]:
        """Those of the nearest tsconfig that has aliases, and of the projects it refers to."""
        for name in ("tsconfig.json", "jsconfig.json", "tsconfig.base.json"):
            path = _join(folder, name)
            references = self._json(path).get("references")
            listed = references if isinstance(references, list) else []
            others = [
                _join(folder, text) for row in listed for text in strings(table(row).get("path"))
            ]
            found = [self._options(file, folder, _MAX_EXTENDS) for file in (path, *others)]
            if found := [
                options for options in found if options.paths or options.base_url is not None
            ]:
                return found
        return self._configs(posixpath.dirname(folder)) if folder else []

    def _options(self, path: str, project: str, depth: int) -> _Options:
        config, folder, found = self._json(path), posixpath.dirname(path), _Options()
        for parent in strings(config.get("extends"))[:depth]:
            places = [_join(folder, parent), *self._by_package(parent, folder)]
            files = (place + end for place in places for end in ("", ".json", "/tsconfig.json"))
            if file := next((file for file in files if file != path and self._json(file)), None):
                more = self._options(file, project, depth // 2)
                if more.base_url is not None:
                    found = found._replace(base_url=more.base_url)
                if more.paths:
                    found = found._replace(paths=more.paths, paths_folder=more.paths_folder)
        own, home = table(config, "compilerOptions"), f"/{project}"
        for base_url in strings(own.get("baseUrl")):
            found = found._replace(base_url=_join(folder, base_url.replace("${configDir}", home)))
        if "paths" in own:
            paths = {
                pattern: [text.replace("${configDir}", home) for text in strings(targets)]
                for pattern, targets in table(own, "paths").items()
            }
            found = found._replace(paths=paths, paths_folder=folder)
        return found

    def _find_packages(self, folder: str) -> dict[str, str]:
        """The folders of the repository's own packages that a file here can import, by name."""
        found = dict(self._packages(posixpath.dirname(folder))) if folder else {}
        manifest = self._json(_join(folder, "package.json"))
        has_marker = any(self._tree.entry(_join(folder, name)) for name in _WORKSPACE_FILES)
        if "workspaces" in manifest or has_marker:
            found |= self._packages_below(folder)
        for section in ("dependencies", "devDependencies"):
            for name, version in table(manifest, section).items():
                if local := re.match(r"(?:file|link|portal):(.+)", str(version)):
                    found[name] = _join(folder, local[1])
        if "exports" in manifest:
            found |= dict.fromkeys(strings(manifest.get("name")), folder)
        return found

    def _list_packages(self, root: str) -> dict[str, str]:
        paths = (path for path in self._tree.files(root) if path.endswith("/package.json"))
        own = sorted((path for path in paths if "node_modules/" not in path), key=len, reverse=True)
        named = ((file, name) for file in own for name in strings(self._json(file).get("name")))
        return {name: posixpath.dirname(path) for path, name in named}

    def _read_json(self, path: str) -> dict[str, Any]:
        with suppress(Unreadable):
            if source := source_at(self._tree, path):
                return read_json(source)
        return {}


def _join(*parts: str) -> str:
    return posixpath.normpath(posixpath.join("/", *parts)).lstrip("/")


def _sources(package: str, targets: list[str]) -> Iterator[str]:
    """A manifest names built files, which come from `src/`."""
    for target in targets:
        yield _join(package, _BUILD_FOLDER.sub("src/", target))
        yield _join(package, target)


def _fill(patterns: Mapping[str, Any], specifier: str) -> list[str]:
    """The targets of the pattern that fits best, as TypeScript and Node choose it."""
    if specifier in patterns:
        return _targets(patterns[specifier])
    for pattern in sorted(patterns, key=lambda pattern: -pattern.find("*")):
        start, star, end = pattern.partition("*")
        if star and specifier.startswith(start) and specifier[len(start) :].endswith(end):
            middle = specifier[len(start) :].removesuffix(end)
            return [target.replace("*", middle) for target in _targets(patterns[pattern])]
    return []


def _targets(value: object) -> list[str]:
    """Under every condition, such as `import` and `require`."""
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if not key.startswith("./")]
    if isinstance(value, list):
        return [target for inner in value for target in _targets(inner)]
    return strings(value)


def is_relative(specifier: str) -> bool:
    return specifier in (".", "..") or specifier.startswith(("./", "../"))


def bundler_aliases(source: Source) -> set[str]:
    """Read as text, since the file is a program."""
    text = source.plain
    starts = [match.end() for match in re.finditer(_ALIAS_BLOCK, text)][:50]
    blocks = (_block(text[start : start + _ALIAS_BLOCK_SIZE]) for start in starts)
    return {name.rstrip("/") for block in blocks for name in re.findall(_ALIAS, block)}


def _block(text: str) -> str:
    """To the end of the line on which the brackets close."""
    depth = 0
    for match in re.finditer(r"[\[\]{}()\n]", text):
        depth += (match[0] in "[{(") - (match[0] in "]})")
        if depth < 0 or (depth == 0 and match[0] == "\n"):
            return text[: match.start()]
    return text
