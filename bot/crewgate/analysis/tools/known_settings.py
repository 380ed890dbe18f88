"""Reads the settings that `linters.toml` describes."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec

from crewgate.base.structs import Frozen

_ITEM = r""""([^"\n]+)"|'([^'\n]+)'|([^\s,;"'\[\]-][^\s,;"'\[\]]*+)(?<!:)"""
_MOST_COUNTED = 1000


class _Demand(Frozen):
    pattern: str = msgspec.field(name="is")
    levels: str = ""
    is_limit: bool = False
    shown_as: str = ""


class _Tool(Frozen):
    files: str
    demands: list[_Demand] = []
    exemptions: list[str] = []
    is_baseline: bool = False


def demands_in(file_name: str, text: str) -> Iterator[tuple[str, float, str, int]]:
    """The name, the level, the value and the position of each."""
    for demand in (each for tool in _tools_of(file_name) for each in tool.demands):
        levels = demand.levels.split()
        for match in re.finditer(demand.pattern, text):
            value = match.groupdict().get("value") or ""
            if value in levels or not levels:
                level = levels.index(value) if levels else float(value or 1)
                name = demand.shown_as or match["name"]
                yield name, -level if demand.is_limit else level, value, match.start()


def exemptions_in(file_name: str, text: str) -> Iterator[tuple[str, str, int]]:
    """What each does, the name of its setting, and its position."""
    for tool in _tools_of(file_name):
        for match in (each for pattern in tool.exemptions for each in re.finditer(pattern, text)):
            groups = match.groupdict()
            if tool.is_baseline:
                count = min(int((groups["count"] or "1")[:9]), _MOST_COUNTED)
                yield from [("excusing more faults", "", match.start())] * count
            elif "items" not in groups:
                yield f"relaxing {match['name']}", match["name"], match.start()
            for item in re.finditer(_ITEM, groups.get("items") or ""):
                how = f"adding {''.join(item.groups(''))} to {match['name']}"
                yield how, "", match.start("items") + item.start()


def is_known(file_name: str) -> bool:
    return bool(_tools_of(file_name))


def _tools_of(file_name: str) -> list[_Tool]:
    return [tool for tool in _tools() if re.fullmatch(tool.files, file_name)]


@cache
def _tools() -> list[_Tool]:
    document = tomllib.loads(Path(__file__).with_name("linters.toml").read_text("utf-8"))
    return msgspec.convert(document["tools"], list[_Tool])
