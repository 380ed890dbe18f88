"""Chooses what confines commands on this machine."""

import os
import sys
from typing import NamedTuple

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.records.dossier import SandboxKind
from crewgate.sandbox.bubblewrap import bubblewrap_problem
from crewgate.sandbox.kernel import kernel_problem

SANDBOX_VARIABLE = "CREWGATE_SANDBOX"


class Confinement(NamedTuple):
    kind: SandboxKind
    problem: str | None = None  # why it is none
    is_allowed: bool = True  # whether commands may run

    def require(self) -> None:
        if not self.is_allowed:
            raise CrewgateError(
                f"nothing here can confine the project's commands, so none was run: "
                f"{self.problem}. To let them reach your files, set {SANDBOX_VARIABLE}=none"
            )


def find_confinement() -> Confinement:
    if (chosen := os.environ.get(SANDBOX_VARIABLE, "").strip()) == "none":
        return Confinement("none", f"{SANDBOX_VARIABLE} is none")
    if chosen:
        raise CrewgateError(
            f"{SANDBOX_VARIABLE} is '{one_line(chosen, 40)}': write none, or unset it"
        )
    if not (first := bubblewrap_problem()):
        return Confinement("bubblewrap")
    kind: SandboxKind = "seatbelt" if sys.platform == "darwin" else "landlock"
    if not (second := kernel_problem()):
        return Confinement(kind)
    return Confinement("none", f"{first}; and {kind.title()} does not work ({second})", False)
