"""One row for each change that landed: who made it, its verdict, and the decisions behind that."""

import datetime
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from crewgate.base.errors import ConfigError
from crewgate.contracts.loader import load_settings
from crewgate.contracts.models import Settings
from crewgate.gate.audit.authors import authors
from crewgate.gate.audit.matching import Match, matches_by_commit
from crewgate.gate.audit.records import Period, Records, day_of
from crewgate.gate.cases import today
from crewgate.gate.landings import Landings
from crewgate.gate.overview.copies import is_forges
from crewgate.gate.overview.rulings import described
from crewgate.records.base import Gate
from crewgate.records.verdict import Verdict
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import CommitSnapshot

Row = dict[str, Any]

OUTCOMES = AGAINST, UNJUDGED, UNSIGNED, PARTLY, AS_JUDGED = (
    "against its verdict",
    "unjudged",
    "signature missing",
    "partly judged",
    "as judged",
)


class _Ruled(NamedTuple):
    match: Match
    verdict: Verdict
    is_late: bool  # given after the change had landed


def landed_changes(repository: Repository, tip: str, period: Period, records: Records) -> list[Row]:
    """In the order of OUTCOMES, then newest first."""
    landings = Landings(repository, tip, records.ledgers)
    line, times = landings.line, _landing_times(repository, tip)
    commits = [commit for commit in line.commits if period.holds(day_of(times[commit]))]
    if not commits:
        return []
    settings = Settings()
    with suppress(ConfigError):  # agents are then known by their usual marks alone
        settings = load_settings(CommitSnapshot(repository, tip))
    matches = matches_by_commit(repository, landings, records, commits)
    ruled = {commit: _verdicts(records, matches[commit], times) for commit in commits}
    # What `crewgate publish` copies from the ledger is no change.
    diffs = line.diffs(commit for commit in commits if not ruled[commit])
    copies = {commit for commit, files in diffs.items() if files and not landings.own(files)}

    rows = []
    kept = (commit for commit in commits if commit not in copies)
    for _, group in groupby(kept, lambda it: ruled[it][0].match if ruled[it] else it):
        stretch = list(group)
        last, day = stretch[-1], day_of(times[stretch[-1]])
        before = line.parents[stretch[0]][:1]
        verdict = ruled[last][0].verdict if ruled[last] else None
        if verdict and verdict.dossier.crew:  # its deliveries were skipped in reading
            stored = ruled[last][0].match.stored
            verdict = stored.ledger.read(stored.path)
        made = authors(repository, settings, last, before, verdict)
        row = {"commit": last, "date": str(day), **made, **_judgement(records, ruled[last], day)}
        rows.append(row)
    rows.reverse()
    return sorted(rows, key=lambda row: OUTCOMES.index(row["outcome"]))


def _landing_times(repository: Repository, tip: str) -> dict[str, int]:
    """A commit cannot have landed before its parent, nor in the future, whatever its date says."""
    rows = repository.text("rev-list", "--first-parent", "--reverse", "--timestamp", tip, "--")
    tonight = datetime.datetime.combine(today(), datetime.time.max, datetime.UTC).timestamp()
    times, latest = {}, 0
    for time, commit in map(str.split, rows.splitlines()):
        latest = times[commit] = max(latest, int(time)) if int(time) <= tonight else latest
    return times


def _verdicts(records: Records, matches: list[Match], times: dict[str, int]) -> list[_Ruled]:
    """The one that the change landed under comes first."""
    found = []
    for match in matches:
        if verdict := records.verdict(match.stored):
            # A commit that was judged as it is bears the time when it was made, not when it landed.
            landed = match.landing.after
            is_after = verdict.subject.head != landed and match.stored.time > times[landed]
            found.append(_Ruled(match, verdict, is_after or verdict.gate is Gate.CLOSURE))

    def rank(each: _Ruled) -> tuple[object, ...]:
        stored = each.match.stored
        on_forge = is_forges(stored.ledger, each.verdict.subject.pull_request)
        return not each.is_late, each.match.is_whole, on_forge, stored.time, stored.position

    return sorted(found, key=rank, reverse=True)


def _judgement(records: Records, ruled: list[_Ruled], day: datetime.date) -> Row:
    later = next((each for each in ruled if each.is_late), None)
    row: Row = {
        "outcome": UNJUDGED,
        "how": ruled[0].match.landing.how if ruled else None,
        "workflow": ruled[0].verdict.pmo_verdict.workflow if ruled else None,
        **dict.fromkeys(["pull_request", "status", "reason", "ledger", "record"]),
        **dict.fromkeys(["signature", "rests_on"]),
        "proved": [],
        "findings": [],
        "decisions": [],
        "later_status": later and later.verdict.status.value,
    }
    if not ruled or ruled[0].is_late:
        return row
    match, verdict, _ = ruled[0]
    ledger, reason = match.stored.ledger, verdict.pmo_verdict.reason
    outcome = AS_JUDGED if match.is_whole else PARTLY
    outcome = UNSIGNED if records.lacks_signature(match.stored) else outcome
    ended = [it.decision for it in verdict.waived if it.decision and not it.decision.holds_on(day)]
    if ended:
        reason = f"Its waiver ended on {ended[0].until}, before it landed"
    paths = ledger.decision_paths(row["workflow"])[: verdict.subject.decisions]
    return row | {
        "outcome": outcome if verdict.status.may_merge and not ended else AGAINST,
        "pull_request": verdict.subject.pull_request,
        "status": verdict.status.value,
        "reason": reason,
        "ledger": ledger.name,
        "record": match.stored.path,
        "signature": records.signature(ledger, match.stored.path),
        "rests_on": verdict.basis and verdict.basis.describe(),
        "proved": verdict.basis.proved if verdict.basis else [],
        "findings": [
            each.view({"rule", "module", "status", "path", "rule_text"})
            for each in verdict.findings
        ],
        "decisions": [
            described(ledger, decision)
            | {"path": path, "signature": records.signature(ledger, path)}
            for path in paths
            if (decision := records.decision(ledger, path))
        ],
    }
