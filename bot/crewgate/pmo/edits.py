"""A changed file, as the rules that look inside it see it: the facts of its two sides."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from typing import Generic, TypeVar

from crewgate.analysis import Facts
from crewgate.pmo.case import Case
from crewgate.records.change import FileChange
from crewgate.records.verdict import Finding

Note = TypeVar("Note")


class Edit:
    def __init__(self, case: Case, file: FileChange) -> None:
        self._case = case
        self.file = file
        self.path = file.path
        self.agent = case.agent_of(file.path)

    @cached_property
    def old(self) -> Facts | None:
        return self._case.before.version(self.path, self.file.old)

    @cached_property
    def new(self) -> Facts | None:
        return self._case.after.version(self.path, self.file.new)

    @cached_property
    def added_lines(self) -> Collection[int]:
        """The numbers of the new lines that the old file did not have, or had fewer times."""
        lines = self.new.data.splitlines() if self.new else []
        if not self.old:
            return range(1, len(lines) + 1)
        unused, added = Counter(self.old.data.splitlines()), set()
        for number, line in enumerate(lines, 1):
            unused[line] -= 1
            if unused[line] < 0:
                added.add(number)
        return added


class FileRule(ABC, Generic[Note]):
    """A rule that looks inside files. Each is parsed once, and shown to all such rules."""

    def __init__(self, case: Case) -> None:
        self.case = case

    @abstractmethod
    def read(self, edit: Edit) -> Iterable[Note]:
        """It may run in another process, so all that it learns must be in its notes."""

    @abstractmethod
    def findings(self, notes: list[Note]) -> Iterable[Finding]:
        """From the notes on all the files, in their order."""


def edits_of(case: Case, is_wanted: Callable[[str], object]) -> Iterator[Edit]:
    """Those whose path is wanted."""
    return (Edit(case, file) for file in case.files if is_wanted(file.path))
