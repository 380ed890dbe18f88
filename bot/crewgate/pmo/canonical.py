"""Sums a verdict up: its five keys, and what it rests on."""

from collections.abc import Iterator, Sequence

from crewgate.analysis.files.languages import is_code, language_of, suffix_of
from crewgate.base.text import counted, one_line, printable
from crewgate.pmo.case import Case
from crewgate.pmo.rules.dossier import awaited_task, is_before_work
from crewgate.pmo.rules.evidence import has_passed_acceptance, status_results
from crewgate.records.base import Gate, Status
from crewgate.records.dossier import SETUP, Evidence
from crewgate.records.plan import CheckedCriterion
from crewgate.records.rules import BUILT_IN_RULES
from crewgate.records.verdict import Basis, Finding, PmoVerdict

_RESERVES_LISTED = 10


def sum_up(
    workflow: str,
    gate: Gate,
    findings: Sequence[Finding],
    waived: Sequence[Finding],
    basis: Basis | None = None,
) -> PmoVerdict:
    first = max(findings, key=lambda finding: finding.status.severity, default=None)
    status = first.status if first else Status.GO
    reason = _reason(first, len(findings) - 1) if first else _all_clear(gate, waived)
    if basis and basis.is_empty and not first:
        reason += ", but no contract covers the change and no check ran"
    if gate is Gate.CLOSURE and status is not Status.ESCALADE:
        reason = _closing(findings) if status is Status.RESERVE else f"Closed. {reason}"
    return PmoVerdict(
        workflow=workflow,
        status=status,
        reason=reason,
        required_action=one_line(_action(first)) if first else "None",
        escalation=status is Status.ESCALADE,
    )


def _all_clear(gate: Gate, waived: Sequence[Finding]) -> str:
    if waived:
        return f"No rule is broken, beyond {counted(len(waived), 'finding')} that a human approved"
    if gate in (Gate.AMBIGUITY, Gate.EXCEPTION):
        return f"The {gate} gate has nothing to escalate: no rule is broken"
    return "No rule is broken"


def _reason(finding: Finding, others: int) -> str:
    if finding.rule in BUILT_IN_RULES:
        reason = f"{finding.rule}: {one_line(finding.message, 300)}"
    else:
        broken = finding.status is Status.NON_CONFORME or finding.exception
        state = "broken" if broken else "needs a reading"
        rule = f"Rule {finding.rule} of {finding.module}"
        reason = f"{rule} {state}: {one_line(finding.rule_text, 300)}"
    if finding.decision:
        verb = "answered" if awaited_task(finding) else finding.decision.choice.past
        reason += f"; {verb} by {finding.decision.by}"
    if finding.lapsed:
        reason += f"; an earlier decision lapsed, as {one_line(finding.lapsed.why, 300)}"
    return f"{reason} (and {counted(others, 'more finding')})" if others else reason


def _action(finding: Finding) -> str:
    if request := finding.exception:
        asked = f"{request.by} asks to waive {finding.rule}"
        return f"approve or reject: {asked} ({one_line(request.reason, 300)})"
    if finding.agent and finding.status is Status.NON_CONFORME:
        return f"{finding.agent}: {finding.required_action}"
    return finding.required_action


def _closing(reserves: Sequence[Finding]) -> str:
    names = [f"{each.name} at {each.place}" if each.path else each.name for each in reserves]
    rest = ", …" if len(names) > _RESERVES_LISTED else ""
    listed = ", ".join(names[:_RESERVES_LISTED]) + rest
    return one_line(f"Closed with {counted(len(reserves), 'reserve')}: {listed}")


def basis_of(case: Case) -> Basis:
    evidence = case.dossier.evidence
    if evidence and evidence.tree != case.change.tree:
        evidence = None
    ran = [result.name for result in evidence.checks] if evidence else []
    ran += [name for name, result in status_results(case).items() if not result.is_pending]
    paths = (file.path for file in case.files)
    return Basis(
        changed_files=len(case.files),
        under_contract=len({path for _, paths in case.touched for path in paths}),
        checks=list(map(printable, ran)),
        unread=sorted({f".{suffix_of(path)}" for path in paths if _is_unread(path)}) or None,
        evidence_file=evidence.file if evidence else None,
        proved=list(_proved(case, evidence)) if evidence else [],
        criteria=_criteria(case) if case.dossier.story else None,
    )


def _is_unread(path: str) -> bool:
    return is_code(path) and not language_of(path)


def _criteria(case: Case) -> list[CheckedCriterion] | None:
    from crewgate.pmo.rules.criteria import assess

    is_early = is_before_work(case)
    checked = [
        CheckedCriterion(
            number=criterion.number,
            text=printable(criterion.text),
            proofs=list(map(printable, proofs)),
            problem="not started" if is_early else shortfall and printable(shortfall.problem),
        )
        for criterion, proofs, shortfall in assess(case)
    ]
    return checked or None


def _proved(case: Case, evidence: Evidence) -> Iterator[str]:
    """A sentence for each kind of proof. Every output shows them as they are."""
    failed = [run.name for run in evidence.on_base or () if run.exit_code and run.name != SETUP]
    if has_passed_acceptance(case):
        yield from (f"{name} fails without the change and passes with it" for name in failed)
    for strength in (run.strength for run in evidence.old_tests or ()):
        if strength and not strength.missed:
            mutants = counted(strength.mutants, "mutant")
            yield f"the edited tests notice all that the old ones do, of {mutants}"
    if evidence.proof:
        yield printable(evidence.proof.summary)
