"""How much the settings and the commands of lint, type and coverage checks demand."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from crewgate.analysis.files.model import Use
from crewgate.analysis.files.settings import line_with, read_ini, read_json, read_toml, table
from crewgate.analysis.files.source import Source
from crewgate.analysis.tools.known_settings import demands_in, exemptions_in
from crewgate.analysis.tools.paths import (
    ESLINT_SETTINGS,
    SHARED_SETTINGS,
    TSCONFIG,
    is_lint_settings,
)
from crewgate.base.lazy import lazy_regex

_TOOLS = {
    "the linter": r"(?:es|ox|style|py|golangci-|swift|kt)lint|biome|ruff(?! format)|flake8|clippy"
    r"|ultracite|rubocop|staticcheck|go vet|shellcheck|detekt|phpcs|standardrb"
    r"|(?:next|ng|deno|expo|turbo|run|yarn|pnpm|make) lint",
    "the type checker": r"mypy|(?:based)?pyright|(?:vue-)?tsc|tsgo|ty check|pyrefly|svelte-check"
    r"|phpstan|psalm|srb tc|(?:turbo|run|yarn|pnpm|make) (?:type-?check|check-types)",
    "the coverage check": r"coverage report|(?:nyc|c8) check-coverage|diff-cover",
}
_NEVER_FAILS = (
    r"\|\|\s*(?:true|:|exit 0|echo\b(?!.*exit [1-9]))|;\s*(?:true|exit 0)\b|--exit-zero"
    r"|--issues-exit-code[= ]0|--noCheck|^\t@?-|^\s*commands *= *- "
)
_NO_COMMAND = r"""\s*(?:#|//|(?:- )?(?:name|id|uses|repo):|\[|\.PHONY|[\w-]+:(?: [\w -]*)?$)"""
_NUMBER = r"""["']?\s*[=:> ]\s*["']?(\d+(?:\.\d+)?)"""
_MINIMUM = r"((?:cov-)?fail[_-]under(?:-\w+)?|minimum_coverage|minimum(?:Coverage)?)"
_COVERAGE_PART = r"(lines|branches|functions|statements)"
_STRICT_SETTING = (
    r"""(?<![\w-])(strict\w*|no(?:Implicit|Un|Fallthrough)\w+|(?:disallow|warn|check)_\w+)"""
    r"""["']?\s*[=:]\s*(?:[tT]rue)"""
)
_STRICT_OPTION = (
    r"(--strict(?![\w-])|--error-on-warnings|--?warnaserror|-D ?warnings|--deny[= ]warnings)"
)
_COMMENT = r"(?m)<!--.*?-->|(?:^|(?<=\s))(?:#|//)(?: .*)?$|^[ \t]*(?:#|//).*"
_MODES = ("off", "basic", "standard", "strict", "recommended", "all")
_SEVERITIES = {"warn": 1, "1": 1, "error": 2, "2": 2}
_EXEMPTING_SETTING = (
    r"""\b(ignoreBuildErrors|ignoreDuringBuilds|noCheck|ignoreFailures|ignore_errors?(?=:)"""
    r"""|informational|allow_failure|continue-on-error)["']?\s*[=:]\s*true"""
    r"""|\b(failOnViolation|failsOnError|haltOnFailure|abortOnError)\W{1,4}false"""
)
_EXEMPTING_LIST = (
    r"""(?<![\w-])(omit|exclude_(?:lines|also)|coveragePathIgnorePatterns|ignorePatterns"""
    r"""|ignores|globalIgnores)["']?\s*[=:(]"""
)
# To the closing bracket, or over the lines of an INI value or a YAML list.
_LIST = r"""\s*+\[((?:"[^"\n]*"|'[^'\n]*'|[^\]"'])*+)|(.*(?:\n[ \t]++(?![\w-]+:)\S.*)*)"""
_PYTHON_LINTERS = lazy_regex(r"(?:tool[.:])?(?:ruff|mypy|pyright|basedpyright|pylint|flake8)\b")
_RULE_OFF = lazy_regex(
    r"""(?<![\w@/-])([\w@/-]++)["']?\s*:\s*\[?\s*["']?(?:off|0)["']?\s*[,\]}\n]"""
)
_SILENCES = lazy_regex(r"(?:^|[.-])(?:ignores?|disable|exclude)(?:$|[.-])")
_TIGHTENS = lazy_regex(r"(?:^|\.)(?:strict|disallow-|warn-|check-|report|no(?:implicit|un))[^.]*$")


class Demand(NamedTuple):
    name: str  # as a message shows it
    level: float  # the higher, the stricter
    value: str
    line: int


def demands(source: Source) -> dict[str, list[Demand]]:
    """By name. Raises Unreadable."""
    text = _without_comments(source)
    line_at = _line_finder(text)
    file_name = source.path.rpartition("/")[2]
    settings = (*_settings(file_name, text), *demands_in(file_name, text))
    written = (Demand(name, level, value, line_at(at)) for name, level, value, at in settings)
    found: dict[str, list[Demand]] = {}
    for demand in (*written, *_commands(source.path, text)):
        found.setdefault(demand.name, []).append(demand)
    return found


def exemptions(source: Source) -> list[Use]:
    """What lets a check pass, or keeps files from it. Raises Unreadable."""
    text, name = _without_comments(source), source.path.rpartition("/")[2]
    line_at = _line_finder(text)
    if name.endswith("ignore"):
        return [Use(f"ignoring {match[0]}", line_at(match.start()), "") for match in _items(text)]
    found = [
        Use(f"setting {match[1] or match[2]}", line_at(match.start()), "")
        for match in re.finditer(_EXEMPTING_SETTING, text)
        if match[1] not in ("allow_failure", "continue-on-error") or _is_in_a_check(match)
    ]
    found += [Use(how, line_at(at), setting) for how, setting, at in exemptions_in(name, text)]
    lists = _EXEMPTING_LIST
    if name.startswith(("tsconfig", ".golangci", ".nycrc", ".c8rc", "codecov", ".codecov")):
        lists = r"""(?<![\w-])(exclude|disable|ignore)["']?\s*:"""
    for key, item, at in _listed(lists, text):
        if not re.search(r"node_modules|^\W*(?:dist|build|out|coverage|next)\W*$", item):
            found.append(Use(f"adding {item} to {key}", line_at(at), ""))
    if name == "Cargo.toml":
        allowed = re.finditer(r'(?m)^([\w-]+) *= *(?:\{ *level *= *)?"allow"', text)
        found += [Use(f"allowing {match[1]}", line_at(match.start()), "") for match in allowed]
    return found


def _settings(name: str, text: str) -> Iterator[tuple[str, float, str, int]]:
    minimum = _MINIMUM
    if re.search(r"(?i)threshold|check-?coverage", text) or name.startswith((".nycrc", ".c8rc")):
        minimum = f"(?:{minimum}|{_COVERAGE_PART})"
    elif "codecov" in name:
        minimum = "(target)"
    for match in re.finditer(rf"\b{minimum}{_NUMBER}", text):
        *keys, value = filter(None, match.groups())
        key = "fail_under" if re.fullmatch(r"(?:cov-)?fail.under", keys[0]) else keys[0]
        yield f"the threshold {key}", float(value), value, match.start()
    for match in re.finditer(r"--max-warnings[= ](\d+)", text):
        yield "--max-warnings", -float(match[1]), match[1], match.start()
    for match in re.finditer(f"{_STRICT_SETTING}|{_STRICT_OPTION}", text):
        yield (match[1] or match[2]).replace("--strict", "strict"), 1, "", match.start()
    for match in re.finditer(rf"typeCheckingMode\W+({'|'.join(_MODES)})\b", text):
        yield "typeCheckingMode", _MODES.index(match[1]), match[1], match.start()
    if re.search("(?<!swift)lint|biome", name):
        severity = r"""(?<![\w@/-])([\w@/-]++)["']?\s*:\s*\[?\s*["']?(warn|error|[12])\b"""
        for match in re.finditer(severity, text):
            yield f"the rule {match[1]}", _SEVERITIES[match[2]], match[2], match.start()
    for _, item, at in _listed(
        r"(?m)^[ \t]*(?:lint\.)?((?:extend-)?select|enable|opt_in_rules) *[=:]", text
    ):
        yield f"the rule {item}", 2, "", at


def _commands(path: str, text: str) -> Iterator[Demand]:
    if not re.search(r"(?i)(?:\.(?:sh|bash|mk|ya?ml|ini)|file|(?:package|composer)\.json)$", path):
        return
    for number, line in enumerate(re.sub(r"\\\n(.*)", r" \1\n", text).split("\n"), 1):
        is_script = path.endswith(".json")
        command = re.sub(r'^\s*"[^"]*": *|"(?:[\w:-]+)": *', "", line) if is_script else line
        if re.match(_NO_COMMAND, line) or re.search(r"\binstall\b|^\W*echo [^&;]*$", command):
            continue
        for check, tools in _TOOLS.items():
            run = re.search(rf"(?<![\w.@=-])(?:{tools})(?![\w.=/<>-]|:\*)", command)
            if run and re.search(_NEVER_FAILS, command):
                yield Demand(check, 0, "a command that cannot fail", number)
            elif run:
                yield Demand(check, 1, "", number)


def _listed(keys: str, text: str) -> Iterator[tuple[str, str, int]]:
    for match in re.finditer(f"{keys}(?:{_LIST})", text):
        group = 2 if match[2] is not None else 3
        for item in _items(match[group]):
            yield match[1], item[0].strip("\"'"), match.start(group) + item.start()


def _items(text: str) -> Iterator[re.Match[str]]:
    return re.finditer(r""""[^"\n]+"|'[^'\n]+'|(?<!\S)(?![!-])[^\s,"']+|(?<=,)[^\s,"']+""", text)


def _is_in_a_check(match: re.Match[str]) -> bool:
    """Whether the CI step or job around a setting lints, checks types or measures coverage."""
    border = r"\n\s*\n|\n *- (?=name:|run:|uses:)|\n(?=\S)"
    before = re.split(border, match.string[max(match.start() - 600, 0) : match.start()])[-1]
    after = re.split(border, match.string[match.end() : match.end() + 600])[0]
    return bool(re.search("|".join(_TOOLS.values()), before + after))


def _without_comments(source: Source) -> str:
    return re.sub(_COMMENT, "", source.text)


def _line_finder(text: str) -> Callable[[int], int]:
    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    return partial(bisect_right, starts)


def switched_off(source: Source) -> list[Use]:
    """Each setting with one value that silences something. Its `code` is the bare key."""
    found = []
    for key, value in sorted(_silencing(source)) if is_lint_settings(source.path) else ():
        bare = key.rpartition(".")[2]
        line = line_with(source, bare if value.isalpha() else value) or 1
        found.append(Use(f"{key} = {value}", line, bare))
    return found


def _silencing(source: Source) -> set[tuple[str, str]]:
    name = source.path.rpartition("/")[2]
    if ESLINT_SETTINGS.fullmatch(name):
        return {(rule, "off") for rule in _RULE_OFF.findall(source.text)}
    if TSCONFIG.fullmatch(name):
        document: object = table(read_json(source), "compilerOptions")
    elif name.endswith(".json"):
        document = read_json(source)
    else:
        document = read_toml(source.text) if name.endswith(".toml") else read_ini(source)
    found = set()
    for key, value in _leaves(document, ""):
        if name in SHARED_SETTINGS and not _PYTHON_LINTERS.match(key):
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
