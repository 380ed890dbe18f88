"""How each process takes one task to its delivery. The scheduler decides which tasks run."""

from collections.abc import Callable

from crewgate.crews.models import Process
from crewgate.orchestrator.processes.approval import under_a_manager
from crewgate.orchestrator.processes.consensus import by_consensus
from crewgate.orchestrator.processes.recovery import with_delegation, with_retries
from crewgate.orchestrator.tasks.attempts import TaskRun
from crewgate.records.dossier import Delivery, PlannedTask

PROCESSES: dict[Process, Callable[[TaskRun, PlannedTask], Delivery]] = {
    "sequential": TaskRun.attempt,
    "parallel": TaskRun.attempt,
    "hierarchical": under_a_manager,
    "consensual": by_consensus,
    "graph": with_retries,
    "autonomous": with_delegation,
}
