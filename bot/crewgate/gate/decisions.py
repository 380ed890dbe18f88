"""A human answers an escalation, or takes an answer back, and the workflow is judged again."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from crewgate.base.errors import CrewgateError
from crewgate.base.text import one_line, printable
from crewgate.gate import evidence
from crewgate.gate.cases import Request, open_case, read_case, today
from crewgate.gate.ledgers import unknown_workflow
from crewgate.gate.signatures import require_signer, untrusted
from crewgate.pmo import Case
from crewgate.pmo.decisions import can_be_waived, decision_on, rulings_in_force
from crewgate.pmo.redaction import redacted
from crewgate.pmo.rules.dossier import awaited_call
from crewgate.pmo.rules.secrets import secret_values
from crewgate.records.base import Gate
from crewgate.records.decision import Choice, Decision, Ruling
from crewgate.records.names import synthesis_branch
from crewgate.records.verdict import Finding, Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger, Recorded, decision_path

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


def finding_id(finding: Finding) -> str:
    """What a person types to name one finding. It stays the same when others come and go."""
    return f"F-{finding.fingerprint[:6]}"


def is_named(finding: Finding, word: str) -> bool:
    is_id = word.casefold() == finding_id(finding).casefold()
    return is_id or word in (finding.rule, finding.name, finding.path, finding.place)


def named_findings(findings: Sequence[Finding], words: Sequence[str]) -> list[Finding]:
    """Each word is a finding's id, rule or path. No word means all."""
    for word in words:
        if not any(is_named(finding, word) for finding in findings):
            known = [f"{finding_id(f)} ({f'{f.name} {f.place}'.strip()})" for f in findings]
            raise CrewgateError(
                f"'{one_line(word, 100)}' names none of the findings in question: "
                + one_line(", ".join(known), 1000)
            )
    return [f for f in findings if not words or any(is_named(f, word) for word in words)]


def open_findings(verdict: Verdict) -> list[Finding]:
    if not verdict.escalated:
        hint = "" if verdict.status.may_merge else "; mend it, or ask for an exception to a rule"
        raise CrewgateError(
            f"{verdict.pmo_verdict.workflow} has no open escalation: "
            f"its latest verdict is {verdict.status}{hint}"
        )
    return verdict.escalated


def is_question(finding: Finding) -> bool:
    """Whether it asks for words. Leave to call a tool is a yes or a no."""
    asks = finding.rule == "CONFLICT" and finding.message.startswith(f"{finding.agent} asks: ")
    return asks and not awaited_call(finding)


def decide(
    repository: Repository,
    ledger: Ledger,
    escalation: Recorded,
    choice: Choice,
    reason: str,
    decider: Decider,
    until: datetime.date | None = None,
    findings: Sequence[Finding] | None = None,
) -> Decision:
    """Record the answer to `escalation`, the verdict that the human was shown, or to `findings`.

    Raises Overtaken if a later verdict exists. The same answer given twice is recorded once.
    """
    shown = open_findings(escalation.verdict)
    meant = shown if findings is None else findings
    if choice is Choice.ANSWER and not (meant := list(filter(is_question, meant))):
        raise CrewgateError("no agent asks a question here: approve or reject instead")
    if not any(map(can_be_waived, meant)):
        raise CrewgateError(f"{meant[0].rule} cannot be waived here: mend the change")
    some = [finding.fingerprint for finding in meant] if len(meant) < len(shown) else None
    ruling = _ruling(escalation, choice, reason, decider, until=until, findings=some)
    return _append(repository, ledger, escalation.verdict, ruling)


def revocable(
    decisions: Sequence[Decision], verdict: Verdict, decider: str, words: Sequence[str] = ()
) -> tuple[Ruling, list[Finding]]:
    """The decider's own last decision in force, or else anyone's, and the findings under it."""
    workflow = verdict.pmo_verdict.workflow
    rulings = rulings_in_force(decisions, workflow, today())
    decided = [f for f in [*verdict.findings, *verdict.waived] if rulings.get(f.binding)]
    if not decided:
        raise CrewgateError(f"no decision on {workflow} is in force, so none can be revoked")
    meant = named_findings(decided, words)
    last = max(
        (ruling for finding in meant for ruling in rulings[finding.binding]),
        key=lambda each: (each.by == decider, len(each.escalation), each.escalation),
    )
    return last, [finding for finding in meant if last in rulings[finding.binding]]


def revoke(
    repository: Repository,
    ledger: Ledger,
    latest: Recorded,
    reason: str,
    decider: Decider,
    words: Sequence[str] = (),
) -> Decision:
    """Record, beside the latest verdict, that a decision is taken back."""
    decisions = ledger.decisions(latest.verdict.pmo_verdict.workflow)
    if (
        decisions
        and (last := decisions[-1].pmo_decision).escalation == latest.path
        and last.revokes
    ):
        # The command was stopped before its verdict, and is given again.
        decisions.pop()
    taken, findings = revocable(decisions, latest.verdict, decider.name, words)
    some = [finding.fingerprint for finding in findings]
    ruling = _ruling(
        latest, Choice.REVOKE, reason, decider, findings=some, revokes=taken.escalation
    )
    return _append(repository, ledger, latest.verdict, ruling)


def _ruling(shown: Recorded, choice: Choice, reason: str, decider: Decider, **more: Any) -> Ruling:
    return Ruling(
        workflow=shown.verdict.pmo_verdict.workflow,
        escalation=shown.path,
        choice=choice,
        by=one_line(decider.name),
        established=decider.established,
        reason=checked_reason(reason),
        date=today(),
        **more,
    )


def _append(repository: Repository, ledger: Ledger, shown: Verdict, ruling: Ruling) -> Decision:
    path = ruling.escalation
    if ledger.entry(decision_path(path)):
        earlier = ledger.read_decision(decision_path(path))
        gist = {"choice", "until", "findings", "revokes"}
        if earlier.pmo_decision.view(gist) == ruling.view(gist):
            return earlier
        raise CrewgateError(
            f"{path} was already {one_line(earlier.pmo_decision.describe(), 300)}. "
            f"To apply that, run `crewgate judge --workflow {ruling.workflow} --record`"
        )
    ledger.require_intact(path)
    if ruling.choice is Choice.APPROVE:
        require_signer(repository, ledger)
    masked = redacted(ruling, _secrets_of(repository, ledger, shown))
    return ledger.append_decision(decision_on(shown, masked))


def reopen(repository: Repository, ledger: Ledger, recorded: Recorded) -> Case:
    """The case of a recorded verdict, with today's branches and decisions."""
    path, verdict = recorded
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
    case = open_case(repository, request, ledger)
    if case.dossier.evidence and untrusted(repository, ledger, [path]):
        return evidence.with_evidence(case, None)
    return evidence.without_stale_evidence(case)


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
