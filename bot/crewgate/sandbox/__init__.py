"""Runs commands on a throwaway copy of a commit, and reports what they did."""

from crewgate.sandbox.bubblewrap import bubblewrap_problem
from crewgate.sandbox.session import Sandbox, SetupFailed, collect_evidence
from crewgate.sandbox.workspace import Workspace

__all__ = ["Sandbox", "SetupFailed", "Workspace", "bubblewrap_problem", "collect_evidence"]
