"""The packages and the aliases that can explain an import which does not bear their name."""

import re
from functools import cache
from pathlib import Path

from crewgate.analysis.packages.names import Ecosystem, Need, normalised
from crewgate.analysis.source import Source

_AFFIXES = "{}-sdk {}-python-sdk {}-client {}-api {}-cpu {}-gpu {}-headless {}-ng {}2 {}3 apache-{}"
BUNDLER_SETTINGS = (
    r"(?:^|/)(?:(?:vite|vitest|webpack|rspack|rsbuild|rollup|svelte|nuxt|astro|next|vue|craco|babel"
    r"|metro|jest|electron\.vite)[\w.-]*\.(?:config|conf|common|base|dev|prod)[\w.-]*\.?[cm]?[jt]s"
    r"|\.babelrc(?:\.\w+)?)$"
)
_ALIAS_BLOCK = r"""\b(?:alias(?:es)?|resolveAlias|moduleNameMapper)\b["']?"""
# A name that is bound to a place in the repository, not to another package.
_ALIAS = (
    r"""(?:find *: *|\.set\(|(?<![\w$@~/^-]))["']?\^?([\w$@~][\w$@~/.-]*?)"""
    r"""(?:/?\(?\.[*+]\)?)?\$?["']?\]?"""
    r"""\s*+(?:[:=]|,\s*+replacement *:|(?<=["']),)\s*+"""
    r"""(?:["'`](?:\.{0,2}/|src\b|<rootDir>|\$\{)"""
    r"""|[\w.]*(?:resolve|join|fileURLToPath)\w*\(|new URL)"""
    r"""(?![^\n]*node_modules)"""
)
_ALIAS_BLOCK_SIZE = 3000


def other_providers(need: Need, ecosystem: Ecosystem) -> set[str]:
    """Frameworks with virtual modules, and distributions that are named after a namespace."""
    separator = "/" if ecosystem == "node" else "."
    found: set[str] = set()
    for spelling in need.spellings or [need.module.lower()]:
        parts = spelling.split(separator)
        for length in range(1, len(parts) + 1):
            name = separator.join(parts[:length])
            found.update(_table().get((ecosystem, name), ()))
            if ecosystem == "python":
                name = normalised(name)
                found.update(it.format(name) for it in ("{}", *_AFFIXES.split()))
                found.add(name.replace("-", ""))
    return found


def bundler_aliases(source: Source) -> set[str]:
    """Read as text, since the file is a program."""
    text = source.data.decode(errors="replace")
    starts = [match.end() for match in re.finditer(_ALIAS_BLOCK, text)][:50]
    blocks = (_block(text[start : start + _ALIAS_BLOCK_SIZE]) for start in starts)
    return {name.rstrip("/") for block in blocks for name in re.findall(_ALIAS, block)}


def _block(text: str) -> str:
    """To the end of the line on which the brackets close."""
    depth = 0
    for match in re.finditer(r"[\[\]{}()\n]", text):
        depth += (match[0] in "[{(") - (match[0] in "]})")
        if depth < 0 or (depth == 0 and match[0] == "\n"):
            return text[: match.start()]
    return text


@cache
def _table() -> dict[tuple[str, str], list[str]]:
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
