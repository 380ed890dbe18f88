"""From findings to the verdict."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from msgspec import structs

from crewgate import __version__
from crewgate.base.text import digest
from crewgate.pmo.authorship import authorship
from crewgate.pmo.bindings import Bindings
from crewgate.pmo.canonical import basis_of, sum_up
from crewgate.pmo.case import Case
from crewgate.pmo.decisions import apply_decisions, lacks_evidence
from crewgate.pmo.redaction import redacted
from crewgate.pmo.rules import apply_rules, static_findings
from crewgate.pmo.rules.dossier import NOT_STARTED, awaited_task
from crewgate.pmo.rules.evidence import required_commands
from crewgate.pmo.rules.secrets import secret_values
from crewgate.records.base import Status
from crewgate.records.verdict import Finding, Subject, Verdict


def judge(case: Case) -> Verdict:
    # The rules read the dossier as it will be recorded, so that a replay finds the same.
    case = _with_masked_dossier(case, ())
    raw = list(apply_rules(case))
    secrets = secret_values(case) if any(each.rule == "SECRET" for each in raw) else frozenset()
    if (masked := _with_masked_dossier(case, secrets) if secrets else case) is not case:
        case, raw = masked, list(apply_rules(masked))
    return redacted(_verdict(case, raw), secrets)


def with_static_findings(case: Case) -> Case:
    """For a case that is judged before and after its checks: its files are then read once."""
    found = static_findings(_with_masked_dossier(case, ()))
    return dataclasses.replace(case, static_findings=found)


def evidence_must_wait(findings: Iterable[Finding]) -> bool:
    """Set-up would install a new package, and so run it, before a human has agreed.

    And work that waits for a human's input would fail its checks, so that nobody is ever asked.
    """
    standing = (each for each in findings if not each.status.may_merge)
    return any(each.rule == "DEPENDENCY" or awaited_task(each) for each in standing)


def _verdict(case: Case, raw: list[Finding]) -> Verdict:
    bindings = Bindings(case)
    found = bindings.bind(_identified(_with_policy_statuses(case, raw)))
    findings, waived = apply_decisions(case, found, bindings)
    if evidence_must_wait(findings):
        findings = [finding for finding in findings if not lacks_evidence(finding)]
    asked = [finding for finding in findings if finding.about != NOT_STARTED]
    if not all(finding.status.may_merge for finding in asked):  # the plan is not settled yet
        findings = asked
    findings.sort(key=lambda finding: (-finding.status.severity, _turn(case, finding)))
    basis = basis_of(case)
    canonical = sum_up(case.workflow, case.gate, findings, waived, basis)
    verdict = Verdict(
        pmo_verdict=canonical,
        gate=case.gate,
        date=case.date,
        crewgate=__version__,
        findings=findings,
        waived=waived,
        basis=basis,
        subject=_subject(case),
        made=authorship(case.policy.settings, case.change.commits, case.claimed_by),
        dossier=case.dossier,
        inherited=list(case.policy.inherited) or None,
    )
    if not verdict.escalated:
        return verdict
    subject = structs.replace(verdict.subject, files=_at_stake(findings, bindings))
    return structs.replace(verdict, subject=subject)


def _turn(case: Case, finding: Finding) -> int:
    """In the plan's order, a failed task leads those that were skipped because of it."""
    missing = case.dossier.missing if finding.rule == "INCOMPLETE" else []
    return missing.index(finding.about) if finding.about in missing else 0


def _with_masked_dossier(case: Case, secrets: Collection[str]) -> Case:
    commands = {"story": case.dossier.story, "evidence": case.dossier.evidence}
    prose = structs.replace(case.dossier, **dict.fromkeys(commands))
    if (masked := redacted(prose, secrets)) is prose:
        return case
    dossier = structs.replace(masked, **commands)
    return dataclasses.replace(case, dossier=dossier, static_findings=None)


def _subject(case: Case) -> Subject:
    change = case.change
    checks_count = case.policy.settings.statuses.get("CHECK") != "OFF"
    return Subject(
        base=change.base,
        head=change.head,
        merge_base=change.merge_base,
        base_ref=case.base_ref,
        head_ref=case.head_ref,
        tree=change.tree,
        change=digest(case.files),
        policy=case.policy.digest,
        claimed_by=case.claimed_by,
        pull_request=case.pull_request,
        checks=list(required_commands(case)) if checks_count else [],
        decisions=len(case.decisions),
        unsigned=sorted(case.unsigned) or None,
    )


def _at_stake(findings: Iterable[Finding], bindings: Bindings) -> dict[str, str]:
    files: dict[str, str] = {}
    for finding in findings:
        if finding.status is Status.ESCALADE:
            files |= bindings.files(finding)
    return dict(sorted(files.items()))


def _with_policy_statuses(case: Case, findings: Iterable[Finding]) -> Iterator[Finding]:
    for finding in findings:
        status = case.policy.settings.statuses.get(finding.rule)
        if status != "OFF":
            yield structs.replace(finding, status=Status(status)) if status else finding


def _identified(findings: Iterable[Finding]) -> list[Finding]:
    """In a fixed order, each with a fingerprint that lines shifting leave alone."""
    seen: Counter[object] = Counter()
    identified = []
    for finding in sorted(findings, key=_order):
        identity = (finding.rule, finding.module, finding.path, finding.about)
        seen[identity] += 1
        fingerprint = digest(identity, seen[identity])[:16]
        identified.append(structs.replace(finding, fingerprint=fingerprint))
    return identified


def _order(finding: Finding) -> tuple[object, ...]:
    # A finding with a place is the better lead for whoever must mend the change.
    place = (finding.path is None, finding.path or "", finding.line or 0)
    return (*place, finding.rule, finding.module or "", finding.about or "", finding.message)
