"""Gathers from Git, and from a workflow's earlier verdicts, all that the judge needs."""

import dataclasses
import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import structs

from crewgate.base.errors import ConfigError, CrewgateError
from crewgate.base.lazy import Cache, no_cache
from crewgate.contracts.inheritance import NotFetched
from crewgate.contracts.loader import load_policy
from crewgate.contracts.policy import Policy, is_contract_path
from crewgate.pmo import Case
from crewgate.pmo.authorship import agent_of_change
from crewgate.records.base import Gate
from crewgate.records.change import Change, FileChange
from crewgate.records.decision import Choice
from crewgate.records.dossier import Dossier
from crewgate.records.names import as_name, checked_name, is_ledger_path
from crewgate.records.pinned import PinnedPolicy
from crewgate.records.verdict import Finding, Verdict
from crewgate.repository import branches
from crewgate.repository.changes import read_change, read_whole_tree
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger
from crewgate.repository.moved_base import as_it_will_land
from crewgate.repository.snapshots import CommitSnapshot


@dataclass(frozen=True)
class Request:
    """What to judge. Whatever is left out is found in the repository."""

    base: str | None = None
    head: str = "HEAD"
    workflow: str | None = None
    agent: str | None = None
    gate: Gate = Gate.CONFORMITY_CHECK
    whole_tree: bool = False
    dossier: Dossier | None = None
    base_ref: str | None = None  # the branch behind a `base` that is a commit id
    head_ref: str | None = None  # likewise
    pull_request: int | None = None
    cache: Cache = no_cache
    inherited: Sequence[PinnedPolicy] | None = None  # if given, nothing is fetched
    change: Change | None = None  # for work that no commit holds; it stands for `base` and `head`


def today() -> datetime.date:
    return datetime.datetime.now(datetime.UTC).date()


def open_case(repository: Repository, request: Request, ledger: Ledger | None = None) -> Case:
    """Only the decisions of `ledger` count. It is the clone's own unless given."""
    case = read_case(repository, request, ledger)
    ledger = ledger or Ledger.local(repository, case.policy.settings.verdicts_branch)
    latest = recorded.verdict if (recorded := ledger.latest(case.workflow)) else None
    dossier = request.dossier or dossier_so_far(repository, ledger, latest, case.change, case.gate)
    case = dataclasses.replace(case, dossier=dossier, open_exceptions=open_exceptions(latest))
    return with_decisions(repository, ledger, case)


def with_decisions(repository: Repository, ledger: Ledger, case: Case) -> Case:
    """Only an approval needs its signature to count: any other decision holds work back."""
    decisions = ledger.decisions(case.workflow)
    approvals = {
        path: each.pmo_decision.escalation
        for path, each in zip(ledger.decision_paths(case.workflow), decisions, strict=True)
        if each.pmo_decision.choice is Choice.APPROVE
    }
    unsigned = []
    if approvals:
        from crewgate.gate.signatures import untrusted  # most changes have no decision

        unsigned = [approvals[path] for path in untrusted(repository, ledger, approvals)]
    return dataclasses.replace(case, decisions=decisions, unsigned=unsigned)


def read_case(repository: Repository, request: Request, ledger: Ledger | None = None) -> Case:
    """The case as if its workflow had no past."""
    if change := request.change:
        head, base, base_name = change.head, change.base, change.base
    else:
        head = repository.commit(request.head)
        base_name = _base_name(repository, request)
        base = repository.commit(base_name)
        change = (read_whole_tree if request.whole_tree else read_change)(repository, base, head)
        change = as_it_will_land(repository, change)
    policy = _policy_in_force(repository, change, request)
    head_ref = request.head_ref or _branch_behind(repository, request.head, head)
    claimed_by = request.agent and named(request.agent, "agent id")
    if head_ref and not (claimed_by or request.whole_tree):
        branch = branches.without_remote(repository, head_ref)
        claimed_by = agent_of_change(policy.settings, change.commits, branch)
    return Case(
        workflow=_workflow(request, change, head_ref),
        policy=policy,
        change=change,
        date=today(),
        gate=request.gate,
        dossier=request.dossier or Dossier(),
        claimed_by=claimed_by,
        ledger_copies=_ledger_copies(repository, ledger, policy, change),
        base_ref=request.base_ref or _branch_behind(repository, base_name, base),
        head_ref=head_ref,
        pull_request=request.pull_request,
        cache=request.cache,
    )


def named(name: str, kind: str) -> str:
    try:
        return checked_name(name, kind)
    except ValueError as error:
        raise CrewgateError(str(error)) from None


def is_ledger_copy(file: FileChange, ledgers: Sequence[Ledger]) -> bool:
    if not file.new or not is_ledger_path(file.path):
        return False
    return any(ledger.entry(file.path) == file.new for ledger in ledgers)


def _base_name(repository: Repository, request: Request) -> str:
    if request.whole_tree and request.base is None:
        return request.head
    if request.gate is Gate.CLOSURE:  # the work may have landed here, and not yet on the remote
        return request.base or branches.default_branch(repository)
    return branches.base_branch(repository, request.base)


def _branch_behind(repository: Repository, revision: str, commit: str) -> str | None:
    return None if revision == commit else branches.branch_name(repository, revision)


def _policy_in_force(repository: Repository, change: Change, request: Request) -> Policy:
    base = CommitSnapshot(repository, change.base)
    paths = [file.path for file in change.files]
    touches_only_rules = bool(paths) and all(map(is_contract_path, paths))
    try:
        policy = load_policy(base, request.cache, request.inherited)
        policy.require_single_owners(base.files() if touches_only_rules else paths)
    except ConfigError as fault:
        if touches_only_rules and _is_valid(change):
            return Policy()  # under which the repair is a human's decision
        where = f"{fault.problem} (as committed in {change.base[:10]})"
        raise ConfigError(fault.path, fault.line, where) from None
    return policy


def _is_valid(change: Change) -> bool:
    try:
        load_policy(change.after, copies=()).require_single_owners(change.after.files())
    except ConfigError as fault:
        return isinstance(fault, NotFetched)
    return True


def _workflow(request: Request, change: Change, head_ref: str | None) -> str:
    if request.workflow is not None:
        return named(request.workflow, "workflow id")
    for commit in reversed(change.commits):
        for claimed in commit.trailers.get("workflow", ()):
            try:
                return checked_name(claimed, "workflow id")
            except ValueError:
                return as_name(claimed)
    return as_name(head_ref or change.head[:12])


def _ledger_copies(
    repository: Repository, ledger: Ledger | None, policy: Policy, change: Change
) -> frozenset[str]:
    claimed = [file for file in change.files if is_ledger_path(file.path)]
    if not claimed:
        return frozenset()
    branch = policy.settings.verdicts_branch
    ledgers = [ledger or Ledger.local(repository, branch), *Ledger.remotes(repository, branch)]
    return frozenset(file.path for file in claimed if is_ledger_copy(file, ledgers))


def open_exceptions(verdict: Verdict | None) -> list[Finding]:
    findings = [*verdict.findings, *verdict.waived] if verdict else []
    return [finding for finding in findings if finding.exception]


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
