"""Whether a verdict still holds, once decisions have ended or been taken back."""

import datetime
from collections.abc import Sequence

from crewgate.base.text import one_line
from crewgate.pmo.decisions import ruling_on, rulings_in_force
from crewgate.records.decision import Choice, Decision, Ruling
from crewgate.records.verdict import Finding, Verdict


def bears_on(decision: Decision, findings: Sequence[Finding]) -> bool:
    """By content, so a workflow's name that is used again inherits nothing."""
    bindings = {finding.binding for finding in findings}
    return any(covered.binding in bindings for covered in decision.covers)


def in_force(verdict: Verdict, decisions: Sequence[Decision], day: datetime.date) -> list[Ruling]:
    """Those on the verdict's findings, oldest first."""
    workflow, findings = verdict.pmo_verdict.workflow, [*verdict.findings, *verdict.waived]
    rulings = rulings_in_force(decisions, workflow, day, verdict.subject.unsigned)
    held = {each.escalation for finding in findings for each in rulings.get(finding.binding, ())}
    return [each.pmo_decision for each in decisions if each.pmo_decision.escalation in held]


def no_longer_waived(
    verdict: Verdict, decisions: Sequence[Decision], day: datetime.date
) -> list[Finding]:
    if not verdict.waived:
        return []
    workflow = verdict.pmo_verdict.workflow
    rulings = rulings_in_force(decisions, workflow, day, verdict.subject.unsigned)
    held = ((finding, ruling_on(finding, rulings)) for finding in verdict.waived)
    return [finding for finding, by in held if not (by and by.choice is Choice.APPROVE)]


def why_lapsed(verdict: Verdict, decisions: Sequence[Decision], day: datetime.date) -> str | None:
    """None if all that the verdict waived is still approved on that day."""
    lapsed = no_longer_waived(verdict, decisions, day)[:1]
    if not lapsed:
        return None
    name = one_line(lapsed[0].name)
    for past in (each.pmo_decision for each in reversed(decisions) if bears_on(each, lapsed)):
        if past.choice is not Choice.APPROVE:
            return f"The waiver of {name} was {past.choice.past} by {past.by} on {past.date}"
        if not past.holds_on(day):
            return f"The waiver of {name} ended on {past.until}"
    return f"No intact decision waives {name}"


def first_lapse(
    verdict: Verdict, decisions: Sequence[Decision]
) -> tuple[datetime.date, str] | None:
    """The first day on which it no longer holds, and why. Its own day, if it was taken back."""
    last_days = {each.pmo_decision.until for each in decisions} - {datetime.date.max}
    days = [day + datetime.timedelta(days=1) for day in last_days if day and day >= verdict.date]
    for day in sorted([verdict.date, *days]):
        if why := why_lapsed(verdict, decisions, day):
            return day, why
    return None
