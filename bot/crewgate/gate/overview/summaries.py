"""One workflow of one ledger, in a few lines. Plain JSON values, for there may be thousands."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypedDict

import yaml

from crewgate import __version__
from crewgate.base.files import write_file
from crewgate.base.yaml_text import Loader
from crewgate.gate.decisions import finding_id
from crewgate.gate.history.skimming import Turn, described, skim
from crewgate.gate.history.standing import first_lapse
from crewgate.gate.ledgers import is_forges, is_remote
from crewgate.gate.parallel import over_cores
from crewgate.pmo.decisions import can_be_waived, rulings_in_force
from crewgate.records import seals
from crewgate.records.decision import Decision
from crewgate.records.verdict import Finding, Verdict
from crewgate.repository.git import Repository
from crewgate.repository.ledger import DamagedRecord, Ledger

_FINDINGS_KEPT = 20
_ESCALATES = b"\n  escalation: true\n"
_FINDING_KEYS = {"rule", "module", "status", "path", "line", "agent", "message", "fingerprint"}
# How the ledger writes the start of a finding. Nothing else in a verdict's head starts so.
_FINDING_START = re.compile(rb"^- rule: .+\n(?:  module: .+\n)?  status: \w+$", re.MULTILINE)


class Problem(TypedDict):
    path: str
    message: str


class BrokenRule(TypedDict):
    rule: str
    module: str | None


class Summary(TypedDict):
    """Every key is always there. `status` is null where the latest verdict cannot be read."""

    workflow: str
    path: str | None
    status: str | None
    needs_human: bool
    has_escalated: bool
    closed: bool
    abandoned: bool
    issue: str | None
    gate: str | None
    date: str | None
    waiting_since: str | None
    reason: str | None
    required_action: str | None
    verdicts: int
    story: dict[str, Any] | None
    crew: str | None
    subject: dict[str, Any] | None
    findings: list[dict[str, Any]]
    finding_count: int
    to_decide: list[dict[str, Any]]  # all that one decision would cover
    waived_count: int
    lapse: dict[str, str] | None  # the first `date` on which the verdict does not hold, and `why`
    decisions: list[dict[str, Any]]
    broken_rules: list[BrokenRule]
    rework: dict[str, int]
    problems: list[Problem]


Copy = tuple[Ledger, Summary]  # a workflow may be in several ledgers


def summarise(ledger: Ledger, workflow: str) -> Summary:
    """Only the latest verdict is parsed, which is what takes the time."""
    contents = {path: ledger.content(path) for path in ledger.verdict_paths(workflow)}
    path = next(reversed(contents), None)
    problems = {
        each: "it was edited or damaged: `crewgate verify` tells more"
        for each, content in contents.items()
        if not seals.is_intact(each, content)
    }
    verdict, turns = None, set[Turn]()
    try:
        if path:
            verdict, turns = skim(ledger, path, contents[path])
    except DamagedRecord:
        problems[path or ""] = "it is damaged, or needs a newer crewgate"
    decided = {}
    for each in ledger.decision_paths(workflow):
        try:
            decided[each] = ledger.read_decision(each)
        except DamagedRecord:
            problems[each] = "it was edited or damaged, so it counts for nothing"
    waives = _waives(verdict, decided.values()) if verdict else Counter()
    decisions = [
        described(ledger, decision)
        | {"path": each, "waives": waives[decision.pmo_decision.escalation]}
        for each, decision in decided.items()
    ]
    broken = {rule for content in contents.values() for rule in _broken_rules(content)}
    summary = Summary(
        workflow=workflow,
        path=path,
        status=None,
        needs_human=False,
        has_escalated=any(_ESCALATES in content for content in contents.values()),
        closed=False,
        abandoned=False,
        issue=None,
        gate=None,
        date=None,
        waiting_since=None,
        reason=None,
        required_action=None,
        verdicts=len(contents),
        story=None,
        crew=None,
        subject=None,
        findings=[],
        finding_count=0,
        to_decide=[],
        waived_count=0,
        lapse=None,
        decisions=decisions,
        broken_rules=[{"rule": rule, "module": module or None} for rule, module in sorted(broken)],
        rework={},
        problems=[{"path": each, "message": text} for each, text in sorted(problems.items())],
    )
    if verdict:
        _add_latest(summary, verdict, turns)
    if verdict and (lapse := first_lapse(verdict, list(decided.values()))):
        summary["lapse"] = {"date": str(lapse[0]), "why": lapse[1]}
    if verdict and summary["needs_human"]:
        summary["waiting_since"] = _waiting_since(list(contents.values())) or str(verdict.date)
    return summary


def brief(finding: Finding) -> dict[str, Any]:
    return finding.view(_FINDING_KEYS)


def _add_latest(summary: Summary, verdict: Verdict, turns: set[Turn]) -> None:
    dossier, story = verdict.dossier, verdict.dossier.story
    rounds = Counter(agent for agent, _ in turns)
    shown = verdict.findings[:_FINDINGS_KEPT]
    summary.update(
        {
            "status": verdict.status.value,
            "needs_human": bool(verdict.escalated),
            "closed": verdict.closes,
            "abandoned": bool(verdict.abandoned),
            "issue": verdict.issue,
            "gate": verdict.gate.value,
            "date": str(verdict.date),
            "reason": verdict.pmo_verdict.reason,
            "required_action": verdict.pmo_verdict.required_action,
            "story": {"title": story.title, "path": story.path} if story else None,
            "crew": dossier.crew,
            "subject": verdict.subject.view(
                {"base", "head", "base_ref", "head_ref", "pull_request", "claimed_by"}
            ),
            "findings": [brief(finding) for finding in shown],
            "finding_count": len(verdict.findings),
            "to_decide": [
                {"id": finding_id(finding), "rule_text": finding.rule_text, **brief(finding)}
                for finding in verdict.escalated
                if can_be_waived(finding)
            ],
            "waived_count": len(verdict.waived),
            "rework": {agent: count - 1 for agent, count in sorted(rounds.items())},
        }
    )


def _waives(verdict: Verdict, decisions: Iterable[Decision]) -> Counter[str]:
    """How many findings rest on each approval, by its escalation. One may take several."""
    rulings = rulings_in_force(
        decisions, verdict.pmo_verdict.workflow, verdict.date, verdict.subject.unsigned
    )
    return Counter(
        ruling.escalation for each in verdict.waived for ruling in rulings.get(each.binding, ())
    )


def _waiting_since(contents: list[bytes]) -> str | None:
    """The day of the first of the escalations that end the history."""
    day = None
    for content in reversed(contents):
        dated = re.search(rb"^date: '?([\d-]{10})", content, re.MULTILINE)
        if not dated or _ESCALATES not in content:
            break
        day = dated[1].decode()
    return day


def _broken_rules(content: bytes) -> Iterator[tuple[str, str]]:
    for start in _FINDING_START.findall(content.partition(b"\nsubject:\n")[0]):
        rule = None if start.endswith(b"RESERVE") else _rule_of(start)
        if rule and rule[0] != "CONFLICT":  # to ask a question breaks no rule
            yield rule


@lru_cache(maxsize=4096)
def _rule_of(start: bytes) -> tuple[str, str] | None:
    try:
        [finding] = yaml.load(start, Loader)
    except (yaml.YAMLError, ValueError):
        return None
    return str(finding["rule"]), str(finding.get("module", ""))


def summaries(repository: Repository, ledgers: list[Ledger]) -> list[tuple[Ledger, Summary]]:
    """Each is kept under the Git id of its folder, so only what moved is read again.

    A workflow that is the very same in two ledgers comes once.
    """
    layout = f"{__version__} {' '.join(Summary.__annotations__)}"
    file = repository.state_dir / "status.json"
    known: dict[str, Summary] = {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        known = dict(json.loads(file.read_bytes())[layout])
    places: dict[str, tuple[Ledger, str]] = {}
    for ledger in ledgers:
        for workflow, entry in ledger.children("verdicts").items():
            if entry.is_folder:
                places.setdefault(f"{entry.oid} {workflow}", (ledger, workflow))

    def read(key: str) -> Summary:
        return summarise(*places[key])

    new = [key for key in places if key not in known]
    every = known | dict(zip(new, over_cores(read, new) or map(read, new), strict=True))
    found = {key: (ledger, every[key]) for key, (ledger, _) in places.items()}
    if found.keys() != known.keys():
        with suppress(OSError):  # a read-only repository is only slower
            write_file(file, json.dumps({layout: {key: row[1] for key, row in found.items()}}))
    return [row for row in found.values() if row[1]["verdicts"] or row[1]["decisions"]]


def distinct_histories(copies: list[Copy]) -> list[Copy]:
    """The one that counts comes first. A copy that is merely behind another is left out."""
    if len(copies) == 1:
        return copies
    kept: list[Copy] = []
    for copy in sorted(copies, key=_rank, reverse=True):
        if not any(_records(copy) <= _records(other) for other in kept):
            kept.append(copy)
    return kept


def _rank(copy: Copy) -> tuple[object, ...]:
    ledger, summary = copy
    on_forge = is_forges(ledger, (summary["subject"] or {}).get("pull_request"))
    # A damaged record has no date, and must not be hidden behind an older copy.
    day = summary["date"] or "9999"
    return on_forge, day, summary["verdicts"] + len(summary["decisions"]), not is_remote(ledger)


def _records(copy: Copy) -> set[tuple[str, str]]:
    ledger, summary = copy
    children = ledger.children(f"verdicts/{summary['workflow']}")
    return {(name, entry.oid) for name, entry in children.items()}
