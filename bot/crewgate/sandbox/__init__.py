"""Runs commands on a throwaway copy of a commit, and reports what they did."""

from crewgate.sandbox.bubblewrap import bubblewrap_problem
from crewgate.sandbox.evidence import collect_evidence

__all__ = ["bubblewrap_problem", "collect_evidence"]
