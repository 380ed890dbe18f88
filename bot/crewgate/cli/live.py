"""A line for each agent at work, redrawn on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Display

from crewgate.base.text import one_line, printable
from crewgate.cli.progress import PlainProgress, ending, label, speed
from crewgate.orchestrator.state.config import Progress
from crewgate.records.dossier import Delivery, PlannedTask


@contextmanager
def watching() -> Iterator[Progress]:
    """Live lines on a terminal, and plain ones elsewhere."""
    if not sys.stderr.isatty():
        yield PlainProgress()
        return

    live = LiveProgress()
    with live.display:
        yield live


class LiveProgress:
    def __init__(self) -> None:
        self.display = Display(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(20),
            TextColumn("{task.fields[detail]}", markup=False),
            TimeElapsedColumn(),
            console=Console(stderr=True, markup=False, highlight=False, emoji=False),
            transient=True,
            redirect_stdout=False,
        )
        self._agents: dict[str, TaskID] = {}
        self._download: TaskID | None = None

    def say(self, message: str) -> None:
        self._end_download()
        self.display.console.print(printable(message), soft_wrap=True)

    def warn(self, message: str) -> None:
        self.say(f"warning: {message}")

    def download(self, label: str, done: int, total: int) -> None:
        if self._download is None:
            self._download = self.display.add_task("", total=None, detail="")
        detail = f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if total else ""
        self.display.update(
            self._download,
            description=one_line(label, 50),
            completed=done,
            total=total or None,
            detail=detail,
        )

    def started(self, task: PlannedTask, round: int) -> None:
        self._end_download()
        line = self.display.add_task(label(task, round), total=None, detail="reading")
        self._agents[task.task] = line

    def tokens(self, task: PlannedTask, count: int, per_second: float) -> None:
        if (line := self._agents.get(task.task)) is not None:
            self.display.update(line, detail=speed(count, per_second))

    def ended(self, delivery: Delivery) -> None:
        if (line := self._agents.pop(delivery.task, None)) is not None:
            self.display.remove_task(line)
        self.say(f"{label(delivery, delivery.round)}: {ending(delivery)}")

    def _end_download(self) -> None:
        if self._download is not None:
            self.display.remove_task(self._download)
            self._download = None
