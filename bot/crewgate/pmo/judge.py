"""From findings to the verdict."""

from collections import Counter
from collections.abc import Iterable, Iterator

from crewgate import __version__
from crewgate.contracts.models import BUILT_IN_RULES
from crewgate.pmo.case import Case
from crewgate.pmo.rules import apply_rules
from crewgate.pmo.rules.evidence import NO_EVIDENCE
from crewgate.records.base import Status
from crewgate.records.verdict import Finding, PmoVerdict, Subject, Verdict
from crewgate.text import counted, digest, one_line


def judge(case: Case) -> Verdict:
    findings = _identified(_with_policy_statuses(case, apply_rules(case)))
    findings = [_with_exception(case, finding) for finding in findings]
    if evidence_must_wait(findings):
        findings = [finding for finding in findings if not _lacks_evidence(finding)]
    findings.sort(key=lambda finding: -finding.status.severity)
    change = case.change
    return Verdict(
        pmo_verdict=_canonical(case.workflow, findings),
        gate=case.gate,
        date=case.date,
        crewgate=__version__,
        findings=findings,
        subject=Subject(
            base=change.base,
            head=change.head,
            merge_base=change.merge_base,
            base_ref=case.base_ref,
            head_ref=case.head_ref,
            tree=change.tree,
            change=digest(case.files),
            policy=case.policy.digest,
            claimed_by=case.claimed_by,
        ),
        dossier=case.dossier,
    )


def evidence_must_wait(findings: Iterable[Finding]) -> bool:
    """Set-up would install a new package, and so run it, before a human has agreed."""
    return any(each.rule == "DEPENDENCY" and not each.status.may_merge for each in findings)


def _lacks_evidence(finding: Finding) -> bool:
    return finding.rule == "CHECK" and (finding.about or "").startswith(f"{NO_EVIDENCE}:")


def _with_policy_statuses(case: Case, findings: Iterable[Finding]) -> Iterator[Finding]:
    for finding in findings:
        status = case.policy.settings.statuses.get(finding.rule)
        if status != "OFF":
            yield finding.model_copy(update={"status": Status(status)}) if status else finding


def _identified(findings: Iterable[Finding]) -> list[Finding]:
    """In a fixed order, each with a fingerprint that lines shifting leave alone."""
    seen: Counter[object] = Counter()
    identified = []
    for finding in sorted(findings, key=_order):
        identity = (finding.rule, finding.module, finding.path, finding.about)
        seen[identity] += 1
        fingerprint = digest(identity, seen[identity])[:16]
        identified.append(finding.model_copy(update={"fingerprint": fingerprint}))
    return identified


def _order(finding: Finding) -> tuple[object, ...]:
    # A finding with a place is the better lead for whoever must mend the change.
    place = (finding.path is None, finding.path or "", finding.line or 0)
    return (*place, finding.rule, finding.module or "", finding.about or "", finding.message)


def _with_exception(case: Case, finding: Finding) -> Finding:
    names = (finding.rule, f"{finding.module}/{finding.rule}")
    asked = any(request.rule in names for request in case.dossier.exceptions)
    if asked and finding.rule != "LEDGER":
        return finding.model_copy(update={"status": Status.ESCALADE})
    return finding


def _canonical(workflow: str, findings: list[Finding]) -> PmoVerdict:
    """`findings` has the one that prevails first."""
    status, reason, action = Status.GO, "No rule is broken", "None"
    if findings:
        first = findings[0]
        status, reason, action = first.status, _reason(first), first.required_action
        if first.agent and status is Status.NON_CONFORME:
            action = f"{first.agent}: {action}"
        if len(findings) > 1:
            reason += f" (and {counted(len(findings) - 1, 'more finding')})"
    return PmoVerdict(
        workflow=workflow,
        status=status,
        reason=reason,
        required_action=one_line(action),
        escalation=status is Status.ESCALADE,
    )


def _reason(finding: Finding) -> str:
    if finding.rule in BUILT_IN_RULES:
        return f"{finding.rule}: {one_line(finding.message, 300)}"
    state = "broken" if finding.status is Status.NON_CONFORME else "needs a reading"
    return f"Rule {finding.rule} of {finding.module} {state}: {one_line(finding.rule_text, 300)}"
