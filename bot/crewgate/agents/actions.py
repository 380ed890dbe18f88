"""What a reply asks for."""

from dataclasses import dataclass, field


class Refused(Exception):
    """A reply cannot be accepted. The message tells the model why, and what to do instead."""


@dataclass(frozen=True)
class Write:
    path: str
    text: str


@dataclass(frozen=True)
class Replace:
    path: str
    search: str  # empty: append
    replacement: str


@dataclass(frozen=True)
class Delete:
    path: str


Edit = Write | Replace | Delete


@dataclass
class Answer:
    edits: list[Edit] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    nothing_to_do: str | None = None  # the reason
    prose: str = ""  # the text around the files
