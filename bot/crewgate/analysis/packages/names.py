"""From the name in an import to the packages that may provide it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from crewgate.analysis.files.languages import standard_modules
from crewgate.analysis.files.model import Import
from crewgate.analysis.files.source import Source
from crewgate.base.lazy import lazy_regex

Ecosystem = Literal[
    "python", "node", "cargo", "go", "maven", "nuget", "rubygems", "composer", "swift", "cocoapods"
]
# Many distributions share these, so it takes one more part of the name to tell which.
_NAMESPACE = lazy_regex(
    r"google(?:\.cloud)?|azure(?:\.(?:storage|keyvault|mgmt|ai|data|monitor|search))?"
    r"|backports|jaraco|zope|sphinxcontrib|ruamel|repoze|flufl"
)
_AFFIXES = ("python-{}", "py{}", "py-{}", "{}py", "{}-py", "{}-python", "django-{}", "{}-binary")
LANGUAGE_OF = {"python": "python", "node": "javascript"}  # of those whose imports name packages
_EXTRAS = lazy_regex(r"\s*+([\w.-]++)\s*+\[([^\]]*)")
_NPM_NAME = lazy_regex(r"(@[a-z0-9][\w.-]*/[\w.-]+|[a-z0-9][\w.-]*)(?:[@/?].*)?", re.IGNORECASE)
_URL = lazy_regex(r"https?://(?:[^/@]*@)?([^/]+/(?:x/|@[^/]+/)?[^/@?]*)")
_OTHER_AFFIXES = (
    "{}-sdk {}-python-sdk {}-client {}-api {}-cpu {}-gpu {}-headless {}-ng {}2 {}3 apache-{}"
)
_PYTHON_STATEMENT = lazy_regex(
    r"(?:^|[;:])[ \t]*+(?:lazy +)?"
    r"(?:from[ \t]++([\w.]++)[ \t]*+import\b|import[ \t]++)([^#;\n]*)"
)
_PYTHON_INDIRECT = ("import_module", "__import__")
_SPECIFIER = lazy_regex(r"""(?:from|import|require)\s*+\(?\s*+["'`]([^"'`\n]+)["'`]""")
_SCRIPT_INDIRECT = lazy_regex(r"[rR]equire\b|import\s*+\(|(?:from|import)\s*+/[/*]")


class Manifest(NamedTuple):
    ecosystem: Ecosystem
    packages: frozenset[str]  # less those that it takes from a folder of the repository
    own_name: str | None = None
    local_names: frozenset[str] = frozenset()  # aliases, and packages taken from a folder
    has_workspaces: bool = False
    versions: Mapping[str, str] = {}  # as they are written, also in catalogs and overrides
    brought: frozenset[str] = frozenset()  # what its extras may install


class Need(NamedTuple):
    """An import that is neither relative nor of the standard library."""

    ecosystem: Ecosystem
    module: str  # as first-party code would be named
    line: int
    providers: tuple[str, ...]  # the packages known to hold it, the usual one first
    spellings: tuple[str, ...] = ()  # in Python, the full names of what is imported

    @property
    def package(self) -> str:
        return self.providers[0]


def normalised(name: str) -> str:
    """As Python's registries compare names."""
    return re.sub(r"[-_.]+", "-", name).lower()


def as_registered(name: str, ecosystem: Ecosystem) -> str:
    return normalised(name) if ecosystem == "python" else name


def brought_by_extras(requirements: Iterable[str]) -> frozenset[str]:
    """An extra is mostly named after what it installs: `celery[redis]`, `psycopg[pool]`."""
    found: set[str] = set()
    for match in filter(None, map(_EXTRAS.match, requirements)):
        package = normalised(match[1])
        for extra in map(normalised, re.findall(r"[\w.-]+", match[2])):
            listed = (_table("extras").get(f"{package}[{key}]", ()) for key in ("*", extra))
            found.update(name.format(extra) for names in listed for name in names)
            found.update((extra, f"{package}-{extra}"))
    return frozenset(found)


def needs_of(found: Import, ecosystem: Ecosystem) -> Iterator[Need]:
    if found.relative:
        return
    if ecosystem == "node":
        if package := npm_package(found.module):
            yield Need(ecosystem, found.module, found.line, (package,))
        return
    top = found.module.partition(".")[0]
    # No distribution's name starts with an underscore.
    if (
        top in standard_modules(LANGUAGE_OF[ecosystem])
        or top.startswith("_")
        or not top.isidentifier()
    ):
        return
    members = found.names if _NAMESPACE.fullmatch(found.module) else ()
    for module in [f"{found.module}.{member}" for member in members] or [found.module]:
        spellings = tuple(f"{found.module}.{name}" for name in found.names if not members)
        yield Need(ecosystem, top, found.line, _distributions(module), spellings or (module,))


def providers_of(need: Need) -> set[str]:
    """The packages whose declaration explains the import."""
    return _by_convention(need) | _by_namespace(need)


def _by_convention(need: Need) -> set[str]:
    if need.ecosystem == "node":
        types = "@types/" + need.package.removeprefix("@").replace("/", "__")
        return {need.package, types, *(["jest"] if need.package == "@jest/globals" else [])}
    name = normalised(need.module)
    return {*need.providers, name, *(affix.format(name) for affix in _AFFIXES)}


def npm_package(specifier: str) -> str | None:
    """None for a built-in, a runtime's own scheme, and a name that no registry would take."""
    if url := _URL.match(specifier):
        return url[1].lower()
    bare = re.sub(r"^(?:(?:npm|jsr):/?|node_modules/)", "", specifier)
    name = _NPM_NAME.fullmatch(bare)
    if not name or (bare == specifier and name[1] in standard_modules(LANGUAGE_OF["node"])):
        return None
    return name[1].lower()


@cache
def _distributions(module: str) -> tuple[str, ...]:
    parts = module.split(".")
    prefixes = [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
    if listed := next(filter(None, map(_table("distributions").get, reversed(prefixes))), None):
        return listed
    return (
        normalised(
            next((prefix for prefix in prefixes if not _NAMESPACE.fullmatch(prefix)), module)
        ),
    )


@cache
def _table(file: str) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for line in Path(__file__).with_name(f"{file}.txt").read_text().splitlines():
        names, _, packages = line.partition(":")
        for name in () if line.startswith("#") else names.split():
            found[name] = (*found.get(name, ()), *packages.split())
    return found


def _by_namespace(need: Need) -> set[str]:
    """Frameworks with virtual modules, and distributions that are named after a namespace."""
    ecosystem = need.ecosystem
    separator = "/" if ecosystem == "node" else "."
    found: set[str] = set()
    for spelling in need.spellings or [need.module.lower()]:
        parts = spelling.split(separator)
        for length in range(1, len(parts) + 1):
            name = separator.join(parts[:length])
            found.update(_frameworks().get((ecosystem, name), ()))
            if ecosystem == "python":
                name = normalised(name)
                found.update(affix.format(name) for affix in ("{}", *_OTHER_AFFIXES.split()))
                found.add(name.replace("-", ""))
    return found


@cache
def _frameworks() -> dict[tuple[str, str], list[str]]:
    found: dict[tuple[str, str], list[str]] = {}
    ecosystem = ""
    for line in Path(__file__).with_name("providers.txt").read_text().splitlines():
        if line.startswith("["):
            ecosystem = line.strip("[]")
        elif not line.startswith("#"):
            modules, _, packages = line.partition(":")
            for module in modules.split():
                found.setdefault((ecosystem, module), []).extend(packages.split())
    return found


def apparent_needs(source: Source) -> list[Need]:
    """Without parsing, so with the imports that only a string or a comment holds."""
    ecosystem = source.pack.modules.ecosystem
    found = (_python_imports if ecosystem == "python" else _script_imports)(source.plain)
    return [need for each in found for need in needs_of(each, ecosystem)] if ecosystem else []


def hides_imports(source: Source) -> bool:
    """Whether the file may import more than `apparent_needs` sees."""
    text = source.plain
    if source.pack.modules.ecosystem != "python":
        return bool(_SCRIPT_INDIRECT.search(text))
    if "\\\n" in text and re.search(r"(?m)^[ \t]*+(?:from|import)\b.*\\$", text):
        return True
    return any(word in text for word in _PYTHON_INDIRECT)


def _python_imports(text: str) -> Iterator[Import]:
    for number, line in enumerate(text.split("\n"), 1):
        for module, listed in _PYTHON_STATEMENT.findall(line) if "import" in line else ():
            names = tuple(re.findall(r"(?:^|,)[\s(]*([\w.]+)", listed))
            if module:
                yield Import(module, number, names, relative=module.startswith("."))
            else:
                yield from (Import(name, number) for name in names)


def _script_imports(text: str) -> Iterator[Import]:
    line, position = 1, 0
    for match in _SPECIFIER.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        yield Import(match[1], line)
