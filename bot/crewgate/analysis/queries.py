"""The questions that contracts ask of a file, each passed to the reader of its language."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, cast

from crewgate.analysis.facts import CAPABILITIES, Import, Use
from crewgate.analysis.languages import LANGUAGES
from crewgate.analysis.source import Source
from crewgate.base.lazy import load


class Reader(Protocol):
    def capabilities(self) -> Mapping[str, Sequence[Use]]: ...
    def imports(self) -> Sequence[Import]: ...
    def forbidden_imports(self, modules: Sequence[str], roots: Sequence[str]) -> list[Use]: ...


def capability_uses(source: Source, capability: str) -> list[Use]:
    if capability not in CAPABILITIES:
        raise ValueError(f"unknown capability: {capability}")
    return [Use(*use) for use in source.derive(_cached_capabilities).get(capability, ())]


def imports(source: Source) -> list[Import]:
    """Every import in order of line, dynamic ones too where the name is a constant."""
    found = source.cached(["imports"], lambda: source.derive(_imports))
    return [Import(module, line, tuple(names), *rest) for module, line, names, *rest in found]


def forbidden_imports(source: Source, modules: Sequence[str], roots: Sequence[str]) -> list[Use]:
    """The run-time imports of one of `modules`, or of something below one.

    `roots` are the folders that absolute imports start from; "" is the repository's own.
    """
    folders = ["" if root in (".", "./") else root.strip("/") for root in roots]

    def find(it: Source) -> list[Use]:
        return it.derive(_reader).forbidden_imports(modules, folders)

    found = source.cached(["forbidden imports", modules, folders], lambda: source.derive(find))
    return [Use(*use) for use in found]


def _cached_capabilities(source: Source) -> Any:
    return source.cached(["capabilities"], lambda: source.derive(_reader).capabilities())


def _imports(source: Source) -> Sequence[Import]:
    return sorted(source.derive(_reader).imports(), key=lambda found: found.line)


def _reader(source: Source) -> Reader:
    # A reader gets no reference to its Source: a cycle would keep the tree alive after its use.
    root = source.root
    make = load("crewgate.analysis", LANGUAGES[source.language or ""].reader)
    return cast(Reader, make(source.path, source.text, root))
