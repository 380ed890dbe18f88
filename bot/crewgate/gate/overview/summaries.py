"""One workflow of one ledger, in a few lines. Plain JSON values, for there may be thousands."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, TypedDict

import yaml

from crewgate.base.yaml_text import Loader
from crewgate.gate.decisions import finding_id
from crewgate.gate.overview.rulings import described
from crewgate.gate.overview.skimming import Turn, skim
from crewgate.pmo.decisions import can_be_waived, rulings_in_force
from crewgate.records import seals
from crewgate.records.decision import Decision
from crewgate.records.verdict import Finding, Verdict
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
    decisions: list[dict[str, Any]]
    broken_rules: list[BrokenRule]
    rework: dict[str, int]
    problems: list[Problem]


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
        decisions=decisions,
        broken_rules=[{"rule": rule, "module": module or None} for rule, module in sorted(broken)],
        rework={},
        problems=[{"path": each, "message": text} for each, text in sorted(problems.items())],
    )
    if verdict:
        _add_latest(summary, verdict, turns)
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
            "findings": [brief(each) for each in shown],
            "finding_count": len(verdict.findings),
            "to_decide": [
                {"id": finding_id(each), "rule_text": each.rule_text, **brief(each)}
                for each in verdict.escalated
                if can_be_waived(each)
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
