"""Finds the files that are not the product's source: tests, deployment, docs and the rest."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from crewgate.analysis import is_code
from crewgate.starter import conventions as named
from crewgate.starter.layout import Layout, is_named
from crewgate.starter.patterns import below, exactly

DEVELOPER = "backend"


class Role(NamedTuple):
    name: str
    owner: str
    about: str
    patterns: Callable[[Layout], list[str]]


def _tests(layout: Layout) -> list[str]:
    beside = [p for name in layout.languages for p in named.TESTS_BESIDE_SOURCE.get(name, ())]
    folders = [f for f in _test_folders(layout) if not f"/{f}".endswith("/tests")]
    if "java" in layout.languages:
        folders = [folder for folder in folders if not f"/{folder}".endswith("/src/test")]
        beside.append("**/src/test/**")
    loose = [file for file in layout.files("", named.TOP_TEST_FILE) if is_code(file)]
    return ["**/tests/**", *map(below, folders), *map(exactly, loose), *beside]


def _test_folders(layout: Layout) -> list[str]:
    folders = [*layout.outermost(named.TEST_FOLDER), *layout.folders("", named.TOP_TEST_FOLDER)]
    # A package such as django.test is part of the product.
    return [
        folder
        for folder in folders
        if not _is_product(layout, folder) or any(map(is_python_test, layout.below(folder)))
    ]


def _outside_tests(layout: Layout, names: re.Pattern[str]) -> list[str]:
    """The files of these names, less the fixtures of tests and what hidden folders hold."""
    skipped = tuple(f"{folder}/" for folder in _test_folders(layout))
    found = (path for path in layout.paths if is_named(path, names))
    return [path for path in found if not (path.startswith(skipped) or re.match(r"\..*/", path))]


def is_python_test(path: str) -> bool:
    return bool(re.fullmatch(r"(test_.*|.*_test|tests)\.py", posixpath.basename(path)))


def _deployment(layout: Layout) -> list[str]:
    folders = layout.folders("", named.TOP_DEPLOYMENT_FOLDER)
    folders = [folder for folder in folders if not layout.is_python_package(folder)]
    inside = tuple(f"{folder}/" for folder in folders)
    files = _outside_tests(layout, named.DEPLOYMENT_FILE)
    files = [path for path in files if not (is_code(path) or path.startswith(inside))]
    return [*map(below, folders), *map(exactly, files)] or ["Dockerfile", "deploy/**"]


def _docs(layout: Layout) -> list[str]:
    folders = _folders(layout, named.DOCS_FOLDER)
    folders += [
        folder
        for folder in layout.folders("", named.TOP_DOCS_FOLDER)
        if not layout.is_python_package(folder)
    ]
    files = [path for path in layout.files() if _is_page(path)]
    if not any(is_named(path, named.CHANGELOG) for path in files):
        files.append("CHANGELOG.md")
    if not any(path.lower().startswith("readme") for path in files):
        files.append("README.md")
    files += [
        page
        for package in _packages(layout)
        for page in layout.files(package)
        if is_named(page, named.PACKAGE_PAGE)
    ]
    if not layout.folders("", named.DOCS_FOLDER) and not layout.has("docs"):
        folders.append("docs")
    return [*map(exactly, files), *map(below, folders)]


def _is_page(path: str) -> bool:
    is_text = posixpath.splitext(path)[1].lower() in named.CHANGELOG_SUFFIXES
    is_page = is_named(path, named.DOCS_FILE) or (is_text and is_named(path, named.CHANGELOG))
    return is_page and not is_named(path, named.PEOPLES_FILE)


def _packages(layout: Layout) -> list[str]:
    """The folders of a workspace's packages."""
    folders = map(posixpath.dirname, _outside_tests(layout, named.PACKAGE_MANIFEST))
    aside = (named.EXAMPLES_FOLDER, named.SCRIPTS_FOLDER, named.DOCS_FOLDER)
    return sorted({f for f in folders if f and not is_named(f.split("/")[0], *aside)})


def _examples(layout: Layout) -> list[str]:
    return list(map(below, _folders(layout, named.EXAMPLES_FOLDER)))


def _manifests(layout: Layout) -> list[str]:
    files = layout.files("", named.PACKAGE_MANIFEST, named.PROJECT_FILE, named.BUILD_SCRIPT)
    folders = [folder for folder in ("requirements", "gradle") if folder in layout.folders()]
    folders = [folder for folder in folders if not layout.is_python_package(folder)]
    return [*map(exactly, files), *map(below, folders)]


def _scripts(layout: Layout) -> list[str]:
    folders = _folders(layout, named.SCRIPTS_FOLDER) + layout.folders("", named.TOP_SCRIPTS_FOLDER)
    # A workspace may keep its benchmarks in a package of their own.
    folders += [folder for folder in _packages(layout) if is_named(folder, named.SCRIPTS_FOLDER)]
    return list(map(below, folders))


def _folders(layout: Layout, names: re.Pattern[str]) -> list[str]:
    """At the top, or at the top of a workspace's package. Deeper, `com/example` is source."""
    return [folder for top in ("", *_packages(layout)) for folder in layout.folders(top, names)]


def _is_product(layout: Layout, folder: str) -> bool:
    return layout.is_python_package(folder) and layout.is_python_package(posixpath.dirname(folder))


# Of two roles that match a path, the earlier has it.
ROLES = (
    Role("examples", "docs", "Examples.", _examples),
    Role("docs", "docs", "The changelog and the documentation.", _docs),
    Role("deployment", "cloud", "Deployment and infrastructure.", _deployment),
    Role("scripts", DEVELOPER, "Scripts and benchmarks.", _scripts),
    Role("tests", "tests", "Tests, also those beside the source.", _tests),
    Role("manifests", DEVELOPER, "Manifests, lock files and the settings of tools.", _manifests),
)
