"""Reads tools' configuration files, whose shape nothing guarantees."""

import json
import re
import tomllib
from typing import TYPE_CHECKING, Any

from crewgate.analysis.files.model import Unreadable
from crewgate.analysis.files.source import Source
from crewgate.base.errors import ConfigError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_STRING = r'("(?:\\.|[^"\\])*+"?)'
_JSON_COMMENT = rf"{_STRING}|//.*|/\*[\s\S]*?(?:\*/|\Z)"
_TRAILING_COMMA = rf"{_STRING}|,(?=\s*[\]}}])"


def read_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        raise Unreadable("it is not valid TOML") from None


def read_json(source: Source) -> dict[str, Any]:
    """With comments and trailing commas, as tsconfig.json has them."""
    text = without_json_comments(source.text)
    try:
        return table(json.loads(text))
    except (ValueError, RecursionError):
        raise Unreadable("it is not valid JSON") from None


def without_json_comments(text: str) -> str:
    """And without trailing commas."""
    return re.sub(_TRAILING_COMMA, r"\1", re.sub(_JSON_COMMENT, r"\1", text))


def read_ini(source: Source) -> dict[str, dict[str, str]]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(source.text)
    except configparser.Error:
        raise Unreadable("it is not a valid INI file") from None
    return {section: dict(parser[section]) for section in parser.sections()}


def read_xml(source: Source) -> "Element":
    from xml.etree import ElementTree

    try:
        return ElementTree.fromstring(source.data)
    except (ElementTree.ParseError, ValueError, LookupError):
        raise Unreadable("it is not valid XML") from None


def read_yaml(source: Source) -> dict[str, Any]:
    from crewgate.base.documents import Document

    try:
        return table(Document(source.path, source.data).value)
    except ConfigError:
        raise Unreadable("it is not valid YAML") from None


def at(value: object, *keys: str) -> object:
    for key in keys:
        value = table(value).get(key)
    return value


def table(value: object, *keys: str) -> dict[str, Any]:
    found = at(value, *keys)
    return found if isinstance(found, dict) else {}


def strings(value: object) -> list[str]:
    """One string, or those of a list."""
    return [
        item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
    ]


def line_with(source: Source, word: str) -> int | None:
    """The first line that spells `word`, whatever its case and separators."""
    spelling = "[-_.]+".join(map(re.escape, re.split(r"[-_.]+", word.strip("-"))))
    match = re.search(rf"(?<![\w.]){spelling}(?![\w-])", source.plain, re.IGNORECASE)
    match = match or re.search(rf"\b{spelling}\b", source.plain, re.IGNORECASE)
    return source.plain.count("\n", 0, match.start()) + 1 if match else None
