"""The verdict, decisions and people behind a commit."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from msgspec import structs

from crewgate.analysis.coding_agents import agent_of_commit
from crewgate.base.text import one_line
from crewgate.gate.landings import LONGEST_REBASE, How, Judged, Landing, Landings
from crewgate.gate.ledgers import all_ledgers
from crewgate.gate.signatures import check_signatures
from crewgate.records.base import Record
from crewgate.records.change import Commit
from crewgate.records.decision import Ruling
from crewgate.records.verdict import Verdict
from crewgate.repository.changes import parse_trailers
from crewgate.repository.git import GitError, Repository
from crewgate.repository.ledger import Ledger
from crewgate.repository.mainline import describe_commit, existing_commits

State = Literal["judged", "partly judged", "unjudged", "not landed"]


class Provenance(Record):
    commit: str
    title: str
    state: State  # partly: more landed with it than the verdict saw
    branch: str
    searched: list[str]  # the ledgers
    landed_in: str | None = None
    landed_after: str | None = None
    how: How | None = None
    author: str
    landed_by: str | None = None
    agents: list[str] = []
    workflow: str | None = None
    ledger: str | None = None
    record: str | None = None
    signed_by: list[str] = []  # empty unless all the records that it rests on are signed
    missing_signatures: list[str] = []  # those of them that the policy wants signed, and are not
    decisions: list[Ruling] = []
    verdict: Verdict | None = None


class _Match(NamedTuple):
    judged: Judged
    landing: Landing | None
    state: State


def explain(repository: Repository, revision: str, branch: str) -> Provenance:
    commit, ledgers = repository.commit(revision), all_ledgers(repository)
    landings = Landings(repository, repository.commit(branch), ledgers)
    landed = landings.line.landing_of(commit)
    index = _index(ledgers)
    matches = list(_matches(repository, landings, list(index), commit, landed))
    if not matches and repository.shallow_boundary:
        raise GitError("this clone is shallow, so it cannot tell: run `git fetch --unshallow`")
    facts = describe_commit(repository, commit)
    agents = _agents_named(repository, commit, facts["author"])
    found = Provenance(
        commit=commit,
        title=one_line(facts["title"]),
        state="unjudged" if landed else "not landed",
        branch=branch,
        searched=[ledger.name for ledger in ledgers],
        landed_in=landed,
        author=one_line(facts["author"]),
        landed_by=landed and one_line(describe_commit(repository, landed)["committer"]),
        agents=sorted(agents),
    )
    if not matches:
        return found
    records = [(ledger, path, match) for match in matches for ledger, path in index[match.judged]]
    ledger, path, match = max(records, key=lambda row: _rank(*row))
    ledger.require_intact(path)
    verdict = ledger.read(path)
    workflow = verdict.pmo_verdict.workflow
    decisions = ledger.decisions(workflow)[: verdict.subject.decisions]
    agents |= {delivery.agent for delivery in verdict.dossier.deliveries if delivery.commit}
    agents |= {verdict.subject.claimed_by} if verdict.subject.claimed_by else set()
    landing = match.landing
    # A verdict takes decisions and evidence from its workflow's earlier records.
    basis = [*takewhile(path.__ne__, ledger.verdict_paths(workflow)), path]
    basis += ledger.decision_paths(workflow)[: len(decisions)]
    signers, missing = check_signatures(repository, ledger, set(basis))
    return structs.replace(
        found,
        state=match.state,
        landed_in=landing and landing.after,
        landed_after=landing and landing.before,
        how=landing and landing.how,
        agents=sorted(agents),
        workflow=workflow,
        ledger=ledger.name,
        record=path,
        signed_by=sorted(set(signers.values())) if len(signers) == len(basis) else [],
        missing_signatures=sorted(missing),
        decisions=[decision.pmo_decision for decision in decisions],
        verdict=verdict,
    )


def _agents_named(repository: Repository, sha: str, author: str) -> set[str]:
    message = repository.read_object(sha).decode(errors="replace").partition("\n\n")[2]
    name, _, email = author.removesuffix(">").rpartition(" <")
    commit = Commit(sha, False, name, email, parse_trailers(message), (), frozenset(), message)
    return set(commit.trailers.get("agent") or filter(None, [agent_of_commit(commit)]))


def _rank(ledger: Ledger, path: str, match: _Match) -> tuple[object, ...]:
    """A verdict on all that landed, and of those the last."""
    return match.state == "judged", ledger.read(path).date, len(path), path


def _index(ledgers: list[Ledger]) -> dict[Judged, list[tuple[Ledger, str]]]:
    index: dict[Judged, list[tuple[Ledger, str]]] = {}
    for ledger in ledgers:
        for path, fields in ledger.subjects().items():
            if fields.keys() >= set(Judged._fields):
                index.setdefault(Judged(**fields), []).append((ledger, path))
    return index


def _matches(
    repository: Repository, landings: Landings, known: list[Judged], commit: str, landed: str | None
) -> Iterator[_Match]:
    line = landings.line
    if landed is None:
        yield from (_Match(judged, None, "not landed") for judged in known if judged.head == commit)
        return
    position, parents = line.positions[landed], line.parents[landed]
    merged = set()
    if len(parents) > 1:
        merged = set(repository.text("rev-list", *parents[1:], f"^{parents[0]}", "--").split())
    known = [judged for judged in known if line.positions.get(judged.merge_base, -1) < position]
    present = existing_commits(repository, (judged.merge_base for judged in known))
    for judged in known:
        is_later = line.positions.get(judged.head, -1) >= position
        if judged.merge_base not in present or not (is_later or judged.head in merged):
            continue
        holds_it = is_later or commit == landed or repository.is_ancestor(commit, judged.head)
        if holds_it and not repository.is_ancestor(commit, judged.merge_base):
            landing = Landing(judged.merge_base, judged.head, "fast-forward")
            if not is_later or (judged.head == landed and merged):
                landing = Landing(parents[0], landed, "merge")
            is_whole = is_later or landings.is_clean_merge(landing, judged.head)
            yield _Match(judged, landing, "judged" if is_whole else "partly judged")
    copied = [
        judged
        for judged in known
        if judged.head not in line.positions and judged.head not in merged
    ]
    ends = line.commits[position : position + LONGEST_REBASE]
    for judged, landing in landings.by_content(copied, ends, around=landed):
        yield _Match(judged, landing, "judged")
