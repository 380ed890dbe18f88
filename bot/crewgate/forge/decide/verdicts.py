"""Whether checks must run first, whether a new verdict is due, and what the status says."""

from msgspec import structs

from crewgate import pmo
from crewgate.forge.actions.ticket import Checks, Ticket
from crewgate.forge.api.models import State
from crewgate.forge.read.state import PullState
from crewgate.gate import evidence
from crewgate.pmo import Case
from crewgate.pmo.rules.evidence import awaits_status
from crewgate.records.base import Gate, Status
from crewgate.records.verdict import Verdict

_STATES: dict[Status, State] = {
    Status.GO: "success",
    Status.RESERVE: "success",
    Status.ESCALADE: "pending",
    Status.NON_CONFORME: "failure",
}


def ticket_for(pr: PullState) -> Ticket:
    """With neither checks nor a crew, it asks for the verdict alone."""
    return Ticket(
        pull=pr.pull.number,
        head=pr.pull.head,
        base_ref=pr.pull.base_ref,
        merged=pr.pull.merged,
        login=pr.login,
        as_pushed=pr.target.as_pushed,
        group=pr.target.group,
    )


def with_checks(pr: PullState, ticket: Ticket, trusted: bool) -> Ticket:
    """The ticket, with the checks that must run before the verdict, if any must."""
    if not needs_checks(pr):
        return ticket
    case, settings = pr.case, pr.case.policy.settings
    checks = Checks(
        commit=ticket.group.head_sha if ticket.group else case.change.head,
        base=case.change.checked_base,
        tree=case.change.tree,
        setup=settings.setup,
        commands=pmo.required_commands(case),
        timeout=settings.timeout,
        memory=settings.memory,
        baseline=evidence.baseline_of(case),
        proof=evidence.proof_request(case),
        cited=evidence.cited_tests(case),
        old_tests=evidence.old_tests_request(case),
        trusted=trusted,
    )
    return structs.replace(ticket, checks=checks)


def needs_checks(pr: PullState) -> bool:
    is_settled = pr.withheld or (pr.is_abandoned and not pr.target.group)
    return not is_settled and pr.awaits_evidence


def is_outdated_by_an_edit(pr: PullState) -> bool:
    """Whether a new base, description or draft state has changed what the last verdict is about."""
    if (last := pr.latest) is None:
        return False
    lacks_its_issue = bool(last.escalated) and not (pr.issue or pr.pull.draft or pr.is_observing)
    then = last.subject.base_ref, last.dossier.undelivered
    return lacks_its_issue or then != (pr.pull.base_ref, pr.case.dossier.undelivered)


def ci_to_wait_for(pr: PullState) -> list[str]:
    """The pending statuses, unless the work must be redone whatever they say."""
    pending = [result.status for result in pr.case.dossier.statuses or () if result.is_pending]
    findings = pr.verdict.findings if pending else []
    faults = (finding for finding in findings if finding.status is Status.NON_CONFORME)
    is_worth_it = any(map(awaits_status, findings)) and all(map(awaits_status, faults))
    return pending if is_worth_it else []


def is_superseded(ticket: Ticket, pr: PullState) -> bool:
    pull = pr.pull
    is_same = (ticket.head, ticket.base_ref) == (pull.head, pull.base_ref)
    return not is_same or ticket.merged != pull.merged


def stands(pr: PullState) -> bool:
    """Whether the last verdict says all that a new one would."""
    if pr.latest is None or pr.withheld:
        return pr.withheld
    old, new = pr.latest, pr.verdict
    # The base's tip moves with every merge, and the ledger's copies come after their verdict.
    firm = set(old.subject.__struct_fields__) - {"base", "head", "head_ref"}
    return (
        not old.abandoned
        and (old.gate is Gate.CLOSURE) == (new.gate is Gate.CLOSURE)
        and old.subject.head in (new.subject.head, _before_copies(pr.case))
        and old.subject.view(firm) == new.subject.view(firm)
        and (old.findings, old.waived) == (new.findings, new.waived)
        and old.dossier.run == new.dossier.run
    )


def lags_a_decision(pr: PullState) -> bool:
    """Whether the last decision has no verdict yet, as when its run was killed."""
    return pr.latest is not None and pr.latest.subject.decisions != len(pr.case.decisions)


def on_abandoning(pr: PullState) -> Verdict | None:
    """The record that ends a workflow whose pull request was closed, unless none is due."""
    if pr.latest is None or pr.latest.abandoned:
        return None
    return structs.replace(pr.verdict if lags_a_decision(pr) else pr.latest, abandoned=True)


def status_of(verdict: Verdict, observing: bool, joined: bool = True) -> tuple[State, str]:
    description = f"{verdict.status}: {verdict.pmo_verdict.reason}"
    if observing:
        return "success", f"Observing only. {description}"
    if verdict.status.may_merge and not joined:
        return "pending", f"The crew's work passed, and waits on {verdict.subject.head_ref}"
    awaited = [finding for finding in verdict.findings if awaits_status(finding)]
    faults = [each for each in verdict.findings if not (each.status.may_merge or each in awaited)]
    if awaited and not faults:
        return "pending", f"Comment /pmo judge once CI has ended: {awaited[0].message}"
    return _STATES[verdict.status], description


def _before_copies(case: Case) -> str | None:
    """The head's parent, if the head only copies the ledger's files."""
    commits = case.change.commits
    if len(commits) < 2 or commits[-1].is_merge or not commits[-1].files:
        return None
    only_copies = all(file.path in case.ledger_copies for file in commits[-1].files)
    return commits[-2].sha if only_copies else None
