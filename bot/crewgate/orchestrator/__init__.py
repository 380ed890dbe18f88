"""Takes a story to a verdict: planning, production, synthesis and rework. It writes no code."""

from crewgate.orchestrator.order import Order
from crewgate.orchestrator.progress import Progress
from crewgate.orchestrator.run import Result, run_story

__all__ = ["Order", "Progress", "Result", "run_story"]
