"""Reads the manifests at the top of a repository."""

import configparser
import json
import tomllib
from collections.abc import Callable
from typing import Any, NamedTuple

from crewgate.base.errors import ConfigError
from crewgate.base.text import one_line
from crewgate.records.change import Snapshot, follow_links
from crewgate.starter.layout import Layout


class Recipe(NamedTuple):
    """How to install one language's dependencies, and how to run its tests."""

    setup: str
    test: str


class Project:
    def __init__(self, tree: Snapshot, layout: Layout) -> None:
        self._tree = tree
        self.layout = layout
        self.has = layout.has

    def text(self, path: str) -> str:
        """Empty if there is no such file."""
        target = follow_links(self._tree, path) if self.has(path) else None
        entry = self._tree.entry(target) if target else None
        data = self._tree.read(entry) if entry and entry.is_file else b""
        return data.decode("utf-8-sig", errors="replace")

    def toml(self, path: str) -> dict[str, Any]:
        return self._parse(path, tomllib.loads)

    def json(self, path: str) -> dict[str, Any]:
        return self._parse(path, json.loads)

    def ini(self, path: str) -> dict[str, Any]:
        return self._parse(path, _load_ini)

    def _parse(self, path: str, load: Callable[[str], object]) -> dict[str, Any]:
        text = self.text(path)
        try:
            return table(load(text)) if text.strip() else {}
        except (ValueError, RecursionError, configparser.Error) as error:
            problem = f"cannot be read ({one_line(str(error), 200)}); mend it, then run init again"
            raise ConfigError(path, getattr(error, "lineno", None), problem) from None


def table(value: object, *keys: str) -> dict[str, Any]:
    """The mapping at `keys`, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _load_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return {name: dict(section) for name, section in parser.items()}
