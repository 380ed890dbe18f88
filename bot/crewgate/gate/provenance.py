"""The verdict, decisions and people behind a commit."""

import datetime
from typing import Literal

from msgspec import structs

from crewgate.base.text import one_line
from crewgate.gate.history.answer import LandingOutcome, LaterEvent
from crewgate.gate.history.changes import BranchHistory
from crewgate.gate.history.timing import How
from crewgate.records.base import Record
from crewgate.records.decision import Ruling
from crewgate.records.verdict import Verdict
from crewgate.repository.git import GitError, Repository
from crewgate.repository.mainline import describe_commit

State = Literal["judged", "partly judged", "unjudged", "not landed"]


class Provenance(Record):
    commit: str
    title: str
    state: State  # partly: more landed with it than the verdict saw
    outcome: LandingOutcome | None = None  # as in the audit report
    cause: str | None = None
    holds: bool = False  # it landed as judged, and nothing since has taken that back
    branch: str
    searched: list[str]  # the ledgers
    landed_in: str | None = None
    landed_after: str | None = None
    how: How | None = None
    date: datetime.date | None = None
    is_date_exact: bool | None = None
    unjudged_commits: list[str] = []
    author: str
    landed_by: str | None = None
    agents: list[str] = []
    people: list[str] = []
    workflow: str | None = None
    ledger: str | None = None
    record: str | None = None
    signed_by: list[str] = []  # empty unless all the records that it rests on are signed
    missing_signatures: list[str] = []  # those of them that the policy wants signed, and are not
    decisions: list[Ruling] = []  # in force when it landed
    since: list[LaterEvent] = []
    damaged: list[str] = []  # the records that count for nothing, in any workflow
    verdict: Verdict | None = None


def explain(repository: Repository, revision: str, branch: str) -> Provenance:
    commit, history = repository.commit(revision), BranchHistory(repository, branch)
    landed = history.of_commit(commit)
    change = landed or history.of_proposal(commit)
    if repository.shallow_boundary and not (change and change.verdict):
        raise GitError("this clone is shallow, so it cannot tell: run `git fetch --unshallow`")
    facts = describe_commit(repository, commit)
    found = Provenance(
        commit=commit,
        title=one_line(facts["title"]),
        state="not landed",
        branch=branch,
        searched=[ledger.name for ledger in history.ledgers],
        author=one_line(facts["author"]),
        damaged=[f"{w.ledger.name}:{path}" for w in history.workflows for path in w.damaged],
    )
    if change:
        found = structs.replace(
            found,
            cause=change.cause,
            agents=change.agents,
            people=change.people,
            workflow=change.workflow,
            decisions=[stored.record.pmo_decision for stored in change.decisions],
        )
    if change and (stored := change.verdict):
        signers = [change.signatures.signers.get(path) for path in change.basis]
        found = structs.replace(
            found,
            ledger=stored.workflow.ledger.name,
            record=stored.path,
            signed_by=sorted({*filter(None, signers)}) if all(signers) else [],
            missing_signatures=change.missing_signatures,
            verdict=stored.workflow.ledger.read(stored.path),
        )
    if not landed:
        return found
    state: State = "judged" if landed.is_covered else "partly judged"
    return structs.replace(
        found,
        state=state if landed.verdict else "unjudged",
        outcome=landed.outcome,
        holds=landed.holds,
        landed_in=landed.commit,
        landed_after=landed.before,
        how=landed.how,
        date=landed.date,
        is_date_exact=landed.is_date_exact,
        unjudged_commits=landed.unjudged_commits,
        landed_by=landed.landed_by,
        since=landed.since,
    )
