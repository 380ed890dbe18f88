"""Where the imports of a file lead, in one tree."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING

from crewgate.analysis import Import, language_of
from crewgate.pmo.edits import folders_above, source_at
from crewgate.records.change import Snapshot

if TYPE_CHECKING:
    from crewgate.pmo.rules.imports.aliases import Aliases

SCRIPTS = ("typescript", "javascript")
FOLLOWED = ("python", "go", *SCRIPTS)
_GO_MODULE = re.compile(rb'^module\s+"?([^\s"]+)', re.MULTILINE)


class Locator:
    def __init__(self, tree: Snapshot) -> None:
        self.tree = tree
        self.roots = cache(self._roots)
        self.go_module = cache(self._go_module)

    @cached_property
    def aliases(self) -> "Aliases":
        from crewgate.pmo.rules.imports.aliases import Aliases

        return Aliases(self.tree)

    def names(self, importer: str, language: str | None, imported: Import) -> list[str]:
        """All that a contract may call what is imported: each module, then its members."""
        if language == "python":
            modules, separator = self._absolute(importer, imported), "."
        elif language in SCRIPTS:
            from crewgate.analysis.javascript.imports import bare, locations

            path = self.aliases.path(imported.module, importer)
            modules = locations(imported.module, importer, self.roots(posixpath.dirname(importer)))
            modules, separator = [*modules, *([bare(path)] if path else [])], "/"
        else:
            return [imported.module]
        members = (f"{module}{separator}{name}" for module in modules for name in imported.names)
        return [*modules, *members]

    def files(self, importer: str, language: str | None, imported: Import) -> list[str]:
        """The repository's own files that it imports."""
        if language == "python":
            return list(dict.fromkeys(self._python_files(importer, imported)))
        if language in SCRIPTS:
            path = self.aliases.path(imported.module, importer)
            return [path] if path and self._is_file(path) else []
        return self._go_files(importer, imported.module) if language == "go" else []

    def _roots(self, folder: str) -> list[str]:
        """The repository, every `src/` above a file, and the folder that holds its top package."""
        roots = {"", "src"}
        while folder:
            parent, name = posixpath.split(folder)
            if name == "src":
                roots.add(folder)
            if self._is_package(folder) and not self._is_package(parent):
                roots.add(parent)
            folder = parent
        return sorted(roots)

    def _absolute(self, importer: str, imported: Import) -> list[str]:
        from crewgate.analysis.python.imports import absolute

        folder = posixpath.dirname(importer)
        inside = (it for it in self.roots(folder) if not it or f"{folder}/".startswith(f"{it}/"))
        packages = (folder[len(root) :].strip("/").replace("/", ".") for root in inside)
        names = (absolute(imported.module, package) for package in packages)
        return list(dict.fromkeys(name for name in names if name is not None))

    def _python_files(self, importer: str, imported: Import) -> Iterator[str]:
        folder = posixpath.dirname(importer)
        modules = [name.replace(".", "/") for name in self._absolute(importer, imported)]
        # A script finds its neighbours, and a package does not.
        roots = [*self.roots(folder), *([] if self._is_package(folder) else [folder])]
        near = [posixpath.join(root, module) for module in modules for root in roots]
        for member in imported.names or ("",):
            paths = chain(near, self._in_projects(modules))
            stems = (stem for path in paths for stem in (f"{path}/{member}", path))
            files = (f"{stem}{end}" for stem in stems for end in (".py", "/__init__.py"))
            if file := next(filter(self._is_file, map(posixpath.normpath, files)), None):
                yield file

    def _in_projects(self, modules: list[str]) -> Iterator[str]:
        for module in modules:
            roots = self._projects.get(module.partition("/")[0], [])
            yield from (posixpath.join(root, module) for root in roots)

    @cached_property
    def _projects(self) -> dict[str, list[str]]:
        """For each top package, the folders that hold it: a monorepo installs its projects."""
        from crewgate.analysis.roles import is_test_code

        found: dict[str, list[str]] = {}
        for path in self.tree.files():
            if path.endswith("/__init__.py") and not is_test_code(path):
                parent, name = posixpath.split(posixpath.dirname(path))
                if not self._is_package(parent):
                    found.setdefault(name, []).append(parent)
        return found

    def _go_module(self, folder: str) -> tuple[str, str]:
        """The folder of the go.mod above, and the path that it declares."""
        for above in folders_above(f"{folder}/_"):
            source = source_at(self.tree, posixpath.join(above, "go.mod"))
            if source and (declared := _GO_MODULE.search(source.data)):
                return above, declared[1].decode(errors="replace")
        return "", ""

    def _go_files(self, importer: str, package: str) -> list[str]:
        home, module = self.go_module(posixpath.dirname(importer))
        if not (module and f"{package}/".startswith(f"{module}/")):
            return []
        return self.go_package(f"{home}{package.removeprefix(module)}".strip("/"))

    def go_package(self, folder: str) -> list[str]:
        paths = (path for path in self.tree.files(folder) if posixpath.dirname(path) == folder)
        return [it for it in paths if language_of(it) == "go" and not it.endswith("_test.go")]

    def _is_package(self, folder: str) -> bool:
        return bool(folder and self.tree.entry(f"{folder}/__init__.py"))

    def _is_file(self, path: str) -> bool:
        entry = None if path.startswith("/") else self.tree.entry(path)
        return entry is not None and not entry.is_folder


def is_entry_point(path: str) -> bool:
    """Whether the file is what an import of its folder gives."""
    return posixpath.basename(path).partition(".")[0] in ("__init__", "index")
