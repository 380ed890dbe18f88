"""Python's modules and packages, in the folders that may be on `sys.path`."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain

from crewgate.analysis.code.modules import Modules
from crewgate.analysis.files.languages import standard_modules
from crewgate.analysis.files.model import Import
from crewgate.analysis.files.packs import Pack
from crewgate.analysis.files.roles import is_sample_data, is_test_code
from crewgate.analysis.files.source import folders_above
from crewgate.records.change import Snapshot

ENDINGS = (".py", "/__init__.py", ".pyi", "/__init__.pyi", ".pyx")
_SHOWCASE = r"(?:^|/)(?:docs?|examples?)/"


class PythonModules(Modules):
    finds_files = True

    def __init__(self, tree: Snapshot, pack: Pack) -> None:
        super().__init__(tree, pack)
        self._holds = cache(self._holds_module)
        self._search_path = cache(self._folders_searched)

    def names(self, importer: str, imported: Import) -> list[str]:
        modules = self._absolute(importer, imported.module)
        return [*modules, *(f"{module}.{name}" for module in modules for name in imported.names)]

    def files(self, importer: str, imported: Import) -> list[str]:
        found = (
            (member and self.file_of(importer, below(imported.module, member)))
            or self.file_of(importer, imported.module)
            for member in imported.names or ("",)
        )
        return list(dict.fromkeys(filter(None, found)))

    def file_of(self, importer: str, module: str) -> str | None:
        name, folder = module.lstrip("."), posixpath.dirname(importer)
        if name != module:
            roots: Iterable[str] = [posixpath.join(folder, "../" * (len(module) - len(name) - 1))]
        else:
            roots = chain(self._search_path(folder), self._projects_with(name.partition(".")[0]))
        stems = (posixpath.normpath(posixpath.join(root, *name.split("."))) for root in roots)
        paths = (f"{stem}{end}".removeprefix("./") for stem in stems for end in ENDINGS)
        return next(filter(self.is_file, paths), None)

    def spellings(self, name: str, folder: str) -> Iterator[str]:
        path = self.without_ending(name).replace(".", "/")
        names, top = [path], path.partition("/")[0]
        own_roots = self.roots(path.partition("*")[0].rstrip("/"))
        for root in filter(None, {*self.roots(folder), *own_roots}):
            inner = path.removeprefix(f"{root}/")
            if inner != path:
                # `src/logging` is not what `import logging` finds.
                names += [] if self.is_standard(inner.partition("/")[0]) else [inner]
            elif "*" in top or self.tree.entry(f"{root}/{top}") or self.is_file(f"{root}/{top}.py"):
                names.append(f"{root}/{path}")
        return (each.replace("/", ".") for each in sorted(names))

    def is_standard(self, module: str) -> bool:
        return module.partition(".")[0] in standard_modules(self.pack.name)

    def is_own_near(self, importer: str, module: str) -> bool:
        roots = self._search_path(posixpath.dirname(importer))
        return any(self._holds(root, module) for root in roots)

    def is_own(self, module: str) -> bool:
        return module in self._listing and module in self._top_modules

    def _roots(self, folder: str) -> list[str]:
        """Also the folder that holds the top package."""
        packages = filter(self._is_package, folders_above(f"{folder}/_"))
        holders = (posixpath.dirname(package) for package in packages)
        tops = (holder for holder in holders if not self._is_package(holder))
        return sorted({*super()._roots(folder), *tops})

    def _absolute(self, importer: str, module: str) -> list[str]:
        folder = posixpath.dirname(importer)
        names = (absolute(module, each) for each in packages_of(importer, self.roots(folder)))
        return list(dict.fromkeys(name for name in names if name is not None))

    def _folders_searched(self, folder: str) -> list[str]:
        """A script finds its neighbours. Inside a package, they have no bare name."""
        above = list(folders_above(posixpath.join(folder, "_")))
        folders = [*above, *(posixpath.join(each, "src") for each in above)]
        existing = (each for each in folders if not each or self.tree.entry(each))
        return [each for each in existing if not self._is_package(each)]

    def _holds_module(self, root: str, name: str) -> bool:
        path = posixpath.join(root, name)
        if any(self.tree.entry(path + end) for end in ENDINGS):
            return True
        return any(file.endswith(ENDINGS) for file in self.tree.files(path))

    def _projects_with(self, package: str) -> Iterator[str]:
        """Lazy, as it lists the tree. A monorepo installs its projects."""
        yield from self._projects.get(package, ())

    @cached_property
    def _projects(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.tree.files():
            if path.endswith("/__init__.py") and not is_test_code(path):
                parent, name = posixpath.split(posixpath.dirname(path))
                if not self._is_package(parent):
                    found.setdefault(name, []).append(parent)
        return found

    @cached_property
    def _listing(self) -> str:
        """To rule most names out at once."""
        return "\n".join(self.tree.files())

    @cached_property
    def _top_modules(self) -> set[str]:
        """What some folder would offer, were it on `sys.path`."""
        paths = [path for path in self.tree.files() if path.endswith(ENDINGS)]
        packages = {posixpath.dirname(path) for path in paths if path.endswith("/__init__.py")}
        names = set()
        for path in paths:
            if re.search(_SHOWCASE, path) or is_sample_data(path) or "node_modules/" in path:
                continue
            parts = path.split("/")
            for depth, part in enumerate(parts):
                if "/".join(parts[:depth]) in packages:
                    break
                names.add(part.partition(".")[0])
        return names

    def _is_package(self, folder: str) -> bool:
        return bool(folder and self.tree.entry(f"{folder}/__init__.py"))


def packages_of(path: str, roots: Sequence[str]) -> list[str]:
    """The file's package, under each root that it lies in."""
    folder = path.rpartition("/")[0] + "/"
    prefixes = [f"{root}/" if root else "" for root in roots]
    inside = [folder.removeprefix(prefix) for prefix in prefixes if folder.startswith(prefix)]
    return [package.strip("/").replace("/", ".") for package in inside or [folder]]


def below(module: str, name: str) -> str:
    return module + name if module.endswith(".") or not module else f"{module}.{name}"


def absolute(module: str, package: str) -> str | None:
    """The module's full name as seen from `package`, unless it climbs out of the root."""
    name = module.lstrip(".")
    climbs = len(module) - len(name) - 1
    if climbs < 0:
        return module
    folders = package.split(".") if package else []
    if climbs > len(folders):
        return None
    return ".".join(filter(None, [*folders[: len(folders) - climbs], name]))
