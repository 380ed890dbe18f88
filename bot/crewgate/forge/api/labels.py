"""The labels that crewgate sets, each with what it means."""

from typing import NamedTuple

from crewgate.records.base import Status


class Label(NamedTuple):
    name: str
    colour: str
    meaning: str  # GitHub allows 100 characters


VERDICT_LABELS = {
    Status.GO: Label("pmo:go", "1a7f37", "Verdict: no rule stops this pull request"),
    Status.RESERVE: Label(
        "pmo:reserve", "d4a72c", "Verdict: this pull request may merge, and is worth a look"
    ),
    Status.ESCALADE: Label(
        "pmo:escalade", "8250df", "Verdict: this pull request waits for a human's decision"
    ),
    Status.NON_CONFORME: Label(
        "pmo:non-conforme", "cf222e", "Verdict: this pull request must be changed"
    ),
}
ISSUE_LABEL = Label("pmo:escalation", "0969da", "An issue where a human decides on a pull request")
