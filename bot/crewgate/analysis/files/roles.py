"""What a file is for, as far as its path tells."""

import posixpath
import re
from functools import lru_cache

from crewgate.analysis.files.languages import is_code, pack_of, suffix_of
from crewgate.base.lazy import lazy_regex

_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "specs", "e2e"})
_SAMPLE_FOLDERS = frozenset(
    {"testdata", "test_data", "fixtures", "__fixtures__", "__mocks__", "__snapshots__"}
)
_GOLDEN_FILE = lazy_regex(
    r".*\.(?:snap|ambr|golden|(?:approved|verified|golden|snap)\.\w+)"
    r"|(?:.*/)?(?:__\w*snapshots__|[^/]*\.\w+-snapshots|__screenshots__)/.*"
)
_EXPECTED = lazy_regex(r"(?:^|[/._-])(?:goldens?|snapshots?|expected|baselines?|want)(?:[/._-]|$)")
_LOCK_FILE = lazy_regex(r".*(?:[.-]lock(?:\.json|\.ya?ml|\.toml|b)?|shrinkwrap\.json|go\.sum)")
_ARTIFACTS = {
    **dict.fromkeys(("node_modules", "bower_components", "site-packages"), "installed packages"),
    **dict.fromkeys((".venv", ".tox", ".nox"), "a virtual environment"),
    **dict.fromkeys(
        ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".parcel-cache"), "a cache"
    ),
    **dict.fromkeys((".next", ".nuxt", ".svelte-kit", ".terraform"), "a tool's output"),
}
_PAGE_SUFFIXES = ("md", "mdx", "markdown", "rst", "adoc")
_PAGE = lazy_regex(
    r"^(docs?|documentation|changelog\.d|changes|news|newsfragments|\.changeset)/"
    r"|(^|/)(readme|change(s|log)|history|news|authors|contribut\w+|release.?notes|licen[cs]e|todo)"
    r"(\.txt)?$",
    re.IGNORECASE,
)
_MARKUP_SUFFIXES = """
    yaml yml toml ini cfg conf properties env jsonc json5 tf tfvars hcl nix gradle cmake mk proto
    graphql gql prisma sql html htm xml svg j2 jinja jinja2 twig hbs liquid css scss sass less
    md mdx
"""
_MARKUP_NAMES = ("dockerfile", "containerfile", "makefile", "justfile", "jenkinsfile", "gemfile")
_COMPILED = (".pyc", ".pyo", ".class")
_TOOLING = lazy_regex(
    r"^(docs?|examples?|samples?|benchmarks?|scripts?|\.[^/]+)/|(^|/)(migrations|vendor)/"
    r"|(^|/)(setup|noxfile|manage|__main__|_version)\.py$|\.pyi$|_pb2(_grpc)?\.py$"
    r"|(\.(config|setup|stories|min|d)|(^|/)\.\w+rc)\.[cm]?[jt]sx?$"
)


def is_collected(path: str) -> bool:
    """Whether the language's usual runners take this file for one of tests by default."""
    pack = pack_of(path)
    return bool(re.search(pack.collected or pack.test_files, path))


@lru_cache(maxsize=16)  # each rule asks about the file that it is shown
def is_test_code(path: str) -> bool:
    """Whether the file is a test, or is there to support tests."""
    in_suite = not _TEST_FOLDERS.isdisjoint(path.split("/")[:-1])
    return in_suite or is_sample_data(path) or bool(re.search(pack_of(path).test_files, path))


def is_sample_data(path: str) -> bool:
    return not _SAMPLE_FOLDERS.isdisjoint(path.split("/")[:-1])


def is_golden_file(path: str) -> bool:
    """Whether it holds output that a test compares with."""
    if _GOLDEN_FILE.fullmatch(path):
        return True
    is_test_data = is_test_code(path) and not (is_code(path) and not is_sample_data(path))
    return is_test_data and bool(_EXPECTED.search(path.lower())) and "readme" not in path.lower()


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.fullmatch(path.lower()))


@lru_cache(maxsize=16)
def artifact_of(path: str) -> tuple[str, str] | None:
    """The outermost folder or file on the path that a tool wrote, and what it is."""
    parts = path.split("/")
    for depth, part in enumerate(parts, 1):
        if part in _ARTIFACTS and (depth < len(parts) or part in ("node_modules", ".venv")):
            return "/".join(parts[:depth]), _ARTIFACTS[part]
        if part == "target" and parts[depth : depth + 2] in (
            ["debug", "deps"],
            ["release", "deps"],
        ):
            return "/".join(parts[:depth]), "a tool's output"
    if parts[-1] == "pyvenv.cfg":
        return "/".join(parts[:-1]) or path, "a virtual environment"
    return (path, "compiled code") if path.endswith(_COMPILED) else None


def is_product(path: str) -> bool:
    """Whether tests are expected to prove the file."""
    return is_code(path) and not is_test_code(path) and not _TOOLING.search(path)


def is_page(path: str) -> bool:
    return suffix_of(path) in _PAGE_SUFFIXES or bool(_PAGE.search(path))


def is_entry_point(path: str) -> bool:
    """Whether the file is what an import of its folder gives."""
    stem = posixpath.basename(path).partition(".")[0]
    return bool(stem) and stem == pack_of(path).modules.entry_point


def module_name(path: str) -> str:
    folder, name = posixpath.split(path)
    return posixpath.basename(folder) if is_entry_point(path) else name.partition(".")[0]


def is_markup_or_settings(path: str) -> bool:
    """Whether the file is no program, and has comments that can stand for a part of it."""
    name = path.rpartition("/")[2].lower()
    parts = name.split(".")
    return parts[-1] in (*_MARKUP_SUFFIXES.split(), *_MARKUP_NAMES) or parts[0] in _MARKUP_NAMES
