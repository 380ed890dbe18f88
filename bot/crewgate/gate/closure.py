"""The CLOSURE gate judges what landed, which is no longer a difference from the base."""

import dataclasses
from itertools import takewhile

from crewgate.base.errors import CrewgateError
from crewgate.base.text import digest
from crewgate.gate.cases import Request, open_case
from crewgate.gate.history.arrivals import Arrival, Arrivals, Judged
from crewgate.gate.history.changes import BranchHistory
from crewgate.pmo import Case
from crewgate.repository.git import Repository
from crewgate.repository.graph import CommitGraph
from crewgate.repository.ledger import Ledger

_BY_HAND = "give --base the commit before it landed, and --head the last one that landed"


def open_closure(repository: Repository, request: Request, ledger: Ledger | None = None) -> Case:
    """The case of the commits that brought the work into the base; else of the change as given."""
    case = open_case(repository, request, ledger)
    ledger = ledger or Ledger.local(repository, case.policy.settings.verdicts_branch)
    change, workflow = case.change, case.workflow
    graph = CommitGraph(repository, change.base)
    if change.merge_base and change.merge_base != change.head:
        judged = Judged(change.merge_base, change.head, digest(case.files))
        arrival = _arrival_of(repository, graph, ledger, judged)
        if arrival is None:
            return case
    else:
        if request.workflow is None:
            known = BranchHistory(repository, case.base_ref or change.base).of_commit(change.head)
            workflow = (known and known.workflow) or workflow
        arrival = _landed(repository, graph, ledger, workflow, case)
    latest = ledger.latest(workflow)
    landed = dataclasses.replace(
        request,
        base=arrival.before,
        head=arrival.after,
        workflow=workflow if latest else request.workflow,
        agent=request.agent or (latest.verdict.subject.claimed_by if latest else None),
        base_ref=case.base_ref,
        head_ref=case.head_ref,
    )
    return open_case(repository, landed, ledger)


def _landed(
    repository: Repository, graph: CommitGraph, ledger: Ledger, workflow: str, case: Case
) -> Arrival:
    """The case's head is in its base already."""
    head, latest = case.change.head, ledger.latest(workflow)
    subject = latest.verdict.subject if latest else None
    merge = _arrival_of(repository, graph, ledger, Judged(head, head, ""))
    if subject is None or subject.merge_base is None or (merge and merge.after != head):
        if merge and graph.is_merge(merge.after):
            return merge
        raise CrewgateError(
            f"nothing tells where {workflow} began: name a recorded --workflow, or {_BY_HAND}"
        )
    judged = Judged(subject.merge_base, subject.head, subject.change)
    arrival = _arrival_of(repository, graph, ledger, judged)
    # A branch that was fast-forwarded may have gone on since its last verdict.
    is_base = head == case.change.base and case.head_ref in (None, case.base_ref)
    if arrival and arrival.after == judged.head and not is_base:
        return arrival._replace(after=head)
    if arrival:
        return arrival
    raise CrewgateError(
        f"what was judged as {workflow} has not landed here: merge it first, or {_BY_HAND}"
    )


def _arrival_of(
    repository: Repository, graph: CommitGraph, ledger: Ledger, judged: Judged
) -> Arrival | None:
    """The one that brought the judged head, or else the last copy of its change."""
    first = graph.positions.get(judged.merge_base, 0)
    with Arrivals(repository, graph, [ledger], [judged]) as arrivals:
        for arrival in takewhile(lambda each: graph.positions[each.after] >= first, arrivals):
            if judged.head in arrival.commits or judged in arrival.alike:
                return arrival
    return None
