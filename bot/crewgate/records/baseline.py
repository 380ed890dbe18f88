"""Asks that some checks, once they pass on a change, be run without it too."""

from crewgate.records.base import Record


class Baseline(Record):
    commit: str
    names: list[str]
