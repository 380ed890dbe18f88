"""Shows a run as it goes, in plain lines."""

import time

from crewgate.base.text import counted, one_line
from crewgate.cli.output import say
from crewgate.records.dossier import Delivery, Outcome, PlannedTask

_SECONDS_BETWEEN_LINES = 15


def label(task: PlannedTask | Delivery, round: int) -> str:
    return f"{task.agent}: {task.task}, round {round}"


def speed(count: int, per_second: float) -> str:
    pace = f", {per_second:.1f} tokens/s" if per_second else ""  # one token has no pace yet
    return counted(count, "token") + pace


def ending(delivery: Delivery) -> str:
    if delivery.outcome is Outcome.DELIVERED:
        return f"delivered {one_line(', '.join(delivery.files), 200)}"
    if delivery.left_out:  # the dossier keeps which conditions it did not meet
        return "not needed for this story"
    outcome = delivery.outcome.replace("-", " ")
    if delivery.outcome is Outcome.DEGRADED:
        outcome = f"cut short, with {one_line(', '.join(delivery.files), 200) or 'no file'}"
    most = 80 if delivery.outcome is Outcome.NOTHING_TO_DO else 200
    return f"{outcome}: {one_line(delivery.note, most)}" if delivery.note else outcome


class PlainProgress:
    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        self._speeds: dict[str, str] = {}
        self._last_line: dict[str, float] = {}
        self._tenths: dict[str, int] = {}

    def say(self, message: str) -> None:
        say(message)

    def warn(self, message: str) -> None:
        self.say(f"warning: {message}")

    def download(self, label: str, done: int, total: int) -> None:
        tenths = done * 10 // total if total else 0
        if self._tenths.get(label) != tenths:
            self._tenths[label] = tenths
            say(f"{one_line(label)}: {tenths * 10}%" if total else one_line(label))

    def started(self, task: PlannedTask, round: int) -> None:
        self._labels[task.task] = label(task, round)
        self._last_line[task.task] = time.monotonic()

    def tokens(self, task: PlannedTask, count: int, per_second: float) -> None:
        if not per_second:  # a first token says nothing yet
            return
        self._speeds[task.task] = speed(count, per_second)
        if (
            time.monotonic() - self._last_line.setdefault(task.task, time.monotonic())
            > _SECONDS_BETWEEN_LINES
        ):
            self._last_line[task.task] = time.monotonic()
            say(f"{self._labels.get(task.task, task.agent)}: {speed(count, per_second)}")

    def ended(self, delivery: Delivery) -> None:
        pace = f" ({self._speeds.pop(delivery.task)})" if delivery.task in self._speeds else ""
        say(f"{label(delivery, delivery.round)}: {ending(delivery)}{pace}")
