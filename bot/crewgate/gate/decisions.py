"""A human answers an escalation, and the workflow is judged again."""

import datetime
from dataclasses import dataclass

from crewgate.errors import CrewgateError
from crewgate.gate import evidence
from crewgate.gate.cases import Request, open_case, read_case, today
from crewgate.gate.ledgers import unknown_workflow
from crewgate.pmo import Case
from crewgate.pmo.decisions import decision_on
from crewgate.pmo.redaction import redacted
from crewgate.pmo.rules.secrets import secret_values
from crewgate.records.base import Gate
from crewgate.records.decision import Choice, Decision, Ruling
from crewgate.records.names import synthesis_branch
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger, Recorded, decision_path
from crewgate.text import one_line, printable

MAX_REASON = 10_000


@dataclass(frozen=True)
class Decider:
    name: str
    established: str  # how the name is known, such as "authenticated by GitHub"


def local_decider(repository: Repository) -> Decider:
    repository.require_identity()
    name = repository.text("var", "GIT_COMMITTER_IDENT").rsplit(" ", 2)[0]
    return Decider(name, "Git configuration, not authenticated")


def latest_verdict(ledger: Ledger, workflow: str) -> Recorded:
    if latest := ledger.latest(workflow):
        return latest
    raise unknown_workflow(workflow, [ledger])


def decide(
    repository: Repository,
    ledger: Ledger,
    escalation: Recorded,
    choice: Choice,
    reason: str,
    decider: Decider,
    until: datetime.date | None = None,
) -> Decision:
    """Record the answer to `escalation`, the verdict that the human was shown.

    Raises Overtaken if a later verdict exists. The same answer given twice is recorded once.
    """
    path, verdict = escalation
    workflow = verdict.pmo_verdict.workflow
    if not verdict.escalated:
        hint = "" if verdict.status.may_merge else "; mend it, or ask for an exception to a rule"
        raise CrewgateError(
            f"{workflow} has no open escalation: its latest verdict is {verdict.status}{hint}"
        )
    ruling = Ruling(
        workflow=workflow,
        escalation=path,
        choice=choice,
        by=one_line(decider.name),
        established=decider.established,
        reason=checked_reason(reason),
        date=today(),
        until=until,
    )
    if ledger.entry(decision_path(path)):
        earlier = ledger.read_decision(decision_path(path))
        if (earlier.pmo_decision.choice, earlier.pmo_decision.until) == (choice, until):
            return earlier
        raise CrewgateError(
            f"{path} was already {one_line(earlier.pmo_decision.describe(), 300)}. "
            f"To apply that, run `crewgate judge --workflow {workflow} --record`"
        )
    ledger.require_intact(path)
    decision = decision_on(verdict, redacted(ruling, _secrets_of(repository, ledger, verdict)))
    if not decision.covers:
        raise CrewgateError(f"{verdict.escalated[0].rule} cannot be waived here: mend the change")
    return ledger.append_decision(decision)


def reopen(repository: Repository, ledger: Ledger, verdict: Verdict) -> Case:
    """The case of a recorded verdict, with today's branches and decisions."""
    subject, workflow = verdict.subject, verdict.pmo_verdict.workflow
    base, head = subject.base, subject.head
    if verdict.gate is not Gate.CLOSURE:
        head = (subject.head_ref and repository.find_commit(subject.head_ref)) or head
        # A crew stays on the commit that it started from, and so does work that has landed.
        is_crews = subject.head_ref == synthesis_branch(workflow)
        tip = None if is_crews else subject.base_ref and repository.find_commit(subject.base_ref)
        if tip and (subject.merge_base is None or not repository.is_ancestor(head, tip)):
            base = tip
    request = Request(
        base=base,
        head=head,
        workflow=workflow,
        agent=subject.claimed_by,
        gate=Gate.CLOSURE if verdict.gate is Gate.CLOSURE else Gate.CONFORMITY_CHECK,
        whole_tree=subject.merge_base is None,
        dossier=verdict.dossier,
        base_ref=subject.base_ref,
        head_ref=subject.head_ref,
        pull_request=subject.pull_request,
    )
    return evidence.without_stale_evidence(open_case(repository, request, ledger))


def checked_reason(text: str, kind: str = "reason") -> str:
    if not text.strip():
        raise CrewgateError(f"the {kind} is empty: write one, for whoever reads the ledger later")
    if len(text) > MAX_REASON:
        raise CrewgateError(
            f"the {kind} is over the limit of {MAX_REASON:,} characters: shorten it"
        )
    return printable(text.strip().replace("\r\n", "\n"))


def _secrets_of(repository: Repository, ledger: Ledger, verdict: Verdict) -> frozenset[str]:
    """Whoever explains that a password is harmless tends to quote it."""
    if all(finding.rule != "SECRET" for finding in [*verdict.findings, *verdict.waived]):
        return frozenset()
    subject = verdict.subject
    return secret_values(read_case(repository, Request(subject.base, subject.head), ledger))
