"""The judge: a pure function from a case to a verdict. It runs no code and opens no socket."""

from crewgate.pmo.case import Case
from crewgate.pmo.judge import evidence_must_wait, judge, with_static_findings
from crewgate.pmo.rules.evidence import acceptance_commands, required_commands

__all__ = [
    "Case",
    "acceptance_commands",
    "evidence_must_wait",
    "judge",
    "required_commands",
    "with_static_findings",
]
