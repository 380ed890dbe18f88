"""How each process sees one task through. Which tasks run at once is the production's concern."""

from collections.abc import Callable

from crewgate.crews.models import Process
from crewgate.orchestrator.desk import Desk, Handling
from crewgate.orchestrator.processes.approval import under_a_manager
from crewgate.orchestrator.processes.consensus import by_consensus
from crewgate.orchestrator.processes.recovery import with_delegation, with_retries
from crewgate.records.dossier import Delivery, PlannedTask

PROCESSES: dict[Process, Callable[[Desk, PlannedTask, Handling], Delivery]] = {
    "sequential": Desk.attempt,
    "parallel": Desk.attempt,
    "hierarchical": under_a_manager,
    "consensual": by_consensus,
    "graph": with_retries,
    "autonomous": with_delegation,
}
