"""`crewgate judge`."""

import atexit
import gc
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from crewgate.cli import verdicts
from crewgate.cli.options import VerdictFormat, VerdictFormatOption
from crewgate.cli.output import say
from crewgate.errors import CrewgateError
from crewgate.gate.cases import Request
from crewgate.gate.evidence import read_evidence, with_evidence
from crewgate.gate.parallel import over_cores
from crewgate.gate.service import GateService
from crewgate.pmo import Case
from crewgate.records.base import Gate
from crewgate.repository.git import Repository


def command(
    base: Annotated[
        str | None, Option(metavar="REF", help="Where the change would land. Default: main.")
    ] = None,
    head: Annotated[str, Option(metavar="REF", help="The change.")] = "HEAD",
    agent: Annotated[
        str | None, Option(metavar="ID", help="Treat the whole change as this agent's.")
    ] = None,
    workflow: Annotated[
        str | None,
        Option(metavar="ID", help="Default: the commits' Workflow trailer, else the branch."),
    ] = None,
    gate: Annotated[Gate, Option(case_sensitive=False)] = Gate.CONFORMITY_CHECK,
    question: Annotated[
        str | None, Option(metavar="TEXT", help="Ask a human this, at the AMBIGUITY gate.")
    ] = None,
    evidence: Annotated[
        Path | None, Option(metavar="FILE", help="Take this evidence, and run no command.")
    ] = None,
    whole_tree: Annotated[
        bool, Option("--all", help="Hold the whole tree to the contracts' rules.")
    ] = False,
    record: Annotated[bool, Option("--record", help="Add the verdict to the ledger.")] = False,
    form: VerdictFormatOption = VerdictFormat.TEXT,
) -> None:
    """Judge committed work. Exit 0: GO or RESERVE. 1: NON_CONFORME. 3: ESCALADE. 2: no verdict."""
    if question is not None and gate is not Gate.AMBIGUITY:
        raise CrewgateError("--question goes with --gate AMBIGUITY")
    if whole_tree and gate in (Gate.AMBIGUITY, Gate.CLOSURE):
        raise CrewgateError(f"the {gate} gate judges a change: leave out --all")
    # Python's last sweep for cycles takes a tenth of a small judgement, and frees nothing of use.
    atexit.register(gc.freeze)
    with Repository(Path.cwd()) as repository:
        service = GateService(repository, say)
        case = service.open(Request(base, head, workflow, agent, gate, whole_tree))
        if evidence:
            case = with_evidence(case, read_evidence(evidence))
        if gate in (Gate.AMBIGUITY, Gate.EXCEPTION):
            case = _put_before_a_human(service, case, question)
        if not case.files:
            say("The change is empty. Only commits are judged: see --base and --head.")
        verdict = service.judge(replace(case, spread=over_cores))
        if record:
            path, verdict = service.record(case, verdict)
            say(f"Recorded as {path}")
    verdicts.finish(verdict, form, verdicts.how_to_decide(verdict) if record else ())


def _put_before_a_human(service: GateService, case: Case, question: str | None) -> Case:
    from crewgate.gate import escalations

    if case.gate is Gate.AMBIGUITY:
        return escalations.with_question(case, question)
    reason = "raised at the EXCEPTION gate"
    return escalations.with_exception(service, case, None, reason, escalations.ANYONE)
