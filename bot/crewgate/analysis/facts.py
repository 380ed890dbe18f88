"""What analysis reports."""

from typing import NamedTuple

CAPABILITIES: tuple[str, ...] = (
    "filesystem",
    "network",
    "subprocess",
    "environment",
    "database",
    "dynamic-code",
)


class Unreadable(Exception):
    """The file cannot be analysed. The reason never quotes it, as it may hold a secret."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line


class Use(NamedTuple):
    """One place where a file does what a rule looks for."""

    name: str  # resolved, as a message shows it: "open", "os.remove"
    line: int
    code: str  # the expression, with its whitespace normalised


class Import(NamedTuple):
    """One imported module, spelt as in the file: "os.path", "..hsm", "node:fs", "std::fs"."""

    module: str
    line: int
    names: tuple[str, ...] = ()  # as the module calls them, not their aliases; "*" for all
    relative: bool = False
    type_only: bool = False
