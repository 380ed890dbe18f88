"""Puts a question, or a request for an exception, before a human."""

import dataclasses

from msgspec import structs

from crewgate import pmo
from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line
from crewgate.gate.decisions import checked_reason
from crewgate.gate.service import GateService
from crewgate.pmo import Case
from crewgate.pmo.decisions import can_be_waived
from crewgate.records.base import Gate
from crewgate.records.dossier import Conflict, ExceptionRequest, Position
from crewgate.records.verdict import Finding

ANYONE = "reviewer"  # whoever raises a gate by hand
_OPEN_QUESTION = "The AMBIGUITY gate was raised with no question. May this change land as it is?"


def with_question(case: Case, question: str | None) -> Case:
    """`case` at the AMBIGUITY gate, where there is always something to answer."""
    if case.policy.settings.statuses.get("CONFLICT") == "OFF":
        raise CrewgateError("the policy turns CONFLICT off, so no question can reach a human")
    conflicts = case.dossier.conflicts
    if question is not None or not conflicts:
        text = _OPEN_QUESTION if question is None else checked_reason(question, "question")
        asked = Conflict(kind="question", positions=[Position(agent=ANYONE, text=text)])
        conflicts = conflicts if asked in conflicts else [*conflicts, asked]
    dossier = structs.replace(case.dossier, conflicts=conflicts)
    return dataclasses.replace(case, gate=Gate.AMBIGUITY, dossier=dossier)


def with_exception(gate: GateService, case: Case, rule: str | None, reason: str, by: str) -> Case:
    """`case` with its checks run, asking to waive what `rule` then finds."""
    checked_reason(reason)
    case = gate.run_checks(case)
    return asking_to_waive(case, pmo.judge(case).findings, rule, reason, by)


def asking_to_waive(
    case: Case, findings: list[Finding], rule: str | None, reason: str, by: str
) -> Case:
    """`case` at the EXCEPTION gate. With no rule, it asks for each finding that stops it."""
    reason = checked_reason(reason)
    meant = [finding for finding in findings if _is_meant(finding, rule)]
    names = sorted({finding.name for finding in meant if _is_open_to_waiver(finding)})
    if not names and (rule is not None or not meant):
        raise CrewgateError(_why_not(case.workflow, rule, meant, findings))
    requests = [ExceptionRequest(rule=name, reason=reason, by=one_line(by)) for name in names]
    dossier = structs.replace(case.dossier, exceptions=requests)
    return dataclasses.replace(case, gate=Gate.EXCEPTION, dossier=dossier)


def _is_meant(finding: Finding, rule: str | None) -> bool:
    if rule is None:
        return not finding.status.may_merge
    return rule.strip().lower() in (finding.rule.lower(), finding.name.lower())


def _is_open_to_waiver(finding: Finding) -> bool:
    return can_be_waived(finding) and finding.decision is None


def _why_not(workflow: str, rule: str | None, meant: list[Finding], found: list[Finding]) -> str:
    if rule is None:
        return f"nothing stops {workflow}, so there is nothing to waive: judge it without --gate"
    if rule.upper() == "LEDGER":
        return "LEDGER cannot be waived: undo the change to the files under verdicts/"
    if meant and meant[0].decision:
        return f"{meant[0].name} was {one_line(meant[0].decision.describe(), 300)}. Mend the change"
    if meant:
        return "missing evidence cannot be waived: judge again, so that the checks run"
    names = ", ".join(sorted({finding.name for finding in found if _is_open_to_waiver(finding)}))
    hint = f"name one of: {names}" if names else "there is nothing to waive"
    return f"{workflow} has no finding of the rule '{one_line(rule, 100)}'; {hint}"
