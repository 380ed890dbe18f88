"""`crewgate judge`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from crewgate.cli import verdicts
from crewgate.cli.options import VerdictFormat, VerdictFormatOption
from crewgate.cli.output import say
from crewgate.gate import judging
from crewgate.gate.cases import Request, open_case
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
    with Repository(Path.cwd()) as repository:
        case = open_case(repository, Request(base, head, workflow, agent, gate, whole_tree))
        if evidence:
            case = judging.with_evidence(case, judging.read_evidence(evidence))
        if not case.files:
            say("The change is empty. Only commits are judged: see --base and --head.")
        verdict = judging.rule_on(repository, case, say)
        if record:
            path, verdict = judging.record(repository, case, verdict)
            say(f"Recorded as {path}")
    verdicts.finish(verdict, form, verdicts.how_to_decide(verdict) if record else ())
