"""Agents produce. The orchestrator assembles. The PMO judges. A human decides."""

__version__ = "0.1.0"
