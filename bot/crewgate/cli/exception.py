"""`crewgate exception`."""

from pathlib import Path

from crewgate.cli import verdicts
from crewgate.cli.options import (
    Parser,
    VerdictFormat,
    add_workflow,
)
from crewgate.cli.output import say
from crewgate.gate import decisions, escalations
from crewgate.gate.cases import named
from crewgate.gate.ledgers import own_ledger_of
from crewgate.gate.service import GateService
from crewgate.records.base import Status
from crewgate.repository.git import Repository


def add_to(parent: Parser) -> None:
    parser = parent.command("exception", command)
    add_workflow(parser)
    parser.argument("rule", "Such as FORB-01, or storage/FORB-01.")
    parser.option("--reason", "TEXT", "Why the finding should be waived.", required=True)
    parser.formats(VerdictFormat.TEXT)


def command(workflow: str, rule: str, reason: str, form: VerdictFormat) -> None:
    """Ask a human to waive a rule's findings. Exit codes are those of `judge`."""
    with Repository(Path.cwd()) as repository:
        ledger = own_ledger_of(repository, named(workflow, "workflow id"))
        asker = decisions.local_decider(repository).name
        case = decisions.reopen(repository, ledger, decisions.latest_verdict(ledger, workflow))
        gate = GateService(repository, say, ledger)
        case = escalations.with_exception(gate, case, rule, reason, asker)
        path, verdict = gate.judge_and_record(case)
        say(f"Recorded as {path}")
    if verdict.status is Status.NON_CONFORME:
        say("The request reaches a human once the other NON_CONFORME findings are gone.")
    verdicts.finish(verdict, form, verdicts.how_to_decide(verdict))
