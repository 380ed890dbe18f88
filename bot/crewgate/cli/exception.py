"""`crewgate exception`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crewgate.cli import verdicts
from crewgate.cli.options import VerdictFormat, VerdictFormatOption, WorkflowArgument
from crewgate.cli.output import say
from crewgate.gate import deciding, judging, raising
from crewgate.gate.cases import named
from crewgate.gate.ledgers import own_ledger_of
from crewgate.records.base import Status
from crewgate.repository.git import Repository


def command(
    workflow: WorkflowArgument,
    rule: Annotated[str, Argument(metavar="RULE", help="Such as FORB-01, or storage/FORB-01.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why the finding should be waived.")],
    form: VerdictFormatOption = VerdictFormat.TEXT,
) -> None:
    """Ask a human to waive a rule's findings. Exit codes are those of `judge`."""
    with Repository(Path.cwd()) as repository:
        ledger = own_ledger_of(repository, named(workflow, "workflow id"))
        asker = deciding.local_decider(repository).name
        case = deciding.reopen(
            repository, ledger, deciding.latest_verdict(ledger, workflow).verdict
        )
        case = raising.with_exception(repository, case, rule, reason, asker, say)
        path, verdict = ledger.append(judging.rule_on(repository, case, say))
        say(f"Recorded as {path}")
    if verdict.status is Status.NON_CONFORME:
        say("The request reaches a human once the other NON_CONFORME findings are gone.")
    verdicts.finish(verdict, form, verdicts.how_to_decide(verdict))
