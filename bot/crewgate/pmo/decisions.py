"""Applies humans' decisions, and requests for one, to findings."""

import datetime
from collections.abc import Iterable, Sequence

from crewgate.pmo.bindings import Bindings
from crewgate.pmo.case import Case
from crewgate.pmo.rules.dossier import awaited_task
from crewgate.pmo.rules.evidence import NO_EVIDENCE
from crewgate.records.base import Gate, Status
from crewgate.records.decision import Choice, Covered, Decision, Lapse, Ruling
from crewgate.records.dossier import ExceptionRequest
from crewgate.records.verdict import Finding, Verdict
from crewgate.text import counted

_FILES_NAMED = 3


def lacks_evidence(finding: Finding) -> bool:
    return finding.rule == "CHECK" and (finding.about or "").startswith(f"{NO_EVIDENCE}:")


def can_be_waived(finding: Finding) -> bool:
    return finding.rule != "LEDGER" and not lacks_evidence(finding)


def decision_on(escalation: Verdict, ruling: Ruling) -> Decision:
    """Covers what the escalation showed, as it showed it, and nothing else."""
    covers = [
        Covered(rule=f.rule, module=f.module, path=f.path, about=f.about, binding=f.binding)
        for f in escalation.escalated
        if can_be_waived(f)
    ]
    return Decision(pmo_decision=ruling, covers=covers, files=escalation.subject.files or {})


def rulings_in_force(
    decisions: Iterable[Decision], workflow: str, day: datetime.date
) -> dict[str, Ruling]:
    """By the binding that each covers. A rejection prevails, and then the latest."""
    rulings: dict[str, Ruling] = {}
    for decision in sorted(decisions, key=lambda each: each.pmo_decision.choice is Choice.REJECT):
        ruling = decision.pmo_decision
        if ruling.workflow == workflow and ruling.holds_on(day):
            rulings.update((covered.binding, ruling) for covered in decision.covers)
    return rulings


def apply_decisions(
    case: Case, findings: Sequence[Finding], bindings: Bindings
) -> tuple[list[Finding], list[Finding]]:
    """The findings that stand, and those that are waived."""
    rulings = rulings_in_force(case.decisions, case.workflow, case.date)
    earlier = _by_topic(
        each for each in case.decisions if each.pmo_decision.workflow == case.workflow
    )
    standing, waived = [], []
    for finding in findings:
        ruling = rulings.get(finding.binding)
        if not can_be_waived(finding):
            standing.append(finding)
        elif ruling is None:
            lapse = _lapse(finding, earlier.get(_topic(finding), []), bindings, case.date)
            standing.append(_with_exception(case, finding.model_copy(update={"lapsed": lapse})))
        elif ruling.choice is Choice.APPROVE and not awaited_task(finding):  # which has yet to run
            waived.append(finding.model_copy(update={"decision": ruling}))
        else:
            rejected = {"status": Status.NON_CONFORME, "required_action": ruling.reason}
            standing.append(finding.model_copy(update={**rejected, "decision": ruling}))
    return standing, waived


def _with_exception(case: Case, finding: Finding) -> Finding:
    request = _new_request(case, finding) or case.open_exceptions.get(finding.binding)
    if request is None:
        return finding
    return finding.model_copy(update={"status": Status.ESCALADE, "exception": request})


def _new_request(case: Case, finding: Finding) -> ExceptionRequest | None:
    # A request names a rule only at its own gate. From then on it follows the findings it met.
    requests = case.dossier.exceptions if case.gate is Gate.EXCEPTION else []
    return next((r for r in reversed(requests) if r.rule in (finding.rule, finding.name)), None)


def _topic(finding: Finding | Covered) -> tuple[str | None, ...]:
    if finding.rule == "DEPENDENCY":
        return finding.rule, finding.about
    return finding.rule, finding.module, finding.path, None if finding.path else finding.about


def _by_topic(decisions: Iterable[Decision]) -> dict[object, list[tuple[Decision, Covered]]]:
    topics: dict[object, list[tuple[Decision, Covered]]] = {}
    for decision in decisions:
        for covered in decision.covers:
            topics.setdefault(_topic(covered), []).append((decision, covered))
    return topics


def _lapse(
    finding: Finding,
    earlier: Sequence[tuple[Decision, Covered]],
    bindings: Bindings,
    day: datetime.date,
) -> Lapse | None:
    for decision, covered in reversed(earlier):
        ruling = decision.pmo_decision
        if not ruling.holds_on(day):
            return Lapse(why=f"it expired after {ruling.until}", decision=ruling)
        if covered.binding.partition(".")[0] != finding.binding.partition(".")[0]:
            return Lapse(why=f"the rule {finding.rule} changed", decision=ruling)
        if changed := bindings.changed_since(finding, decision.files):
            names, others = ", ".join(changed[:_FILES_NAMED]), len(changed) - _FILES_NAMED
            rest = f" and {counted(others, 'more file')}" if others > 0 else ""
            return Lapse(why=f"{names}{rest} changed", decision=ruling)
    return None
