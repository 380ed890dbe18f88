"""Finds the modules of the source: packages, workspaces, and the big parts of big ones."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from crewgate.analysis import is_code
from crewgate.starter import conventions as named
from crewgate.starter.layout import Layout, is_hidden, is_named
from crewgate.starter.patterns import below, exactly

# A small folder's habits say little about its future, so only big ones stand alone.
_SPLIT_FROM_FILES = 60
_PART_FROM_FILES = 10


class SourceModule(NamedTuple):
    name: str
    about: str
    patterns: list[str]
    folder: str | None  # none: nothing here is held to forbidden lines


def find(source: Layout, whole: Layout) -> Iterator[SourceModule]:
    """Inner modules come before those around them. `source` has the files with no owner yet."""
    folders = [
        folder
        for folder in source.folders()
        if not is_hidden(folder)
        and (source.sources(folder) or not is_named(folder, named.TOP_CREWGATE_FOLDER))
    ]
    with_code = [folder for folder in folders if any(map(is_code, source.below(folder)))]
    packages = [package for folder in with_code for package in _packages(source, folder)]
    if builds := [file for folder in packages for file in source.files(folder, named.BUILD_SCRIPT)]:
        about = "The scripts that build the packages."
        yield SourceModule("build-scripts", about, list(map(exactly, builds)), None)
    for folder in with_code:
        yield from _modules(source, folder, packages)
    if loose := [file for file in source.files() if is_code(file) and not is_hidden(file)]:
        suffixes = sorted({posixpath.splitext(file)[1] for file in loose})
        about = "The source files at the top of the repository."
        yield SourceModule("main", about, [f"*{suffix}" for suffix in suffixes], "")
    if others := [folder for folder in folders if folder not in with_code]:
        yield SourceModule("resources", "Data and other files.", list(map(below, others)), None)
    if not any(map(is_code, source.paths)) and "src" not in whole.folders():
        yield SourceModule("src", "Source, once there is some.", ["src/**"], None)


def _packages(source: Layout, folder: str) -> Iterator[str]:
    """The outermost folders that have a manifest of their own."""
    if source.files(folder, named.PACKAGE_MANIFEST):
        yield folder
    elif not source.is_python_package(folder):
        for child in source.folders(folder):
            yield from _packages(source, child)


def _modules(source: Layout, folder: str, packages: list[str]) -> Iterator[SourceModule]:
    inner = [p for p in packages if p.startswith(f"{folder}/") and source.sources(p)]
    core = _core(source, folder)
    if not inner and not source.is_python_package(core):
        inner = list(filter(source.is_python_package, source.folders(core)))
    for part in inner:
        yield from _modules(source, part, [])
    if not inner and len(source.sources(folder)) >= _SPLIT_FROM_FILES:
        name = _name(source, folder)
        prefix = "" if name in ("src", "source", "lib") else f"{name}-"
        for part in source.folders(core):
            if len(source.sources(part)) >= _PART_FROM_FILES:
                yield _module(prefix + posixpath.basename(part), part)
    yield _module(posixpath.basename(folder) if inner else _name(source, folder), folder)


def _core(source: Layout, folder: str) -> str:
    """The deepest folder that holds all the source of `folder`, down to a Python package."""
    sources = source.sources(folder)
    while sources and not source.is_python_package(folder):
        holders = [child for child in source.folders(folder) if source.sources(child) == sources]
        if not holders:
            break
        folder = holders[0]
    return folder


def _name(source: Layout, folder: str) -> str:
    core = _core(source, folder)
    return posixpath.basename(core if source.is_python_package(core) else folder)


def _module(name: str, folder: str) -> SourceModule:
    return SourceModule(name, f"The source in {folder}/.", [below(folder)], folder)
