"""What a run tells whoever watches it."""

from typing import Protocol

from crewgate.llm.model import Listener
from crewgate.records.dossier import Delivery, PlannedTask


class Progress(Listener, Protocol):
    """`tokens` is called from the agents' threads, and the others from the run's own."""

    def started(self, task: PlannedTask, round: int) -> None: ...

    def tokens(self, task: PlannedTask, count: int, per_second: float) -> None: ...

    def ended(self, delivery: Delivery) -> None: ...
