"""The addresses that a manifest, a lock file or an installer's settings fetch packages from."""

import re
from collections.abc import Iterator
from itertools import pairwise

from crewgate.analysis.files.roles import is_lock_file
from crewgate.analysis.files.settings import read_json, read_toml
from crewgate.analysis.files.source import Source
from crewgate.analysis.packages import python_manifests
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
_FORGES = lazy_regex(r"git(?:hub|lab)|bitbucket|codeberg")


def sources_in(source: Source) -> set[str]:
    """With no login and no revision, and in a lock file no package's path. Raises Unreadable."""
    found = set()
    for keys, text in _texts(source):
        found |= {_place(address, is_lock_file(source.path)) for address in _ADDRESS.findall(text)}
        is_npm = source.path.endswith("package.json")
        if is_npm and (repository := _SHORTHAND.match(text)):
            found.add(repository[0])
        elif is_npm and not keys[0].endswith("ependencies") and (alias := _ALIAS.match(text)):
            found.add(alias[0])  # among the dependencies it is a new package
    return found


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
    elif path.endswith((".xml", ".gradle", ".gradle.kts")):
        lines = re.findall(_REPOSITORIES, source.text, re.DOTALL)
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
