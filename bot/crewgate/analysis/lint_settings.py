"""The settings that switch a linter's or a type checker's rules off."""

import re
from collections.abc import Iterator

from crewgate.analysis.settings import read_ini, read_json, read_toml, table
from crewgate.analysis.source import Source
from crewgate.base.lazy import lazy_regex

_PYTHON_TOOLS = lazy_regex(r"(?:tool[.:])?(?:ruff|mypy|pyright|basedpyright|pylint|flake8)\b")
_OWN_FILES = lazy_regex(r"\.?(?:ruff\.toml|mypy\.ini|flake8|pylintrc)|pyrightconfig\.json")
_SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini")
_TYPESCRIPT = lazy_regex(r"[jt]sconfig[\w.-]*\.json")
_ESLINT = lazy_regex(r"\.eslintrc(?:\.\w+)?|eslint\.config\.\w+|biome\.jsonc?")
_RULE_OFF = lazy_regex(
    r"""(?<![\w@/-])([\w@/-]++)["']?\s*:\s*\[?\s*["']?(?:off|0)["']?\s*[,\]}\n]"""
)
_SILENCES = lazy_regex(r"(?:^|[.-])(?:ignores?|disable|exclude)(?:$|[.-])")
_TIGHTENS = lazy_regex(r"(?:^|\.)(?:strict|disallow-|warn-|check-|report|no(?:implicit|un))[^.]*$")


def is_lint_settings(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name in _SHARED_FILES or any(
        it.fullmatch(name) for it in (_OWN_FILES, _TYPESCRIPT, _ESLINT)
    )


def switched_off(source: Source) -> set[tuple[str, str]]:
    """Each setting with one value that silences something. Raises Unreadable."""
    name = source.path.rpartition("/")[2]
    if _ESLINT.fullmatch(name):
        return {(rule, "off") for rule in _RULE_OFF.findall(source.text)}
    if _TYPESCRIPT.fullmatch(name):
        document: object = table(read_json(source), "compilerOptions")
    elif name.endswith(".json"):
        document = read_json(source)
    else:
        document = read_toml(source.text) if name.endswith(".toml") else read_ini(source)
    found = set()
    for key, value in _leaves(document, ""):
        if name in _SHARED_FILES and not _PYTHON_TOOLS.match(key):
            continue
        is_off = value.lower() in ("false", "none", "off")
        spelt = key.lower().replace("_", "-")
        if _TIGHTENS.search(spelt) if is_off else _SILENCES.search(spelt):
            found.add((key, value))
    return found


def _leaves(value: object, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        scope = f"{key}.{value['module']}" if "module" in value else key  # mypy's overrides
        for name, inner in value.items():
            yield from _leaves(inner, f"{scope}.{name}".lstrip("."))
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, key)
    else:
        yield from ((key, word) for word in re.findall(r"[^\s,]+", re.sub("#.*", "", str(value))))
