"""All that a human needs to decide on each finding, for the issue."""

from collections.abc import Iterator
from dataclasses import dataclass

from crewgate.base.text import one_line
from crewgate.contracts.policy import Rule, is_contract_path
from crewgate.forge.decisions.approvers import Approvers
from crewgate.forge.output import policy_changes
from crewgate.forge.output.excerpts import Excerpts
from crewgate.forge.pulls.state import PullState
from crewgate.gate.decisions import is_question
from crewgate.pmo.rules.dossier import awaited_call
from crewgate.records.verdict import Finding, Verdict

_FINDINGS_BRIEFED = 50
_FILES_QUOTED = 3


@dataclass(frozen=True)
class Brief:
    finding: Finding
    rule: Rule | None  # none: a built-in one
    contract: str | None  # the file that holds it
    approvers: str
    excluded: list[str]  # the authors who may not approve
    is_crews: bool
    in_words: list[str]
    lines: dict[str, str]  # by path
    files_left: int


def subject_of(finding: Finding) -> str:
    """For a title."""
    if is_question(finding) or awaited_call(finding):
        return one_line(finding.message, 100)
    if finding.rule == "POLICY" and not finding.exception:
        return f"a change to the rules in {finding.path}"
    text = f'"{one_line(finding.rule_text, 80)}"'
    where = finding.path or finding.module
    if finding.exception:
        return f"an exception to {text}" + (f" in {where}" if where else "")
    return f"{text} in {where}" if finding.module else one_line(finding.message, 100)


def to_decide(verdict: Verdict) -> list[Finding]:
    """Questions first. While one is open, the tasks that are not done only follow from it."""
    questions = list(filter(is_question, verdict.escalated))
    others = (each for each in verdict.escalated if each not in questions)
    return [*questions, *(each for each in others if not questions or each.rule != "INCOMPLETE")]


def briefs(pr: PullState, approvers: Approvers) -> Iterator[Brief]:
    verdict, quoted = pr.history[-1].verdict, set[tuple[str, int | None]]()
    excerpts = Excerpts(pr.case, verdict)
    rules = {(m.name, rule.id): (rule, m.file) for m in pr.case.policy.modules for rule in m.rules}
    for finding in to_decide(verdict)[:_FINDINGS_BRIEFED]:
        rule, contract = rules.get((finding.module or "", finding.rule), (None, None))
        has_no_lines = not finding.path and finding.rule in ("CONFLICT", "INCOMPLETE")
        paths = [] if has_no_lines else pr.paths_of(finding)
        places = [
            (p, finding.line) for p in paths[:_FILES_QUOTED] if (p, finding.line) not in quoted
        ]
        quoted.update(places)
        yield Brief(
            finding=finding,
            rule=rule,
            contract=contract,
            approvers=approvers.of(finding).describe(),
            excluded=sorted(approvers.excluded(finding) & approvers.candidates(finding)),
            is_crews=approvers.authors.is_crews(finding),
            in_words=_in_words(excerpts, finding),
            lines={path: text for path, line in places if (text := excerpts.lines(path, line))},
            files_left=len(paths[_FILES_QUOTED:]),
        )


def _in_words(excerpts: Excerpts, finding: Finding) -> list[str]:
    path, change = finding.path or "", excerpts.case.change
    if finding.rule != "POLICY" or not is_contract_path(path):
        return []
    old, new = (excerpts.read(tree, path) for tree in (change.before, change.after))
    return [] if old is None or new is None else policy_changes.in_words(path, old, new)
