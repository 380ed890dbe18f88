"""`crewgate resolve`."""

import datetime
from pathlib import Path

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.cli import verdicts
from crewgate.cli.options import (
    Parser,
    VerdictFormat,
    add_workflow,
    one_of,
)
from crewgate.cli.output import say
from crewgate.gate import decisions
from crewgate.gate.cases import named, today
from crewgate.gate.history.standing import no_longer_waived
from crewgate.gate.ledgers import own_ledger_of
from crewgate.gate.service import GateService
from crewgate.records.base import Status
from crewgate.records.decision import Choice
from crewgate.records.verdict import Finding
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger, Recorded, decision_path


def add_to(parent: Parser) -> None:
    parser = parent.command("resolve", command)
    add_workflow(parser)
    parser.argument("choice", metavar="|".join(Choice), type=one_of(Choice))
    reason = "Why. After a rejection it is the required action."
    parser.option("--reason", "TEXT", reason, required=True)
    parser.option("--until", "DATE", "The decision's last day, as YYYY-MM-DD, in UTC.")
    parser.formats(VerdictFormat.TEXT)
    finding = "Only the findings of this rule, path or id. Repeatable."
    parser.option("--finding", "NAME", finding, action="append")


def command(
    workflow: str,
    choice: Choice,
    reason: str,
    until: str | None,
    form: VerdictFormat,
    finding: list[str] | None,
) -> None:
    """Decide the open escalation, or revoke a decision, and judge again. Exits as `judge` does."""
    last_day = None if until is None else _day(until)
    if last_day and choice is Choice.REVOKE:
        raise CrewgateError("--until: a revocation has no last day")
    with Repository(Path.cwd()) as repository:
        ledger = own_ledger_of(repository, named(workflow, "workflow id"))
        latest, gate = (
            decisions.latest_verdict(ledger, workflow),
            GateService(repository, say, ledger),
        )
        decider, words = decisions.local_decider(repository), finding or ()
        decisions.checked_reason(reason)

        if choice is Choice.REVOKE:
            decisions.revoke(repository, ledger, latest, reason, decider, words)
        else:
            latest, shown = _to_decide(gate, ledger, latest)
            meant = decisions.named_findings(shown, words)
            decisions.decide(repository, ledger, latest, choice, reason, decider, last_day, meant)
        say(f"Recorded as {decision_path(latest.path)}")
        if last_day and last_day < today():
            say(f"Warning: {last_day} has passed, so this decision covers nothing.")
        verdict = _judge_again(gate, ledger, latest).verdict
    epilogue = verdicts.how_to_decide(verdict)
    if (story := verdict.dossier.story) and verdict.status is Status.NON_CONFORME:
        epilogue += ["", f"The crew carries on with: crewgate run --story {story.path}"]
    verdicts.finish(verdict, form, epilogue)


def _to_decide(
    gate: GateService, ledger: Ledger, latest: Recorded
) -> tuple[Recorded, list[Finding]]:
    """The open escalation. After a waiver has ended, the findings that count again get one."""
    verdict, workflow = latest.verdict, latest.verdict.pmo_verdict.workflow
    lapsed = no_longer_waived(verdict, ledger.decisions(workflow), today())
    if not lapsed:
        return latest, decisions.open_findings(verdict)
    known = {finding.binding for finding in [*verdict.escalated, *lapsed]}
    latest = _judge_again(gate, ledger, latest)
    shown = [each for each in decisions.open_findings(latest.verdict) if each.binding in known]
    if not shown:
        raise CrewgateError(f"the work has changed: read `crewgate status {workflow}`, then decide")
    return latest, shown


def _judge_again(gate: GateService, ledger: Ledger, shown: Recorded) -> Recorded:
    case = decisions.reopen(gate.repository, ledger, shown)
    if case.change.head != shown.verdict.subject.head:
        say(f"{case.head_ref} has moved: the decision covers only what the escalation showed.")
    recorded = gate.judge_and_record(case)
    say(f"Recorded as {recorded.path}")
    return recorded


def _day(text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text.strip())
    except ValueError:
        raise CrewgateError(
            f"--until: '{one_line(text, 40)}' is no date; write it as YYYY-MM-DD, such as {today()}"
        ) from None
