"""All that a tool may reach, for one agent on one task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from crewgate.memory.knowledge import KnowledgeBase

Changes = Mapping[str, str | None]  # by path, the new text; None deletes


class Shell(Protocol):
    def __call__(
        self, command: str, changes: Changes, *, on_written: Callable[[Changes], None] | None = None
    ) -> tuple[int | None, str]:
        """The exit code and the output. `on_written` is told which text files it changed."""
        ...


class Files(Protocol):
    """The agent's view of the repository, with its pending changes applied."""

    @property
    def changes(self) -> Changes: ...

    def paths(self) -> Sequence[str]: ...

    def text(self, path: str) -> str | None:
        """None unless `path` is one of `paths`, and holds UTF-8 text."""
        ...

    def data(self, path: str) -> bytes | None: ...

    def mark_as_read(self, path: str) -> None:
        """The agent has seen all of this file, and so may replace it whole."""
        ...

    def write(self, path: str, text: str) -> None:
        """Raises ToolError."""
        ...

    def replace(self, path: str, search: str, replacement: str) -> None:
        """Raises ToolError."""
        ...


@dataclass(frozen=True)
class ToolContext:
    files: Files
    hosts: Sequence[str] = ()
    shell: Shell | None = None
    knowledge: KnowledgeBase = field(default_factory=KnowledgeBase)
    questions: list[str] = field(default_factory=list)  # for the AMBIGUITY gate
