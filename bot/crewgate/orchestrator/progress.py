"""What a run tells whoever watches it."""

from typing import Protocol

from crewgate.records.dossier import Delivery, PlannedTask


class Progress(Protocol):
    """`tokens` is called from the agents' threads, and the others from the run's own."""

    def say(self, message: str) -> None: ...

    def download(self, label: str, done: int, total: int) -> None: ...

    def started(self, task: PlannedTask, round: int) -> None: ...

    def tokens(self, task: PlannedTask, count: int, per_second: float) -> None: ...

    def ended(self, delivery: Delivery) -> None: ...
