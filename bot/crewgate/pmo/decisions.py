"""Applies humans' decisions, and requests for one, to findings."""

import datetime
from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter

from msgspec import structs

from crewgate.base.text import counted
from crewgate.pmo.bindings import Bindings, Rulings, is_bound_by_name, with_approvers
from crewgate.pmo.case import Case
from crewgate.pmo.rules.dossier import NOT_STARTED, awaited_task
from crewgate.pmo.rules.evidence import NO_EVIDENCE
from crewgate.records.base import Gate, Status
from crewgate.records.decision import Choice, Covered, Decision, Lapse, Ruling
from crewgate.records.dossier import ExceptionRequest
from crewgate.records.verdict import Finding, Verdict

_FILES_NAMED = 3
_CREW = "orchestrator"


def lacks_evidence(finding: Finding) -> bool:
    return finding.rule == "CHECK" and (finding.about or "").startswith(f"{NO_EVIDENCE}:")


def can_be_waived(finding: Finding) -> bool:
    return finding.rule != "LEDGER" and finding.about != NOT_STARTED and not lacks_evidence(finding)


def decision_on(shown: Verdict, ruling: Ruling) -> Decision:
    """Covers what the verdict showed, as it showed it, and nothing else."""
    is_revocation = ruling.choice is Choice.REVOKE
    findings = [*shown.findings, *shown.waived] if is_revocation else shown.escalated
    covers = [
        Covered(rule=f.rule, module=f.module, path=f.path, about=f.about, binding=f.binding)
        for f in findings
        if can_be_waived(f) and (ruling.findings is None or f.fingerprint in ruling.findings)
    ]
    files = {} if is_revocation else shown.subject.files or {}
    return Decision(pmo_decision=ruling, covers=covers, files=files)


def rulings_in_force(
    decisions: Iterable[Decision],
    workflow: str,
    day: datetime.date,
    unsigned: Collection[str] | None = None,
) -> Rulings:
    """Those that have neither expired nor been revoked, less the `unsigned` approvals."""
    rulings: dict[str, list[Ruling]] = {}
    for decision in decisions:
        ruling = decision.pmo_decision
        if ruling.workflow != workflow or not ruling.holds_on(day):
            continue
        if ruling.escalation in (unsigned or ()):
            continue
        for binding in {covered.binding for covered in decision.covers}:
            kept = [each for each in rulings.get(binding, ()) if each.escalation != ruling.revokes]
            rulings[binding] = kept if ruling.choice is Choice.REVOKE else [*kept, ruling]
    return rulings


def ruling_on(finding: Finding, rulings: Rulings) -> Ruling | None:
    """A rejection or an answer prevails. Else the last approval, once there are enough."""
    held = rulings.get(finding.binding, ())
    if against := [each for each in held if each.choice is not Choice.APPROVE]:
        return against[-1]
    needed = finding.approvers.needed if finding.approvers else 1
    return held[-1] if len({each.by.casefold() for each in held}) >= needed else None


def apply_decisions(
    case: Case, findings: Sequence[Finding], bindings: Bindings
) -> tuple[list[Finding], list[Finding]]:
    """The findings that stand, and those that are waived."""
    rulings = rulings_in_force(case.decisions, case.workflow, case.date, case.unsigned)
    earlier = _by_topic(
        each for each in case.decisions if each.pmo_decision.workflow == case.workflow
    )
    findings = with_approvers(case, findings, rulings)
    requests = _open_requests(case.open_exceptions, findings)
    standing, waived = [], []
    for finding in findings:
        ruling, request = ruling_on(finding, rulings), requests.get(finding.fingerprint)
        if not can_be_waived(finding):
            standing.append(finding)
        elif ruling is None:
            lapse = _lapse(finding, earlier.get(topic_of(finding), []), bindings, case)
            if request := _new_request(case, finding) or request:
                finding = structs.replace(finding, status=Status.ESCALADE, exception=request)
            standing.append(structs.replace(finding, lapsed=lapse))
        elif ruling.choice is Choice.APPROVE and not awaited_task(finding):  # which has yet to run
            # The request stays with the finding, to be asked again if the approval lapses.
            waived.append(structs.replace(finding, decision=ruling, exception=request))
        else:
            rejected = {"status": Status.NON_CONFORME, "required_action": ruling.reason}
            standing.append(structs.replace(finding, **rejected, decision=ruling))
    return standing, waived


def _open_requests(
    asked: Sequence[Finding], findings: Sequence[Finding]
) -> dict[str, ExceptionRequest | None]:
    """By fingerprint. Each request follows its one finding, so it covers no later violation.

    A person's request outlasts edits. After an edit, a crew has its rounds of rework again.
    """
    requests: dict[str, ExceptionRequest | None] = {}
    # From the surest sign of being the same finding to the loosest: the rule and the file.
    for identity in (attrgetter("binding"), attrgetter("fingerprint"), topic_of):
        waiting: dict[object, list[Finding]] = {}
        for old in asked:
            waiting.setdefault(identity(old), []).append(old)
        for new in findings if waiting else ():
            if new.fingerprint not in requests and (same := waiting.get(identity(new))):
                requests[new.fingerprint] = same.pop(0).exception
        left = (old for same in waiting.values() for old in same)
        asked = [old for old in left if old.exception and old.exception.by != _CREW]
    return requests


def _new_request(case: Case, finding: Finding) -> ExceptionRequest | None:
    # A request names a rule only at its own gate. From then on it follows the findings it met.
    requests = case.dossier.exceptions if case.gate is Gate.EXCEPTION else []
    return next((r for r in reversed(requests) if r.rule in (finding.rule, finding.name)), None)


def topic_of(finding: Finding | Covered) -> tuple[str | None, ...]:
    if is_bound_by_name(finding):
        return finding.rule, finding.about
    return finding.rule, finding.module, finding.path, None if finding.path else finding.about


def _by_topic(decisions: Iterable[Decision]) -> dict[object, list[tuple[Decision, Covered]]]:
    topics: dict[object, list[tuple[Decision, Covered]]] = {}
    for decision in decisions:
        for covered in decision.covers:
            topics.setdefault(topic_of(covered), []).append((decision, covered))
    return topics


def _lapse(
    finding: Finding,
    earlier: Sequence[tuple[Decision, Covered]],
    bindings: Bindings,
    case: Case,
) -> Lapse | None:
    revoked: dict[tuple[str | None, str], Ruling] = {}
    for decision, covered in reversed(earlier):
        ruling = decision.pmo_decision
        if ruling.revokes:
            revoked[ruling.revokes, covered.binding] = ruling
            continue
        if revocation := revoked.get((ruling.escalation, covered.binding)):
            return Lapse(why=f"it was revoked by {revocation.by}", decision=ruling)
        if ruling.escalation in case.unsigned:
            return Lapse(why="none of the policy's signers signed it", decision=ruling)
        if not ruling.holds_on(case.date):
            return Lapse(why=f"it expired after {ruling.until}", decision=ruling)
        if covered.binding.partition(".")[0] != finding.binding.partition(".")[0]:
            return Lapse(why=f"the rule {finding.rule} changed", decision=ruling)
        if changed := bindings.changed_since(finding, decision.files):
            names, others = ", ".join(changed[:_FILES_NAMED]), len(changed) - _FILES_NAMED
            rest = f" and {counted(others, 'more file')}" if others > 0 else ""
            return Lapse(why=f"{names}{rest} changed", decision=ruling)
    return None
