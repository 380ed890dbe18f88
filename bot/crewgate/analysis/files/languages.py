"""Finds the pack of a file's language. A new language is a file in `packs/`, and nothing else.

Under `[same_as]`, a pack names the sections that it takes from another. Its own keys come first.
"""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from crewgate.analysis.files.packs import Pack

NO_LANGUAGE = Pack()


def suffix_of(path: str) -> str:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def pack_of(path: str) -> Pack:
    name = _names_by_suffix().get(suffix_of(path))
    return pack_named(name) if name else NO_LANGUAGE


def pack_of_script(data: bytes) -> Pack:
    """That of the language that a `#!` line names."""
    shebang = data[:256].splitlines()[0].decode(errors="replace") if data[:2] == b"#!" else ""
    for name, head in _heads().items():
        programs = shebang and head.get("interpreters")
        if programs and re.search(rf"[/!\s](?:{programs})[\d.]*(?:\s|$)", shebang):
            return pack_named(name)
    return NO_LANGUAGE


def language_of(path: str) -> str | None:
    """None unless the language has a grammar."""
    pack = pack_of(path)
    return pack.name if pack.syntax else None


def has_capabilities(pack: Pack) -> bool:
    """Whether its APIs are catalogued."""
    return bool(pack.names and pack.names.capabilities)


def is_code(path: str) -> bool:
    """Whether the path names a program, in a language that has a grammar or not."""
    return suffix_of(path) in _names_by_suffix()


def languages() -> list[str]:
    """Those that have a grammar."""
    return [name for name in _texts() if pack_named(name).syntax]


def safeguards_contract() -> bytes:
    """How code of any language turns a safeguard off."""
    return (Path(__file__).parents[1] / "packs/safeguards.yaml").read_bytes()


@cache
def pack_named(name: str) -> Pack:
    return msgspec.convert(
        dict.fromkeys(("name", "family", "grammar"), name) | _document(name), Pack
    )


@cache
def standard_modules(language: str) -> frozenset[str]:
    return frozenset(pack_named(language).modules.standard.split())


@cache
def _document(name: str) -> dict[str, Any]:
    document = tomllib.loads(_texts()[name])
    for other, sections in document.pop("same_as", {}).items():
        for section in sections:
            taken = _document(other)[section]
            document[section] = taken | document[section] if section in document else taken
    return document


@cache
def _names_by_suffix() -> dict[str, str]:
    return {suffix: name for name, head in _heads().items() for suffix in head["suffixes"].split()}


@cache
def _heads() -> dict[str, dict[str, Any]]:
    """What each pack says before its first section. A judgement needs no more of most."""
    return {name: tomllib.loads(text.partition("\n[")[0]) for name, text in _texts().items()}


@cache
def _texts() -> dict[str, str]:
    files = sorted(Path(__file__).parents[1].glob("packs/*.toml"))
    return {file.stem: file.read_text("utf-8") for file in files}
