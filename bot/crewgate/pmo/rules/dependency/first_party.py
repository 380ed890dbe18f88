"""Whether an import names the repository's own code."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from crewgate.analysis import Unreadable
from crewgate.analysis.packages.names import Ecosystem, Need
from crewgate.analysis.packages.providers import BUNDLER_SETTINGS, bundler_aliases
from crewgate.analysis.roles import is_sample_data
from crewgate.analysis.settings import read_json, strings, table
from crewgate.pmo.edits import folders_above, source_at
from crewgate.pmo.rules.dependency.inventory import Inventory

_PYTHON_SUFFIXES = (".py", ".pyi", ".pyx")
_SCRIPT_SUFFIXES = ("", ".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".json", ".vue")
_SCRIPT_SETTINGS = re.compile(r"(?:^|/)[jt]sconfig[\w.-]*\.json$")
_SHOWCASE = re.compile(r"(?:^|/)(?:docs?|examples?)/")


class FirstParty:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._tree = inventory.tree
        self._options: dict[str, dict[str, object]] = {}

    def near(self, importer: str, need: Need, ecosystem: Ecosystem) -> bool:
        """Looks only in the folders above the importer."""
        folders = list(folders_above(importer))
        if ecosystem == "node":
            names = ("tsconfig.json", "jsconfig.json")
            return self._is_alias(need, (posixpath.join(f, n) for f in folders for n in names))
        roots = [*folders, *(posixpath.join(folder, "src") for folder in folders)]
        return any(self._holds_module(root, need.module) for root in roots)

    def anywhere(self, need: Need, ecosystem: Ecosystem) -> bool:
        if ecosystem == "python":
            return need.module in self._top_modules
        manifests = self._inventory.manifests("node")
        is_own = any(need.package in (it.own_name, *it.local_names) for it in manifests)
        if is_own or self._is_alias(need, self._script_settings):
            return True
        return any(f"{need.module}/".startswith(f"{alias}/") for alias in self._bundler_aliases)

    def _holds_module(self, root: str, name: str) -> bool:
        if root and self._tree.entry(f"{root}/__init__.py"):
            return False  # inside a package, a neighbour is not importable by its bare name
        path = posixpath.join(root, name)
        if any(self._tree.entry(path + end) for end in (*_PYTHON_SUFFIXES, "/__init__.py")):
            return True
        return any(file.endswith(_PYTHON_SUFFIXES) for file in self._tree.files(path))

    @cached_property
    def _top_modules(self) -> set[str]:
        """What some folder would offer, were it on `sys.path`."""
        paths = [path for path in self._inventory.paths if path.endswith(_PYTHON_SUFFIXES)]
        packages = {posixpath.dirname(path) for path in paths if path.endswith("/__init__.py")}
        names = set()
        for path in paths:
            if _SHOWCASE.search(path) or is_sample_data(path):
                continue
            parts = path.split("/")
            for depth, part in enumerate(parts):
                if "/".join(parts[:depth]) in packages:
                    break
                names.add(part.partition(".")[0])
        return names

    @cached_property
    def _script_settings(self) -> list[str]:
        return list(filter(_SCRIPT_SETTINGS.search, self._inventory.paths))

    @cached_property
    def _bundler_aliases(self) -> set[str]:
        paths = (it for it in self._inventory.paths if re.search(BUNDLER_SETTINGS, it))
        sources = filter(None, (source_at(self._tree, path) for path in paths))
        return {alias for source in sources for alias in bundler_aliases(source)}

    def _is_alias(self, need: Need, settings: Iterable[str]) -> bool:
        for path in settings:
            options = self._compiler_options(path)
            base = posixpath.join(posixpath.dirname(path), *strings(options.get("baseUrl")))
            targets = [need.module] if "baseUrl" in options else []
            for pattern, replacements in table(options, "paths").items():
                start, star, end = pattern.partition("*")
                fits = star and need.module.startswith(start) and need.module.endswith(end)
                if fits or pattern == need.module:
                    middle = need.module.removeprefix(start).removesuffix(end)
                    targets += [it.replace("*", middle) for it in strings(replacements)]
            if any(self._exists(posixpath.join(base, target)) for target in targets):
                return True
        return False

    def _exists(self, target: str) -> bool:
        stem = re.sub(r"\.[cm]?jsx?$", "", posixpath.normpath(target)).lstrip("/")
        return any(self._tree.entry(stem + suffix) for suffix in _SCRIPT_SUFFIXES)

    def _compiler_options(self, path: str) -> dict[str, object]:
        if path not in self._options:
            self._options[path] = {}
            with suppress(Unreadable):
                if source := source_at(self._tree, path):
                    self._options[path] = table(read_json(source), "compilerOptions")
        return self._options[path]
