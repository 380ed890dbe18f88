"""What a verdict rests on: the contracts that applied, the checks that ran, what was proved."""

from collections.abc import Iterator

from crewgate.analysis.languages import is_code, language_of, suffix_of
from crewgate.base.text import printable
from crewgate.pmo.case import Case
from crewgate.pmo.rules.dossier import is_before_work
from crewgate.pmo.rules.evidence import has_passed_acceptance, status_results
from crewgate.records.dossier import SETUP, Evidence
from crewgate.records.plan import CheckedCriterion
from crewgate.records.verdict import Basis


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
    if evidence.proof:
        yield printable(evidence.proof.summary)
