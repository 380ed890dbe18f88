"""The CLOSURE gate judges what landed, which is no longer a difference from the base."""

import dataclasses

from crewgate.base.errors import CrewgateError
from crewgate.base.text import digest
from crewgate.gate.cases import Request, open_case
from crewgate.gate.landings import Judged, Landing, Landings
from crewgate.gate.provenance import explain
from crewgate.pmo import Case
from crewgate.repository.git import Repository
from crewgate.repository.ledger import Ledger
from crewgate.repository.mainline import existing_commits

_BY_HAND = "give --base the commit before it landed, and --head the last one that landed"
_COMMITS_SEARCHED = 200  # for a squashed or rebased change, back from the base's tip


def open_closure(repository: Repository, request: Request, ledger: Ledger | None = None) -> Case:
    """The case of the commits that brought the work into the base; else of the change as given."""
    case = open_case(repository, request, ledger)
    ledger = ledger or Ledger.local(repository, case.policy.settings.verdicts_branch)
    change, workflow = case.change, case.workflow
    landings = Landings(repository, change.base, [ledger])
    if change.merge_base and change.merge_base != change.head:
        landing = _copied(landings, Judged(change.merge_base, change.head, digest(case.files)))
        if landing is None:
            return case
    else:
        if request.workflow is None:
            workflow = explain(repository, change.head, change.base).workflow or workflow
        landing = _landed(repository, landings, ledger, workflow, case)
    latest = ledger.latest(workflow)
    landed = dataclasses.replace(
        request,
        base=landing.before,
        head=landing.after,
        workflow=workflow if latest else request.workflow,
        agent=request.agent or (latest.verdict.subject.claimed_by if latest else None),
        base_ref=case.base_ref,
        head_ref=case.head_ref,
    )
    return open_case(repository, landed, ledger)


def _landed(
    repository: Repository, landings: Landings, ledger: Ledger, workflow: str, case: Case
) -> Landing:
    """The case's head is in its base already."""
    head, tip = case.change.head, case.change.base
    line, latest = landings.line, ledger.latest(workflow)
    arrival = line.landing_of(head) or tip
    subject = latest.verdict.subject if latest else None
    if arrival != head or subject is None or subject.merge_base is None:
        if line.parents[arrival] and (arrival != head or len(line.parents[arrival]) > 1):
            return Landing(line.parents[arrival][0], arrival, "merge")
        raise CrewgateError(
            f"nothing tells where {workflow} began: name a recorded --workflow, or {_BY_HAND}"
        )
    judged = Judged(subject.merge_base, subject.head, subject.change)
    landing = None
    if existing_commits(repository, [judged.head]):
        # A branch that was fast-forwarded may have gone on since its last verdict.
        is_base = head == tip and case.head_ref in (None, case.base_ref)
        goes_on = not is_base and judged.head in line.positions
        landing = landings.by_ancestry(judged._replace(head=head) if goes_on else judged)
    if landing := landing or _copied(landings, judged):
        return landing
    raise CrewgateError(
        f"what was judged as {workflow} has not landed here: merge it first, or {_BY_HAND}"
    )


def _copied(landings: Landings, judged: Judged) -> Landing | None:
    since = landings.line.positions.get(judged.merge_base, 0) + 1
    ends = landings.line.commits[since:][-_COMMITS_SEARCHED:]
    return next((landing for _, landing in landings.by_content([judged], ends)), None)
