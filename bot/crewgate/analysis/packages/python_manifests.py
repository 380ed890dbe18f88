"""The requirements in each of Python's kinds of manifest, as they are written."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.nodes import field_text, parts
from crewgate.analysis.files.settings import at, read_ini, read_toml, strings, table
from crewgate.analysis.files.source import Source
from crewgate.analysis.packages.names import normalised
from crewgate.base.lazy import lazy_regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_NAMED = lazy_regex(r"([A-Za-z0-9][\w.-]*+)\s*+(?:$|[\[(<>=!~;,\\]|--|@(?!\s*file:))")
_URL = lazy_regex(r"(?:-e\s*|--editable[\s=]+)?(?!file:)[\w+]+://[^/]*(\S*)")
_LISTS = (
    "project dependencies",
    "build-system requires",
    "tool uv dev-dependencies",
    "tool flit metadata requires",
)
_GROUPS = (
    "project optional-dependencies",
    "dependency-groups",
    "tool pdm dev-dependencies",
    "tool flit metadata requires-extra",
)
_SETUP_KEYS = ("install_requires", "extras_require", "tests_require", "setup_requires")


def names_in(requirements: Iterable[str]) -> frozenset[str]:
    names = set()
    for requirement in requirements:
        line = re.sub(r"(?:^|\s)#.*", "", requirement).strip()
        if url := _URL.match(line):
            egg = re.search(r"egg=([\w.-]+)", line)
            last = re.split(r"[@#?]", url[1])[0].rstrip("/").rpartition("/")[2]
            names.add(egg[1] if egg else re.sub(r"\.git$|-\d.*", "", last))
        elif named := _NAMED.match(line):
            names.add(named[1])
    return frozenset(map(normalised, names)) - {"python", ""}


def versions_in(requirements: Iterable[str]) -> dict[str, str]:
    """A package that is listed twice, as for two platforms, may have either version."""
    found: dict[str, list[str]] = {}
    for requirement in requirements:
        if match := re.match(
            r"\s*+([\w.-]++)\s*+(?:\[[^\]]*\])?[\s(]*+([<>=!~][^;#\\]*)", requirement
        ):
            found.setdefault(normalised(match[1]), []).append(match[2].partition(" --")[0])
    return {name: " || ".join(versions) for name, versions in found.items()}


def versions_in_tables(document: dict[str, Any]) -> dict[str, str]:
    listed = (pair for packages in _tables_by_name(document) for pair in packages.items())
    return {
        normalised(name): "".join(strings(at(entry, "version") or entry)) for name, entry in listed
    }


def extras_in_tables(document: dict[str, Any]) -> Iterator[str]:
    for packages in _tables_by_name(document):
        for name, entry in packages.items():
            yield f"{name}[{','.join(strings(at(entry, 'extras')))}]"


def requirements_file(source: Source) -> list[str]:
    return source.plain.splitlines()


def pyproject(document: dict[str, Any]) -> Iterator[str]:
    for keys in _LISTS:
        yield from strings(at(document, *keys.split()))
    for keys in _GROUPS:
        for group in table(document, *keys.split()).values():
            yield from strings(group)
    for environment in table(document, "tool", "hatch", "envs").values():
        yield from strings(at(environment, "dependencies"))
        yield from strings(at(environment, "extra-dependencies"))
    for packages in _tables_by_name(document):
        yield from packages


def taken_from_folders(document: dict[str, Any]) -> Iterator[str]:
    for packages in (*_tables_by_name(document), table(document, "tool", "uv", "sources")):
        yield from (
            name for name, entry in packages.items() if at(entry, "path") or at(entry, "workspace")
        )


def _tables_by_name(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for tool, groups in (("poetry", "group"), ("pixi", "feature")):
        settings = table(document, "tool", tool)
        for holder in (settings, *table(settings, groups).values()):
            for key in ("dependencies", "dev-dependencies", "pypi-dependencies"):
                yield table(holder, key)


def pipfile(source: Source) -> list[str]:
    document = read_toml(source.text)
    sections = (table(document, key) for key in document if key.endswith("packages"))
    listed = (pair for section in sections for pair in section.items() if not at(pair[1], "path"))
    return [
        name + "".join(re.findall(r"^[<>=~].*", str(at(entry, "version") or entry)))
        for name, entry in listed
    ]


def setup_cfg(source: Source) -> list[str]:
    document = read_ini(source)
    values = [document.get("options", {}).get(key, "") for key in _SETUP_KEYS]
    values += document.get("options.extras_require", {}).values()
    return [line for value in values for line in value.splitlines()]


def tox_ini(source: Source) -> list[str]:
    values = (
        section.get(key, "")
        for section in read_ini(source).values()
        for key in ("deps", "requires")
    )
    return [
        re.sub(r"^[\w{},!.-]+:\s+", "", line) for value in values for line in value.splitlines()
    ]


def pre_commit(source: Source) -> list[str]:
    """A hook's repository is named after its tool."""
    names = re.findall(r"(?m)^[ \t-]*+repo: \S*/([\w.-]+)", source.text)
    return [re.sub(r"^mirrors-|(?:-pre-commit|-mirror)?(?:\.git)?$", "", name) for name in names]


def conda_environment(source: Source) -> list[str]:
    block = re.search(r"(?m)^dependencies:.*\n((?:[ \t#-].*\n?|\n)*)", source.text)
    return re.findall(r"""(?m)^[ \t]*- +["']?(?:[\w-]+::)?([^"'\n]*)""", block[1] if block else "")


def inline_metadata(source: Source) -> list[str]:
    block = re.search(r"(?m)^# /// script\n((?:#.*\n)*?)# ///$", source.text)
    try:
        return strings(
            read_toml(re.sub(r"(?m)^#", "", block[1] if block else "")).get("dependencies")
        )
    except Unreadable:
        return []  # an example in a docstring, or a script that no installer would take


def setup_py(source: Source) -> list[str]:
    values: dict[str, list[SgNode]] = {}
    for kind, left, right in (
        ("keyword_argument", "name", "value"),
        ("pair", "key", "value"),
        ("assignment", "left", "right"),
        ("augmented_assignment", "left", "right"),
    ):
        for node in source.root.find_all(kind=kind):
            name = field_text(node, left).strip("\"'").partition("[")[0]
            values.setdefault(name, []).extend(filter(None, [node.field(right)]))
    for call in source.root.find_all(kind="call"):
        name, _, method = field_text(call, "function").rpartition(".")
        if method in ("append", "extend"):
            values.setdefault(name, []).extend(parts(call.field("arguments")))

    requirements = []
    pending = [node for key in _SETUP_KEYS for node in values.pop(key, ())]
    while pending:
        node = pending.pop()
        if node.kind() == "string":
            requirements += "".join(part.text() for part in parts(node)[1:-1]).splitlines()
        elif node.kind() in ("identifier", "subscript"):
            pending += values.pop(node.text().partition("[")[0], ())
        elif node.kind() in ("pair", "keyword_argument"):
            pending += parts(node)[1:]
        elif node.kind() != "call" or field_text(node, "function") == "dict":
            pending += [part for part in parts(node) if part.kind() != "comparison_operator"]
    return requirements
