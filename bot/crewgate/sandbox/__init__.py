"""Runs commands on a throwaway copy of a commit, and reports what they did."""

from crewgate.sandbox.bubblewrap import bubblewrap_problem
from crewgate.sandbox.confinement import find_confinement
from crewgate.sandbox.session import Sandbox, SetupFailed
from crewgate.sandbox.workspace import SandboxCopy

__all__ = [
    "Sandbox",
    "SandboxCopy",
    "SetupFailed",
    "bubblewrap_problem",
    "find_confinement",
]
