"""One row for each change that landed: who made it, its verdict, and the decisions behind that."""

import datetime
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from crewgate.analysis.secrets import redact
from crewgate.base.errors import ConfigError
from crewgate.base.text import one_line
from crewgate.contracts.loader import load_settings
from crewgate.contracts.models import Settings
from crewgate.gate.audit.matching import Match, matches_by_commit
from crewgate.gate.audit.records import Period, Records, day_of
from crewgate.gate.backtest import MERGED_BRANCH
from crewgate.gate.cases import today
from crewgate.gate.landings import Landings
from crewgate.gate.overview.skimming import described
from crewgate.gate.overview.summaries import is_forges
from crewgate.pmo.authorship import agent_of_change, agents_of_commit
from crewgate.records.base import Gate
from crewgate.records.change import Commit
from crewgate.records.verdict import Verdict
from crewgate.repository.changes import parse_trailers
from crewgate.repository.git import Repository
from crewgate.repository.mainline import describe_commit, existing_commits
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
    for _, group in groupby(kept, lambda sha: ruled[sha][0].match if ruled[sha] else sha):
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
    later = next((given for given in ruled if given.is_late), None)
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
    waivers = (finding.decision for finding in verdict.waived if finding.decision)
    ended = [ruling for ruling in waivers if not ruling.holds_on(day)]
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
            finding.view({"rule", "module", "status", "path", "rule_text"})
            for finding in verdict.findings
        ],
        "decisions": [
            described(ledger, decision)
            | {"path": path, "signature": records.signature(ledger, path)}
            for path in paths
            if (decision := records.decision(ledger, path))
        ],
    }


def authors(
    repository: Repository,
    settings: Settings,
    last: str,
    before: list[str],
    verdict: Verdict | None,
) -> dict[str, Any]:
    """Of the commits up to `last` that `before` does not hold."""
    facts, landed = describe_commit(repository, last), _commits(repository, last, before)
    commits, agents, people = landed, set[str | None](), set[str]()
    if verdict:
        subject = verdict.subject
        agents.add(subject.claimed_by)
        agents.update(finding.agent for finding in (*verdict.findings, *verdict.waived))
        agents.update(delivery.agent for delivery in verdict.dossier.deliveries if delivery.commit)
        # A squash drops the marks of the commits that were judged.
        is_here = existing_commits(repository, [subject.head])
        if is_here and not repository.is_ancestor(subject.head, last):
            commits = _commits(repository, subject.head, before) or landed
    for commit in commits:
        agents.update(named := agents_of_commit(settings, commit))
        if not named:
            people.add(f"{commit.author_name} <{commit.author_email}>")
    if merged := MERGED_BRANCH.match(facts["title"]):
        agents.add(agent_of_change(settings, commits, merged[1] or merged[2]))
    return {
        "title": one_line(redact(facts["title"])),
        "commits": len(landed),
        "agents": sorted(one_line(agent) for agent in agents if agent),
        "people": sorted(map(one_line, people)),
        "landed_by": one_line(facts["committer"]),
    }


def _commits(repository: Repository, last: str, before: list[str]) -> list[Commit]:
    """Without the merges, unless there is nothing else."""
    layout = ("--no-commit-header", "--format=%x00%H%x00%P%x00%an%x00%ae%x00%B")
    listing = repository.run("rev-list", *layout, last, "--not", *before, "--")
    fields = iter(listing.decode(errors="replace").split("\0")[1:])
    commits = [
        Commit(sha, " " in parents, name, email, parse_trailers(text), (), frozenset(), text)
        for sha, parents, name, email, text in zip(*[fields] * 5, strict=False)
    ]
    return [commit for commit in commits if not commit.is_merge] or commits
