"""Finds the pull requests whose verdict rests on a decision that has since expired."""

from collections.abc import Iterator

from crewgate.forge.actions.runner import say
from crewgate.gate.cases import today
from crewgate.repository.ledger import DamagedRecord, Ledger


def expired_pulls(ledger: Ledger) -> Iterator[int]:
    """From the ledger alone, so a day on which nothing expires costs no request."""
    for workflow in ledger.workflows():
        try:
            last_days = [each.pmo_decision.until for each in ledger.decisions(workflow)]
            passed = [day for day in last_days if day and day < today()]
            latest = ledger.latest(workflow) if passed else None
        except DamagedRecord as error:
            say(f"warning: {error}")
            continue
        if latest is None or latest.verdict.closes or latest.verdict.date > max(passed):
            continue
        verdict = latest.verdict
        # Of several approvals, a finding quotes only the last.
        if any(
            each.decision and (each.approvers or not each.decision.holds_on(today()))
            for each in [*verdict.findings, *verdict.waived]
        ):
            yield from filter(None, [verdict.subject.pull_request])
