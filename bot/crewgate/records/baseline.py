"""Which commands are run without the change too."""

from crewgate.records.base import Record


class Baseline(Record):
    """Asks that some commands, once they pass on a change, be run on `commit`."""

    commit: str
    are_acceptance: bool = True  # else they are the policy's checks, which need not fail there
    names: list[str]


def is_about_the_change(command: str) -> bool:
    """Whether it asks what changed. What it does on the base, where nothing has, tells nothing."""
    return "CREWGATE_BASE" in command or "CREWGATE_CHANGED_FILES" in command
