"""What a workflow's earlier verdicts hand on to its next one."""

from msgspec import structs

from crewgate.records.base import Gate
from crewgate.records.change import Change
from crewgate.records.dossier import Dossier, ExceptionRequest
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger


def open_exceptions(verdict: Verdict | None) -> dict[str, ExceptionRequest]:
    """By each finding's binding, and by its fingerprint, which edits leave alone."""
    findings = [*verdict.findings, *verdict.waived] if verdict else []
    return {
        key: finding.exception
        for finding in findings
        if finding.exception
        for key in (finding.binding, finding.fingerprint)
    }


def dossier_so_far(
    repository: Repository, ledger: Ledger, latest: Verdict | None, change: Change, gate: Gate
) -> Dossier:
    """A crew's open questions and acceptance commands bind its delivery until that has landed.

    They follow the work through later commits, a rebase and the merge. They do not bind a branch
    that never held the delivery, nor new work that reuses a landed workflow's name.
    """
    if latest is None:
        return Dossier()
    workflow = latest.pmo_verdict.workflow
    holds_crew_work = any(workflow in each.trailers.get("workflow", ()) for each in change.commits)
    source = latest
    if holds_crew_work and not _hands_on(latest):
        earlier = map(ledger.read, reversed(ledger.verdict_paths(workflow)))
        source = next(filter(_hands_on, earlier), latest)
    if not _hands_on(source):
        return Dossier()
    judged = source.subject.head
    applies = gate is Gate.CLOSURE or (
        not source.closes
        and (holds_crew_work or repository.is_ancestor(judged, change.head))
        and (judged == change.head or not repository.is_ancestor(judged, change.base))
    )
    kept = structs.replace(source.dossier, evidence=None, exceptions=[])
    return kept if applies else Dossier()


def _hands_on(verdict: Verdict) -> bool:
    dossier = verdict.dossier
    return bool(dossier.story or dossier.plan or dossier.conflicts or dossier.reviews)
