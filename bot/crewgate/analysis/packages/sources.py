"""The addresses that a manifest, a lock file or an installer's settings fetch packages from."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from crewgate.analysis.files.packs import NEVER
from crewgate.analysis.files.roles import is_lock_file
from crewgate.analysis.files.settings import read_json, read_toml
from crewgate.analysis.files.source import Source
from crewgate.analysis.packages import python_manifests
from crewgate.analysis.packages.paths import NUGET_FILES
from crewgate.base.lazy import lazy_regex

_TOML = (".toml", "/Pipfile", "/uv.lock", "/poetry.lock", "/pdm.lock", "/Cargo.lock")
_JSON = (".json", ".jsonc", "/Pipfile.lock", "/composer.lock", "/bun.lock")
# Keys of a structured file. What only describes a project, such as its home page, is under none.
_FETCHED = lazy_regex(
    r"dependenc|requires|overrides|resolutions?$|imports|source|index|find-links|registr"
    r"|^patch|^replace|repositories|resolved|tarball|^(?:sdist|wheels|dist|git|packages|default)$"
)
_DESCRIBES = ("funding", "urls", "support", "homepage", "authors", "deprecated", "description")
_ADDRESS = lazy_regex(
    r"(?:(?<![\w+])[a-z+]+://(?:[^\s/@]*@)?|\bgit@(?=[\w.-]+:))(?!/)([^\s\"'<>,;()]+)"
)
# npm takes these for a version.
_SHORTHAND = lazy_regex(r"(?:(?:github|gitlab|bitbucket|gist):)?\w[\w.-]*/[\w.-]+(?=$|#)")
_ALIAS = lazy_regex(r"npm:@?[^@]+")
_REPOSITORIES = r"<(?:pluginR|r)epositories>.*?</(?:pluginR|r)epositories>|\bmaven\s*[({][^}]*"
_REMARK = lazy_regex(r"(?:^|\s)(?:#|;|//\s|deprecated:).*")
_FOLDER = lazy_regex(
    r"""(?:=> *["']?|(?:^|\s)(?:-e|--editable|--find-links|-f|use)[ =]+|(?:file|link|portal):(?://)?"""
    r"""|\b(?:path:|Include=|value=|includeBuild|files\()[ (]*["']|Path>|^\s*(?=\.\./))"""
    r"""((?:\.\.?[/\\]|~/|/(?=\w)|[A-Z]:[/\\])[^\s"'<>,;()#]*)"""
)
# In these, only such a text says where a package comes from. Any other address is a home page.
_FETCHING_PARTS = {
    (".xml", ".gradle", ".gradle.kts"): _REPOSITORIES
    + r"|\bmavenLocal\(|<systemPath>[^<]*|\bincludeBuild[^\n]*|[iI]mplementation[ (]+files\([^)]*",
    NUGET_FILES: r"<ProjectReference [^>]*|<(?:HintPath|Restore\w*Sources)>[^<]*",
    ("/Package.swift",): r"\.package\([^()]*?\bpath: *[^)]*",
    (".gemspec", ".podspec"): NEVER,
}
_NAMED_SOURCE = lazy_regex(r"""\b(mavenLocal)\(|\b(?:github|bitbucket)(?::| *=>) *["']([\w./-]+)""")
_FORGES = lazy_regex(r"git(?:hub|lab)|bitbucket|codeberg")


def sources_in(source: Source) -> set[str]:
    """With no login and no revision, and in a lock file no package's path. Raises Unreadable."""
    found = set()
    for keys, text in _texts(source):
        found |= {_place(address, is_lock_file(source.path)) for address in _ADDRESS.findall(text)}
        is_npm = source.path.endswith("package.json")
        if not is_lock_file(source.path):
            found.update(map("".join, _NAMED_SOURCE.findall(text)))
            if source.path.endswith("Cargo.toml") and keys[-1:] == ("registry",):
                found.add(f"the registry {text}")
            written = f"file:{text}" if is_npm or keys[-1:] in (("path",), ("url",)) else text
            found.update(_folders_outside(source.path, written))
        if is_npm and (repository := _SHORTHAND.match(text)):
            found.add(repository[0])
        elif is_npm and not keys[0].endswith("ependencies") and (alias := _ALIAS.match(text)):
            found.add(alias[0])  # among the dependencies it is a new package
    return found


def _folders_outside(manifest: str, text: str) -> Iterator[str]:
    """From the repository's root. No other machine has them."""
    for written in _FOLDER.findall(text):
        folder = written.replace("\\", "/")
        if folder.startswith("."):
            folder = posixpath.normpath(posixpath.join(posixpath.dirname(manifest), folder))
        if folder.startswith(("..", "/", "~")) or folder[1:2] == ":":
            yield folder


def _texts(source: Source) -> Iterator[tuple[tuple[str, ...], str]]:
    path = f"/{source.path}"
    if path.endswith(_TOML + _JSON):
        document = read_toml(source.text) if path.endswith(_TOML) else read_json(source)
        for keys, text in _leaves(document, ()):
            if any(map(_FETCHED.search, map(str.lower, keys))) and not _describes(keys):
                yield keys, text
        return
    if path.endswith("/setup.py"):
        lines = python_manifests.setup_py(source)
    elif path.endswith("/setup.cfg"):
        lines = python_manifests.setup_cfg(source)
    elif parts := next(filter(path.endswith, _FETCHING_PARTS), None):
        lines = re.findall(_FETCHING_PARTS[parts], source.text, re.DOTALL)
    else:
        lines = [_REMARK.sub("", line) for line in python_manifests.requirements_file(source)]
    yield from (((), line) for line in lines)


def _describes(keys: tuple[str, ...]) -> bool:
    # A package may be called `support` too.
    return any(
        key in _DESCRIBES and "dependenc" not in up.lower() for up, key in pairwise(("", *keys))
    )


def _leaves(value: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, keys)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*keys, key))


def _place(address: str, is_locked: bool) -> str:
    host, *path = re.split(r"/|:(?!\d)", re.split(r"[#?]|@(?<!/@)", address)[0])
    if _FORGES.search(host):  # anyone has an account there
        path = path[:2]
    elif is_locked:
        path = []
    return "/".join([host, *path]).rstrip("/").removesuffix(".git")
